import { defineParser, param, parserParams, RecordWriter } from "../../lib/index.ts";

export default defineParser({
  type: "none",
  summary: "Keeps the text as it is, in one field.",
  params: { message_key: param.name("The field's key.").default("message"), ...parserParams() },
  open(settings) {
    // A line is never its own time, whatever a shared `time_key` says.
    const records = new RecordWriter({ ...settings, time_key: undefined });
    const message = records.column(settings.message_key);
    return {
      ...records.traits,
      keepsBlankLines: true,
      parse({ source, start, end }, events, tag, time) {
        records.start(events);
        records.text(message, source, start, end);
        records.finish(tag, time);
      },
    };
  },
});
