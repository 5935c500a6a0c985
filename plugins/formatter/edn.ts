import { defineFormatter, lineEnding, lineParams, toJson, toText, type Value } from "../../lib/index.ts";

function toEdn(value: Value): string {
  if (value === null) return "nil";
  if (Array.isArray(value)) return `[${value.map(toEdn).join(" ")}]`;
  if (value instanceof Map)
    return `{${Array.from(value, ([key, item]) => `${toJson(key)} ${toEdn(item)}`).join(", ")}}`;
  if (typeof value === "bigint") return value >= 2n ** 63n ? `${value}N` : String(value);
  if (typeof value === "number" && !Number.isFinite(value)) return `##${toText(value).replace("inity", "")}`;
  // EDN spells the rest as JSON does.
  return toJson(value);
}

export default defineFormatter({
  type: "edn",
  summary: "Writes the record as an EDN map with string keys.",
  params: lineParams,
  open(settings) {
    const ending = lineEnding(settings);
    return { contentType: "application/edn", format: (event, out) => out.text(toEdn(event.toMap()) + ending) };
  },
});
