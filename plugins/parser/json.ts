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

function withJsonEscapes(text: string): string {
  return text.replace(/\\x([0-9A-F]{2})|\\./gis, (sequence, hex?: string) => {
    if (!hex) return sequence;
    return hex < "80" ? `\\u00${hex}` : String.fromCharCode(Number.parseInt(hex, 16));
  });
}

/** nginx's logs are JSON, but for `\x22` in strings and a bare `-` for a missing number. Undefined if it has neither. */
function mendNginx({ source, start, end }: Span): { mended: Span; hadDash: boolean } | undefined {
  const text = source.buffer.toString("latin1", start, end);
  let hadDash = false;
  const mended = text.replace(STRING_OR_BARE_DASH, (token) => {
    hadDash ||= token === "-";
    return token === "-" ? "null" : withJsonEscapes(token);
  });
  return mended === text ? undefined : { mended: spanOf(Buffer.from(mended, "latin1")), hadDash };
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
          const nginx = /expected (?:a digit|an escape)/.test(messageOf(error)) && mendNginx(text);
          if (!nginx) throw error;
          if (nginx.hadDash && !settings.dash_as_null)
            throw new BadInput(`${messageOf(error)}; set dash_as_null true to read a bare - as null`);
          events.rewind({ count, size });
          addJsonRecords(nginx.mended, records.into(events), tag, time);
        }
      },
    };
  },
});
