// The body of a request to Loki's push API, in its JSON form.
import { type Event, Writer, writeDigits, writeInteger, writeJsonString } from "../../../lib/index.ts";
import type { LineWriter } from "./lines.ts";

interface Entry {
  seconds: number;
  nanoseconds: number;
  /** The event's number in its chunk. */
  readonly number: number;
  /** Where the line is in `lines`. */
  readonly start: number;
  readonly end: number;
}

const byTime = (a: Entry, b: Entry) => a.seconds - b.seconds || a.nanoseconds - b.nanoseconds;

export class Push {
  private readonly streams = new Map<string, Entry[]>();
  private readonly lines: Writer;

  constructor(
    private readonly writeLine: LineWriter,
    expectedSize: number,
  ) {
    this.lines = new Writer(expectedSize);
  }

  get isEmpty(): boolean {
    return this.streams.size === 0;
  }

  add(labels: string, event: Event, number: number): void {
    const start = this.lines.length;
    this.writeLine(event, this.lines);
    const entry = { seconds: event.seconds, nanoseconds: event.nanoseconds, number, start, end: this.lines.length };
    const stream = this.streams.get(labels);
    if (stream) stream.push(entry);
    else this.streams.set(labels, [entry]);
  }

  /**
   * Loki keeps one of several entries that have the same time and text, which is what makes a retry harmless. So a line
   * that really was logged twice is moved by its event's number in nanoseconds, the same on every try.
   */
  private separateRepeats(entries: Entry[]): void {
    const textOf = ({ start, end }: Entry) => this.lines.bytes.buffer.toString("latin1", start, end);
    const texts = new Set<string>();
    let first: Entry | undefined;
    for (const entry of entries) {
      if (!first || byTime(first, entry) !== 0) {
        first = entry;
        if (texts.size > 0) texts.clear();
        continue;
      }
      if (texts.size === 0) texts.add(textOf(first));
      if (texts.size < texts.add(textOf(entry)).size) continue;
      const nanoseconds = entry.nanoseconds + entry.number;
      entry.seconds += Math.floor(nanoseconds / 1e9);
      entry.nanoseconds = nanoseconds % 1e9;
    }
  }

  /** Each stream is in the order of time, which a Loki without `unordered_writes` insists on. */
  finish(): Writer {
    const out = new Writer(this.lines.length * 1.4);
    out.text('{"streams":[');
    for (const [labels, entries] of this.streams) {
      this.separateRepeats(entries.sort(byTime));
      out.text(`{"stream":${labels},"values":[`);
      for (const { seconds, nanoseconds, start, end } of entries.sort(byTime)) {
        out.text('["');
        writeInteger(seconds || nanoseconds, out);
        if (seconds > 0) writeDigits(nanoseconds, 9, out);
        out.text('",');
        writeJsonString(this.lines.bytes, start, end, out);
        out.text("],");
      }
      out.length--;
      out.text("]},");
    }
    out.length--;
    out.text("]}");
    this.lines.release();
    return out;
  }
}
