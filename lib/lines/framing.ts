// The ways of cutting a stream of bytes into messages.
import { BadInput } from "../event/bad-input.ts";
import type { Span } from "../event/bytes.ts";
import { MessagePackScanner } from "../event/check.ts";

/** The bytes of a stream that are not used up, as in an `Inbox`. */
export interface Unread extends Span {
  start: number;
  /** No more will come. */
  readonly ended: boolean;
}

export interface FrameSink {
  message(start: number, end: number): void;
  /** Reports the first bytes of a message that is over the limit, once. The framer passes over the rest. */
  tooLong(start: number, end: number): void;
}

/** Cuts one stream. */
export interface Framer {
  /** Reports each whole message, and moves `start` past it. Throws `BadInput` if the next one cannot be found. */
  cut(unread: Unread, sink: FrameSink): void;
  /** How many bytes it has passed over of a message that is too long, and has not ended yet. */
  readonly skipped?: number;
}

/** Makes the framer for a new stream, whose messages may hold `limit` bytes. */
export type Framing = (limit: number) => Framer;

/** Messages end at `delimiter`, or with the stream. `unit` is the size of a code unit: 2 for UTF-16. */
export function delimited(delimiter: string | Buffer, unit = 1): Framing {
  const bytes = Buffer.from(delimiter);
  if (bytes.length === 0) throw new BadInput("a delimiter must not be empty");
  return (limit) => new DelimiterFramer(bytes, unit, limit);
}

class DelimiterFramer implements Framer {
  skipped = 0;
  /** How many unread bytes are known to start no delimiter, so that a long line is searched only once. */
  private searched = 0;
  private readonly needle: Buffer | number;

  constructor(
    private readonly delimiter: Buffer,
    private readonly unit: number,
    private readonly limit: number,
  ) {
    this.needle = delimiter.length === 1 ? (delimiter[0] as number) : delimiter;
  }

  cut(unread: Unread, sink: FrameSink): void {
    const { view } = unread.source;
    const buffer = unread.source.buffer.subarray(0, unread.end);
    let at = unread.start;
    for (let from = at + this.searched; ; from = at) {
      const found = this.find(buffer, at, from);
      const end = found < 0 ? unread.end : found;
      if (at < end && view.getUint8(at) === 0) at = this.pastZeros(view, at, end);
      if (found < 0) break;
      this.report(sink, at, end);
      at = end + this.delimiter.length;
    }
    // The last few bytes may be the start of a delimiter.
    const known = Math.max(0, unread.end - at - this.delimiter.length + 1);
    this.searched = known - (known % this.unit);
    if (unread.ended) {
      if (at < unread.end || this.skipped > 0) this.report(sink, at, unread.end);
      at = unread.end;
      this.searched = 0;
    } else if (this.skipped > 0 || this.searched > this.limit) {
      if (this.skipped === 0) sink.tooLong(at, unread.end);
      this.skipped += this.searched;
      at += this.searched;
      this.searched = 0;
    }
    unread.start = at;
  }

  private find(buffer: Buffer, start: number, from: number): number {
    let found = buffer.indexOf(this.needle, from);
    while (this.unit > 1 && found >= 0 && (found - start) % this.unit !== 0)
      found = buffer.indexOf(this.needle, found + 1);
    return found;
  }

  /** A file that is truncated under its writer starts with a hole, which may be far larger than the limit. */
  private pastZeros(view: DataView, start: number, end: number): number {
    if (this.skipped > 0) return start;
    let at = start;
    while (at + 4 <= end && view.getInt32(at) === 0) at += 4;
    while (at < end && view.getUint8(at) === 0) at++;
    return at - ((at - start) % this.unit);
  }

  private report(sink: FrameSink, start: number, end: number): void {
    if (this.skipped > 0) this.skipped = 0;
    else if (end - start > this.limit) sink.tooLong(start, end);
    else sink.message(start, end);
  }
}

const MOST_DIGITS = 10;

/** Each message follows its length in decimal and a space, as in RFC 6587. */
export const octetCounted: Framing = (limit) => {
  let toSkip = 0;
  return {
    cut(unread, sink) {
      const { source, end } = unread;
      for (;;) {
        const skipped = Math.min(toSkip, end - unread.start);
        toSkip -= skipped;
        unread.start += skipped;
        // Some senders put a newline after the counted bytes.
        while (unread.start < end && source.view.getUint8(unread.start) <= 0x20) unread.start++;
        let at = unread.start;
        let size = 0;
        for (; at < end && source.view.getUint8(at) !== 0x20; at++) {
          const digit = source.view.getUint8(at) - 0x30;
          if (digit < 0 || digit > 9 || at - unread.start >= MOST_DIGITS)
            throw new BadInput("with octet counting, a message must start with its length and a space");
          size = size * 10 + digit;
        }
        if (++at > end || (size <= limit && at + size > end)) return;
        if (size > limit) sink.tooLong(at, Math.min(at + size, end));
        else sink.message(at, at + size);
        unread.start = at;
        toSkip = size;
      }
    },
  };
};

/** Each MessagePack value is a message. */
export const messagePackValues: Framing = (limit) => {
  const scanner = new MessagePackScanner();
  return {
    cut(unread, sink) {
      while (unread.start < unread.end) {
        const size = scanner.measure(unread.source.view, unread.start, unread.end);
        if (size < 0 && scanner.size > limit) throw new BadInput(`a MessagePack value is longer than ${limit} bytes`);
        if (size < 0) return;
        if (size > limit) sink.tooLong(unread.start, unread.start + size);
        else sink.message(unread.start, unread.start + size);
        unread.start += size;
      }
    },
  };
};
