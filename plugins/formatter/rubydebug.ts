import { defineFormatter, inspect, param, strftime, type Value, Zone } from "../../lib/index.ts";

const STEP = "    ";

function block(open: string, lines: string[], close: string, indent: string): string {
  return lines.length === 0 ? open + close : `${open}\n${lines.join(",\n")}\n${indent}${close}`;
}

/** Keys and indexes are aligned to the right. One very long key does not push the others out with it. */
function aligned(rows: (readonly [label: string, value: Value])[], between: string, indent: string): string[] {
  const width = rows.reduce((widest, [{ length }]) => (length > widest && length <= 60 ? length : widest), 0);
  return rows.map(([label, value]) => indent + label.padStart(width) + between + pretty(value, indent));
}

function pretty(value: Value, indent: string): string {
  if (value instanceof Map) {
    const rows = Array.from(value, ([key, item]) => [inspect(key), item] as const);
    return block("{", aligned(rows, " => ", indent + STEP), "}", indent);
  }
  if (!Array.isArray(value)) return inspect(value);
  const rows = value.map((item, index) => [`[${index}]`, item] as const);
  return block("[", aligned(rows, " ", indent + STEP), "]", indent);
}

export default defineFormatter({
  type: "rubydebug",
  summary: "Writes the record over several lines for people to read, as Logstash does, with its time as `@timestamp`.",
  params: { metadata: param.boolean("Shows the tag too, under `@metadata`.").default(false) },
  open({ metadata }) {
    const writeTime = strftime("%Y-%m-%dT%H:%M:%S.%LZ", Zone.utc);
    return {
      contentType: "text/plain",
      format(event, out) {
        const record = event.toMap();
        if (!record.has("@timestamp")) record.set("@timestamp", writeTime(event));
        if (metadata && !record.has("@metadata")) record.set("@metadata", new Map([["tag", event.tag]]));
        out.text(`${pretty(record, "")}\n`);
      },
    };
  },
});
