import type { Framer, FrameSink, Framing, Unread } from "./framing.ts";

const [NEWLINE, SPACE, QUOTE, COMMA, COLON, BACKSLASH] = Buffer.from('\n ",:\\');
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = Buffer.from("[]{}");

const BOM = [0xef, 0xbb, 0xbf];

/**
 * JSON as programs print it: an object may span lines, or follow another with nothing between. A message also ends with
 * a line that cannot be part of valid JSON, so that a broken one does not take those after it along. The characters of
 * `filler` are passed over between messages.
 */
export function jsonValues(filler = ""): Framing {
  return (limit) => new JsonFramer(limit, new Set(Buffer.from(`\0 \t\r\n${filler}`)));
}

class JsonFramer implements Framer {
  /** How many bytes of the message in hand have been looked at. */
  private seen = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private lastSign = 0;
  private atLineStart = false;
  private tooLong = false;

  constructor(
    private readonly limit: number,
    private readonly filler: ReadonlySet<number>,
  ) {}

  cut(unread: Unread, sink: FrameSink): void {
    const { view } = unread.source;
    for (let at = unread.start + this.seen; at < unread.end; at++) {
      const byte = view.getUint8(at);
      if (byte === OPEN_BRACE && this.atLineStart && this.depth > 0 && !this.expectsValue) this.end(unread, at, sink);
      if (this.lastSign === 0 && !this.inString && this.filler.has(byte)) unread.start = at + 1;
      else if (this.endsWith(byte)) this.end(unread, at + 1, sink);
    }
    if (unread.ended && unread.start < unread.end) this.end(unread, unread.end, sink);
    if (unread.end - unread.start > this.limit) {
      if (!this.tooLong) sink.tooLong(unread.start, unread.end);
      this.tooLong = true;
      unread.start = unread.end;
    }
    this.seen = unread.end - unread.start;
  }

  private get expectsValue(): boolean {
    return this.lastSign === OPEN_BRACKET || this.lastSign === COMMA || this.lastSign === COLON;
  }

  private endsWith(byte: number): boolean {
    const { escaped } = this;
    this.atLineStart = byte === NEWLINE;
    if (this.atLineStart) return this.depth === 0 || this.inString;
    this.escaped = this.inString && !escaped && byte === BACKSLASH;
    if (byte === QUOTE && !escaped) this.inString = !this.inString;
    if (this.inString || byte <= (SPACE as number) || (this.lastSign === 0 && BOM.includes(byte))) return false;
    // Brackets count only in a message that starts with one.
    const counts = this.depth > 0 || this.lastSign === 0;
    this.lastSign = byte;
    if (counts && (byte === OPEN_BRACE || byte === OPEN_BRACKET)) this.depth++;
    return this.depth > 0 && (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.depth === 0;
  }

  private end(unread: Unread, end: number, sink: FrameSink): void {
    if (this.tooLong) this.tooLong = false;
    else if (end - unread.start > this.limit) sink.tooLong(unread.start, end);
    else sink.message(unread.start, end);
    unread.start = end;
    this.depth = this.lastSign = 0;
    this.inString = this.escaped = false;
  }
}
