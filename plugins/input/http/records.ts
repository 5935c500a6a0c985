// Turns a request's payload into events.
import {
  addJsonRecords,
  addMessagePackRecords,
  BadInput,
  type BatchWriter,
  Bytes,
  type Event,
  type EventTime,
  Field,
  messageOf,
  now,
  type Parser,
  type Span,
  Text,
  timeFromEpoch,
  toText,
} from "../../../lib/index.ts";
import type { Payload } from "./payload.ts";

const TIME = Field.of("time");
const BOM = 0xefbbbf;

/** `time`, if given, overrides the events' own. Throws `BadInput`, maybe after adding some events. */
export type RecordDecoder = (payload: Payload, out: BatchWriter, tag: string, time: EventTime | undefined) => void;

export function recordDecoder(parser: Parser | undefined): RecordDecoder {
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
    if (!parser && !time) out.edit(mark, takeTimeFromRecord);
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

function takeTimeFromRecord(event: Event): void {
  const stated = event.get(TIME);
  if (stated === undefined) return;
  event.delete(TIME);
  if (stated === null) return;
  const time = timeFromEpoch(toText(stated));
  if (!time)
    throw new BadInput(
      `the time field must be a number of seconds since 1970, not ${JSON.stringify(toText(stated).slice(0, 40))}`,
    );
  event.time = time;
}
