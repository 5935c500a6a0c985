// Each Buffer method is a call into C++ that costs as much as reading a few dozen bytes in JavaScript. So short
// stretches are hashed, compared and copied here through a DataView, four bytes at a time.

const LONGEST_REMEMBERED_TEXT = 24;
const rememberedTexts = new Array<string>(4096).fill("");

/** A Buffer and a DataView of the same memory. */
export class Bytes {
  readonly view: DataView;
  /** Kept here, as the getters for them are calls. */
  readonly memory: ArrayBufferLike;
  readonly offset: number;

  constructor(readonly buffer: Buffer) {
    this.memory = buffer.buffer;
    this.offset = buffer.byteOffset;
    this.view = new DataView(this.memory, this.offset, buffer.length);
  }

  static of(content: string | Uint8Array): Bytes {
    if (typeof content === "string") return new Bytes(Buffer.from(content));
    return new Bytes(Buffer.from(content.buffer, content.byteOffset, content.length));
  }

  /** Decodes UTF-8; invalid bytes become U+FFFD. Short ASCII texts repeat (keys, levels, tags), and are remembered. */
  text(start: number, end: number): string {
    if (end - start > LONGEST_REMEMBERED_TEXT) return this.buffer.toString("utf8", start, end);
    const slot = hashBytes(this.view, start, end) >>> 20;
    const known = rememberedTexts[slot] as string;
    if (spells(this.view, start, end, known)) return known;
    const text = this.buffer.toString("utf8", start, end);
    rememberedTexts[slot] = text;
    return text;
  }
}

/** A stretch of borrowed bytes. */
export interface Span {
  readonly source: Bytes;
  readonly start: number;
  readonly end: number;
}

export function spanOf(content: string | Uint8Array): Span {
  const source = Bytes.of(content);
  return { source, start: 0, end: source.buffer.length };
}

function spells(view: DataView, start: number, end: number, text: string): boolean {
  if (text.length !== end - start) return false;
  for (let i = 0; i < text.length; i++) if (view.getInt8(start + i) !== text.charCodeAt(i)) return false;
  return true;
}

const GOLDEN_RATIO = 0x9e3779b1 | 0;

/** A hash of the length and the first and last four bytes, so it needs no loop. Its high bits are the best mixed. */
export function hashBytes(view: DataView, start: number, end: number): number {
  const length = end - start;
  if (length >= 4) {
    const head = Math.imul(view.getInt32(start, true) + length, GOLDEN_RATIO);
    return Math.imul(head ^ (head >>> 15) ^ view.getInt32(end - 4, true), GOLDEN_RATIO);
  }
  if (length === 0) return 0;
  const bytes = view.getUint8(start) | (view.getUint8(start + (length >> 1)) << 8) | (view.getUint8(end - 1) << 16);
  return Math.imul(bytes | (length << 24), GOLDEN_RATIO);
}

export function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let i = 0;
  for (; i + 4 <= length; i += 4) if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  for (; i < length; i++) if (a.getUint8(aStart + i) !== b.getUint8(bStart + i)) return false;
  return true;
}

const LONGEST_COPY_BY_HAND = 48;

/** The two stretches must not overlap. */
export function copyBytes(from: Bytes, start: number, end: number, to: Bytes, at: number): void {
  const length = end - start;
  const source = from.view;
  const target = to.view;
  if (length > LONGEST_COPY_BY_HAND) {
    to.buffer.set(new Uint8Array(from.memory, from.offset + start, length), at);
  } else if (length >= 4) {
    for (let i = 0; i < length - 4; i += 4) target.setInt32(at + i, source.getInt32(start + i, true), true);
    target.setInt32(at + length - 4, source.getInt32(end - 4, true), true);
  } else {
    for (let i = 0; i < length; i++) target.setUint8(at + i, source.getUint8(start + i));
  }
}
