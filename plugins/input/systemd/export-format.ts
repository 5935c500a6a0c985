// The journal's export format: `NAME=text` lines, or a name alone and then a 64-bit size and bytes; a blank line ends
// an entry. It costs journalctl less than JSON does, and carries any bytes as they are.
import { Bytes, type Span, Writer } from "../../../lib/index.ts";

const NEWLINE = 0x0a;
const EQUALS = 0x3d;

/** The fields of one entry. Of a repeated field, the last value counts. */
export type Entry = Map<string, Span>;

export class ExportReader {
  private readonly unread = new Writer();
  /** How much must have arrived before it is worth looking at the unfinished entry again. */
  private needed = 0;

  /** Lends `visit` each entry that `piece` completes. */
  read(piece: Buffer, visit: (entry: Entry) => void): void {
    const { unread } = this;
    unread.write(piece);
    if (unread.length < this.needed) return;
    const source = new Bytes(unread.content);
    let done = 0;
    for (;;) {
      const entry: Entry = new Map();
      const end = this.readEntry(source, done, entry);
      if (end < 0) break;
      if (entry.size > 0) visit(entry);
      done = end;
    }
    source.buffer.copyWithin(0, done);
    unread.length -= done;
  }

  /** Returns the entry's end, or -1 if it is not whole. */
  private readEntry(source: Bytes, from: number, entry: Entry): number {
    const { buffer, view } = source;
    this.needed = 0;
    for (let at = from; at < buffer.length; ) {
      if (buffer[at] === NEWLINE) return at + 1;
      let nameEnd = at;
      while (nameEnd < buffer.length && buffer[nameEnd] !== EQUALS && buffer[nameEnd] !== NEWLINE) nameEnd++;
      const isText = buffer[nameEnd] === EQUALS;
      const start = nameEnd + (isText ? 1 : 9);
      if (start > buffer.length) break;
      const end = isText ? buffer.indexOf(NEWLINE, start) : start + Number(view.getBigUint64(nameEnd + 1, true));
      if (end < 0 || end >= buffer.length) {
        this.needed = end < 0 ? 0 : end - from;
        break;
      }
      entry.set(source.text(at, nameEnd), { source, start, end });
      at = end + 1;
    }
    return -1;
  }
}

export function textOf(entry: Entry, name: string): string {
  const value = entry.get(name);
  return value ? value.source.text(value.start, value.end) : "";
}
