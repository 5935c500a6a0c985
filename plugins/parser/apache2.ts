import { BadInput, CaptureWriter, defineParser, parserParams, RecordWriter, Regex } from "../../lib/index.ts";
import { ACCESS_LOG } from "./apache.ts";

const { timeFormat, userAndTime, requestAndResult, pathAndProtocol, refererAndAgent } = ACCESS_LOG;
// Apache writes a quote inside a field as \".
const request = requestAndResult(pathAndProtocol(String.raw`[^"]*?(?:(?<=\\)"[^"]*?)*?`));
const headers = refererAndAgent(String.raw`[^"]*(?:(?<=\\)"[^"]*)*`);
const EXPRESSION = `^(?<host>[^ ]*) [^ ]* ${userAndTime} ${request}(?: ${headers})?$`;

const FIELDS = ["host", "user", "method", "path", "code", "size", "referer", "agent", "time"];

export default defineParser({
  type: "apache2",
  summary: "Reads Apache's access log, with numbers for the code and the size, and null for `-`.",
  params: parserParams({ time_format: timeFormat }),
  open(settings) {
    const time_format_fallbacks = settings.time_format === timeFormat ? undefined : [timeFormat];
    const records = new RecordWriter({
      ...settings,
      time_key: "time",
      time_format_fallbacks: settings.time_format_fallbacks ?? time_format_fallbacks,
    });
    const regex = new Regex(EXPRESSION);
    const captures = new CaptureWriter(regex, records);
    const fields = FIELDS.map((name) => ({
      column: records.column(name, name === "code" || name === "size" ? { name: "integer" } : undefined),
      index: regex.groups.find((group) => group.name === name)?.index as number,
      dashIsNull: name !== "method" && name !== "path" && name !== "time",
      zeroIsNull: name === "code",
    }));
    return {
      ...records.traits,
      bounded: false,
      parse(text, events, tag, time) {
        const match = regex.exec(captures.subjectOf(text));
        if (!match) throw new BadInput("the text does not match Apache's access log format");
        records.start(events);
        for (const { column, index, dashIsNull, zeroIsNull } of fields) {
          const value = match[index];
          if (
            value === undefined ||
            (dashIsNull && value === "-") ||
            (zeroIsNull && (value === "0" || value === "000"))
          )
            records.value(column, null);
          else captures.add(column, value);
        }
        records.finish(tag, time);
      },
    };
  },
});
