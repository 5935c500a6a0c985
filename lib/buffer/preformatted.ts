// Fluentd formats events before it buffers them, for outputs that have a formatter. Each line of such a chunk is carried
// as an event that formatters pass through, so it is counted, split, retried and kept as a dead letter like any other.
import type { BatchWriter } from "../event/batch-writer.ts";
import type { Span } from "../event/bytes.ts";
import type { Event } from "../event/event.ts";
import { packMapHeader, packString, packStringBytes } from "../event/pack.ts";
import type { Writer } from "../event/writer.ts";

/** The mark of such an event. No sender can forge it, as every time that enters has fewer nanoseconds. */
const NANOSECONDS = 1_234_567_890;
const KEY = "message";

export function addPreformatted({ source, start, end }: Span, out: BatchWriter, tag: string, seconds: number): void {
  const record = out.begin();
  packMapHeader(record, 1);
  packString(record, KEY);
  packStringBytes(record, source, start, end);
  out.commit(tag, { seconds, nanoseconds: NANOSECONDS });
}

/** Changes the formatter so that it writes such lines as they are. */
export function passPreformatted(formatter: { format(event: Event, out: Writer): void }): void {
  const format = formatter.format.bind(formatter);
  formatter.format = (event, out) => {
    const line = event.nanoseconds === NANOSECONDS && event.getBytes(KEY);
    if (line) out.copy(line.source, line.start, line.end);
    else format(event, out);
  };
}
