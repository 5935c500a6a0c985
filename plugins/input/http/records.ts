// Turns a request's payload into events.
import {
  addJsonRecords,
  addMessagePackRecords,
  BadInput,
  type BatchWriter,
  Bytes,
  type Event,
  type EventTime,
  extractor,
  extractParams,
  hostOf,
  messageOf,
  now,
  type Parser,
  param,
  type Span,
  Text,
  timeReadingParams,
} from "../../../lib/index.ts";
import type { Payload } from "./payload.ts";

const BOM = 0xefbbbf;
/** Fluentd's name for reading the body as its content type says. */
const BY_CONTENT_TYPE = "in_http";

const timeFieldParams = {
  "@type": param.name("A parser for the whole body, whatever its content type.").default(BY_CONTENT_TYPE).alias("type"),
  time_key: extractParams.time_key.default("time"),
  keep_time_key: extractParams.keep_time_key,
  ...timeReadingParams,
};

/** How records and their times are read: by a parser, or else by content type and then `takeTime`. */
interface Reading {
  readonly parser?: Parser;
  readonly takeTime?: (event: Event) => void;
}

export const parseSection = param.customSection(
  "Names a parser for the body or, without `@type`, says where and how records hold their time.",
  timeFieldParams,
  async (reader): Promise<Reading> => {
    const type = reader.section.text("@type") ?? reader.section.text("type") ?? BY_CONTENT_TYPE;
    if (type !== BY_CONTENT_TYPE) return { parser: await hostOf(reader).openHelper("parser", reader) };
    return { takeTime: extractor(await reader.readAll(timeFieldParams)) };
  },
);

/** `time`, if given, overrides the events' own. Throws `BadInput`, maybe after adding some events. */
export type RecordDecoder = (payload: Payload, out: BatchWriter, tag: string, time: EventTime | undefined) => void;

export function recordDecoder({ parser, takeTime }: Reading): RecordDecoder {
  const text = new Text();
  return ({ format, content }, out, tag, time) => {
    const mark = out.mark();
    const start = format !== "msgpack" && content.length >= 3 && content.readUIntBE(0, 3) === BOM ? 3 : 0;
    text.load(new Bytes(content), start, content.length);
    if (parser) parser.parse(text, out, tag, time ?? now());
    else
      (format === "json" ? addJsonRecords : format === "ndjson" ? addJsonLines : addMessagePackRecords)(
        text,
        out,
        tag,
        time ?? now(),
      );
    if (takeTime && !time) out.edit(mark, takeTime);
    else if (parser && time) {
      out.edit(mark, (event) => {
        event.time = time;
      });
    }
  };
}

function addJsonLines({ source, start, end }: Span, out: BatchWriter, tag: string, time: EventTime): void {
  for (let at = start, line = 1; at < end; line++) {
    const newline = source.buffer.indexOf(10, at);
    const lineEnd = newline < 0 ? end : newline;
    while (at < lineEnd && source.view.getUint8(at) <= 0x20) at++;
    try {
      if (at < lineEnd) addJsonRecords({ source, start: at, end: lineEnd }, out, tag, time);
    } catch (error) {
      throw new BadInput(`line ${line}: ${messageOf(error)}`);
    }
    at = lineEnd + 1;
  }
}
