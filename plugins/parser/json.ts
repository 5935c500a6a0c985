import {
  addJsonRecords,
  BadInput,
  defineParser,
  messageOf,
  param,
  parserParams,
  RecordWriter,
  type Span,
  spanOf,
} from "../../lib/index.ts";

const STRING_OR_BARE_DASH = /"[^"\\]*(?:\\.[^"\\]*)*"?|-(?=\s*[,}\]])/gs;

/** The text with `null` for each `-` that stands for a value, or undefined if it has none. */
function withoutBareDashes({ source, start, end }: Span): Span | undefined {
  const text = source.buffer.toString("latin1", start, end);
  const mended = text.replace(STRING_OR_BARE_DASH, (token) => (token === "-" ? "null" : token));
  return mended.length === text.length ? undefined : spanOf(Buffer.from(mended, "latin1"));
}

export default defineParser({
  type: "json",
  summary: "Reads a JSON object, or an array of them.",
  params: {
    dash_as_null: param.boolean("Reads a bare `-`, which nginx writes for a missing number, as null.").default(false),
    ...parserParams({ time_key: "time" }),
    json_parser: param.ignored("There is one JSON reader."),
    stream_buffer_size: param.ignored("Buffers grow as they need to."),
  },
  open(settings) {
    const records = new RecordWriter(settings, "float");
    return {
      ...records.traits,
      parse(text, events, tag, time) {
        const { count, size } = events;
        try {
          addJsonRecords(text, records.into(events), tag, time);
        } catch (error) {
          const mended = messageOf(error).includes("expected a digit") && withoutBareDashes(text);
          if (!mended) throw error;
          if (!settings.dash_as_null)
            throw new BadInput(`${messageOf(error)}; set dash_as_null true to read a bare - as null`);
          events.rewind({ count, size });
          addJsonRecords(mended, records.into(events), tag, time);
        }
      },
    };
  },
});
