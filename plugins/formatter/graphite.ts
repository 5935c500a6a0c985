import {
  BadInput,
  defineFormatter,
  type Event,
  Field,
  param,
  tagMatcher,
  toText,
  type Value,
  type ValueMap,
} from "../../lib/index.ts";

/** White space would end the name or the line, and a slash makes a folder on the server. */
const plainName = (text: string) => text.replace(/[\s\p{Cc}/]/gu, "_");

/** Numbers, and text that is one. */
function numberText(value: Value): string | undefined {
  const text = Array.isArray(value) ? "" : toText(value);
  return /^-?\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i.test(text) ? text : undefined;
}

type NamePart = (event: Event) => string;

/** The pieces of `metrics_format` before and after its star. */
function readFormat(text: string): NamePart[] {
  const sides = text.split("*");
  if (sides.length !== 2) throw new BadInput("it must hold one *, for the field's name");
  return sides.map((side) => {
    const parts = side.split(/\$\{([^}]+)\}/).map((part, index): NamePart => {
      if (index % 2 === 0) return () => part;
      if (part === "tag") return (event) => event.tag;
      const field = Field.parse(part);
      // A value is one level of the name, and `;` would start a Graphite tag.
      return (event) => toText(event.get(field)).replace(/[.;]/g, "_") || "__missing__";
    });
    return (event) => parts.map((part) => part(event)).join("");
  });
}

export default defineFormatter({
  type: "graphite",
  summary: "Writes a Graphite line for each number in the record. Nested fields get dotted names.",
  params: {
    metrics_format: param
      .name("Each metric's name: `*` is the field's name, and `${tag}` and `${FIELD}` come from the event.")
      .map(readFormat)
      .default("*"),
    include_metrics: param
      .name("The fields to write, as patterns like those of `<match>`.")
      .map(tagMatcher)
      .default("**"),
    exclude_metrics: param.name("The fields to leave out, likewise.").map(tagMatcher).optional(),
  },
  open: ({ metrics_format, include_metrics, exclude_metrics }, { counters }) => ({
    contentType: "text/plain",
    format(event, out) {
      const start = out.length;
      const [before, after] = metrics_format.map((side) => side(event));
      const writeAll = (fields: ValueMap, prefix: string) => {
        for (const [key, value] of fields) {
          const name = prefix + key;
          if (value instanceof Map) writeAll(value, `${name}.`);
          const number = value instanceof Map ? undefined : numberText(value);
          if (number !== undefined && name && include_metrics(name) && !exclude_metrics?.(name))
            out.text(`${plainName(before + name + after)} ${number} ${event.seconds}\n`);
        }
      };
      writeAll(event.toMap(), "");
      if (out.length === start) counters.drop("no_metrics", 1);
    },
  }),
});
