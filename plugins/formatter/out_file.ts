import {
  defineFormatter,
  delimiterReplacer,
  type EventTime,
  lineEnding,
  lineParams,
  param,
  TIME_TYPES,
  timeParams,
  timeWriter,
  toText,
} from "../../lib/index.ts";

const DELIMITERS = { tab: "\t", space: " ", comma: "," };

/** Unlike a float in a record, text has room for nanoseconds. */
const decimalSeconds = ({ seconds, nanoseconds }: EventTime) =>
  `${seconds}.${String(nanoseconds)
    .padStart(9, "0")
    .replace(/0{1,8}$/, "")}`;

export default defineFormatter({
  type: "out_file",
  summary: "Writes the time, the tag and the record as JSON, in three columns.",
  params: {
    output_time: param.boolean("Writes the time.").default(true),
    output_tag: param.boolean("Writes the tag.").default(true),
    delimiter: param
      .string("Between the columns: TAB, SPACE or COMMA. Anything else is a tab.")
      .map((name) => (/space/i.test(name) ? DELIMITERS.space : /comma/i.test(name) ? DELIMITERS.comma : DELIMITERS.tab))
      .default("TAB"),
    time_type: param.choice("The time's form.", TIME_TYPES).default("string"),
    ...timeParams,
    ...lineParams,
  },
  open(settings) {
    const { output_time, output_tag, delimiter } = settings;
    const writeTime = settings.time_type === "float" ? decimalSeconds : timeWriter(settings.time_type, settings);
    const mendTag = delimiterReplacer([delimiter]);
    const ending = lineEnding(settings);
    return {
      contentType: "text/plain",
      format(event, out) {
        if (output_time) {
          out.text(toText(writeTime(event)));
          out.text(delimiter);
        }
        if (output_tag) {
          const start = out.length;
          out.text(event.tag);
          mendTag(out, start);
          out.text(delimiter);
        }
        event.writeJson(out);
        out.text(ending);
      },
    };
  },
});
