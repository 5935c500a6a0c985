import { Bytes, type Span } from "./bytes.ts";

/** What a parser is given: borrowed bytes, decoded only if it asks. One object is reused from line to line. */
export class Text implements Span {
  source = Bytes.of("");
  start = 0;
  end = 0;
  private decoded: string | undefined;

  /** Whoever has decoded a whole block passes this text's share of it, to spare a conversion for each line. */
  load(source: Bytes, start: number, end: number, decoded?: string): this {
    this.source = source;
    this.start = start;
    this.end = end;
    this.decoded = decoded;
    return this;
  }

  /** As UTF-8, with U+FFFD for invalid bytes. */
  toString(): string {
    this.decoded ??= this.source.text(this.start, this.end);
    return this.decoded;
  }
}
