import { BadInput, CaptureWriter, defineParser, parserParams, RecordWriter, Regex } from "../../lib/index.ts";
import { ACCESS_LOG } from "./apache.ts";

const { timeFormat, userAndTime, requestAndResult, pathAndProtocol, refererAndAgent } = ACCESS_LOG;
// Apache writes a quote inside a field as \".
const request = requestAndResult(pathAndProtocol(String.raw`[^"]*?(?:(?<=\\)"[^"]*?)*?`));
const headers = refererAndAgent(String.raw`[^"]*(?:(?<=\\)"[^"]*)*`);
const EXPRESSION = `^(?<host>[^ ]*) [^ ]* ${userAndTime} ${request}(?: ${headers})?$`;

const FIELDS = ["host", "user", "method", "path", "code", "size", "referer", "agent", "time"];
/** The texts that stand for null, where that is not just `-`. Each is short, and starts with `-` or `0`. */
const NULLS: Readonly<Record<string, readonly string[]>> = { method: [], path: [], time: [], code: ["-", "0", "000"] };
const ZERO = 0x30;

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
    const { finder, traits } = new CaptureWriter(regex, records);
    const fields = FIELDS.map((name) => ({
      column: records.column(name, name === "code" || name === "size" ? { name: "integer" } : undefined),
      group: regex.groups.find((group) => group.name === name)?.index as number,
      nulls: NULLS[name] ?? ["-"],
    }));
    return {
      ...traits,
      parse(text, events, tag, time) {
        if (!finder.find(text)) throw new BadInput("the text does not match Apache's access log format");
        const { source } = finder;
        records.start(events);
        for (const { column, group, nulls } of fields) {
          const start = finder.start(group);
          const end = finder.end(group);
          const mayBeNull = start >= 0 && end > start && end <= start + 3 && source.view.getUint8(start) <= ZERO;
          if (start < 0 || (mayBeNull && nulls.includes(source.text(start, end)))) records.value(column, null);
          else records.text(column, source, start, end);
        }
        records.finish(tag, time);
      },
    };
  },
});
