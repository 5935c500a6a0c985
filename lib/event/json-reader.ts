// Turns JSON straight into MessagePack, with no JavaScript values in between.
import { BadInput, MAX_DEPTH, tooDeep } from "./bad-input.ts";
import { Bytes } from "./bytes.ts";
import {
  closeArray,
  closeMap,
  closeString,
  FALSE,
  NIL,
  openHeader,
  packBigInteger,
  packFloat,
  packInteger,
  packString,
  TRUE,
} from "./pack.ts";
import { copyWithCleanKeys, KeyWatch } from "./repeated-keys.ts";
import { unpack } from "./unpack.ts";
import type { Value } from "./value.ts";
import { Writer } from "./writer.ts";

const QUOTE = 0x22;
const PLUS = 0x2b;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const END = -1;

/** What the letter after a backslash stands for. */
const UNESCAPED = new Uint8Array(256);
for (const letter of '"\\/bfnrt') UNESCAPED[letter.charCodeAt(0)] = JSON.parse(`"\\${letter}"`).charCodeAt(0);

/** A double holds any 15 digits, and any such power of ten, exactly. So their quotient is correctly rounded. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

const isDigit = (byte: number) => byte >= ZERO && byte <= ZERO + 9;

/** Marks the high bit of each of a word's four bytes that is a quote or a backslash. The lowest mark is always true. */
function quotesAndBackslashes(word: number): number {
  return (((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
}

/** Reads JSON values from a stretch of bytes. Unlike `JSON.parse` it takes raw tabs and invalid UTF-8 inside strings. */
export class JsonReader {
  private source = Bytes.of("");
  private view = this.source.view;
  private origin = 0;
  private at = 0;
  private end = 0;
  readonly keys = new KeyWatch();

  open(source: Bytes, start: number, end: number): this {
    this.source = source;
    this.view = source.view;
    this.origin = this.at = start;
    this.end = end;
    return this;
  }

  /** The first byte of the next token, or -1 at the end. */
  peek(): number {
    const byte = this.byteAt(this.at);
    return byte > 0x20 ? byte : this.skipSpace();
  }

  private skipSpace(): number {
    for (; this.at < this.end; this.at++) {
      const byte = this.view.getUint8(this.at);
      if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return byte;
    }
    return END;
  }

  get atObject(): boolean {
    return this.peek() === OPEN_BRACE;
  }

  get atArray(): boolean {
    return this.peek() === OPEN_BRACKET;
  }

  get atEnd(): boolean {
    return this.peek() === END;
  }

  expectEnd(): void {
    if (!this.atEnd) throw this.unexpected("the end");
  }

  /** Packs the next value. */
  read(out: Writer): void {
    const start = out.length;
    this.keys.reset();
    this.value(out, 0);
    if (!this.keys.suspicious) return;
    const unclean = new Bytes(Buffer.from(out.content.subarray(start)));
    out.length = start;
    copyWithCleanKeys(unclean, 0, out);
  }

  /** Steps into the array that comes next, and calls `readItem` at each item. */
  forEachItem(readItem: () => void): void {
    this.at++;
    if (this.closes(CLOSE_BRACKET)) return;
    do readItem();
    while (this.continues(CLOSE_BRACKET));
  }

  private closes(closing: number): boolean {
    if (this.peek() !== closing) return false;
    this.at++;
    return true;
  }

  private continues(closing: number): boolean {
    const byte = this.peek();
    if (byte !== COMMA && byte !== closing) throw this.unexpected(`"," or "${String.fromCharCode(closing)}"`);
    this.at++;
    return byte === COMMA;
  }

  private value(out: Writer, depth: number): void {
    const byte = this.peek();
    if (byte === QUOTE) closeString(out, this.string(out));
    else if (isDigit(byte) || byte === MINUS) this.number(out);
    else if (byte === OPEN_BRACE) this.object(out, depth + 1);
    else if (byte === OPEN_BRACKET) this.array(out, depth + 1);
    else if (this.word("true")) out.byte(TRUE);
    else if (this.word("false")) out.byte(FALSE);
    else if (this.word("null")) out.byte(NIL);
    else throw this.unexpected("a value");
  }

  private word(word: string): boolean {
    if (this.at + word.length > this.end) return false;
    for (let i = 0; i < word.length; i++) if (this.view.getUint8(this.at + i) !== word.charCodeAt(i)) return false;
    this.at += word.length;
    return true;
  }

  private object(out: Writer, depth: number): void {
    if (depth > MAX_DEPTH) throw tooDeep();
    const headerAt = openHeader(out);
    const { keys } = this;
    const base = keys.top;
    let seen = 0;
    let pairs = 0;
    this.at++;
    if (!this.closes(CLOSE_BRACE)) {
      do {
        if (this.peek() !== QUOTE) throw this.unexpected("a key in double quotes");
        const keyAt = this.string(out);
        const keySize = out.length - keyAt - 1;
        closeString(out, keyAt);
        seen = keys.add(out.bytes.view, out.length - keySize, out.length, base, seen);
        if (!this.closes(COLON)) throw this.unexpected('":"');
        this.value(out, depth);
        pairs++;
      } while (this.continues(CLOSE_BRACE));
    }
    keys.top = base;
    closeMap(out, headerAt, pairs);
  }

  private array(out: Writer, depth: number): void {
    if (depth > MAX_DEPTH) throw tooDeep();
    const headerAt = openHeader(out);
    let items = 0;
    this.at++;
    if (!this.closes(CLOSE_BRACKET)) {
      do {
        this.value(out, depth);
        items++;
      } while (this.continues(CLOSE_BRACKET));
    }
    closeArray(out, headerAt, items);
  }

  /** Copies a string's text behind an open header, and returns the header's place. */
  private string(out: Writer): number {
    const { view, end } = this;
    const start = this.at + 1;
    // Unescaping never lengthens a text, so this is room enough for the longest that the string can be.
    const target = out.reserve(end - start + 1);
    const headerAt = out.length;
    const shift = headerAt + 1 - start;
    let at = start;
    for (; at + 4 <= end; at += 4) {
      const word = view.getInt32(at, true);
      const marks = quotesAndBackslashes(word);
      target.setInt32(at + shift, word, true);
      if (marks === 0) continue;
      at += (31 - Math.clz32(marks & -marks)) >> 3;
      break;
    }
    out.length = at + shift;
    this.at = at + 1;
    if (at >= end || view.getUint8(at) !== QUOTE) this.restOfString(at, out);
    return headerAt;
  }

  /** Goes on from a string's first escape, or from the last few bytes of the input. */
  private restOfString(start: number, out: Writer): void {
    const { view, end } = this;
    const target = out.bytes.view;
    for (let at = start; at < end; ) {
      const word = at + 4 <= end ? view.getInt32(at, true) : QUOTE;
      const byte = view.getUint8(at);
      if (quotesAndBackslashes(word) === 0) {
        target.setInt32(out.length, word, true);
        out.length += 4;
        at += 4;
        continue;
      }
      this.at = at + 1;
      if (byte === QUOTE) return;
      if (byte === BACKSLASH) this.escape(out);
      else target.setUint8(out.length++, byte);
      at = this.at;
    }
    this.at = end;
    throw this.unexpected("a closing quote");
  }

  private escape(out: Writer): void {
    const plain = UNESCAPED[this.byteAt(this.at)];
    if (plain) {
      this.at++;
      out.byte(plain);
      return;
    }
    let point = this.codeUnit();
    if (point >= 0xd800 && point < 0xdc00 && this.byteAt(this.at) === BACKSLASH && this.byteAt(this.at + 1) === 0x75) {
      this.at++;
      const low = this.codeUnit();
      if (low >= 0xdc00 && low < 0xe000) point = 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
      else this.at -= 6;
    }
    writeCodePoint(out, point >= 0xd800 && point < 0xe000 ? 0xfffd : point);
  }

  private codeUnit(): number {
    if (this.byteAt(this.at) !== 0x75) throw this.unexpected("an escape such as \\n or \\u00e9");
    let unit = 0;
    for (const last = this.at + 4; this.at++ < last; ) {
      const byte = this.byteAt(this.at);
      const letter = (byte | 0x20) - 0x61;
      if (!isDigit(byte) && !(letter >= 0 && letter < 6)) throw this.unexpected("four hexadecimal digits");
      unit = unit * 16 + (isDigit(byte) ? byte - ZERO : letter + 10);
    }
    return unit;
  }

  private number(out: Writer): void {
    const start = this.at;
    const negative = this.byteAt(start) === MINUS;
    if (negative) this.at++;
    const wholeAt = this.at;
    let digits = this.digits(0);
    if (this.at - wholeAt > 1 && this.byteAt(wholeAt) === ZERO) {
      this.at = wholeAt;
      throw this.unexpected("a number without a leading zero");
    }
    const wholeEnd = this.at;
    if (this.byteAt(this.at) === POINT) {
      this.at++;
      digits = this.digits(digits);
    }
    const exact = !this.exponent() && this.at - wholeAt <= EXACT_DIGITS;
    const signed = negative ? -digits : digits;
    if (!exact) packLongNumber(out, this.source.buffer.toString("latin1", start, this.at), this.at === wholeEnd);
    else if (this.at === wholeEnd) packInteger(out, signed);
    else packFloat(out, signed / (POWERS_OF_TEN[this.at - wholeEnd - 1] as number));
  }

  private exponent(): boolean {
    if ((this.byteAt(this.at) | 0x20) !== 0x65) return false;
    const sign = this.byteAt(++this.at);
    if (sign === PLUS || sign === MINUS) this.at++;
    this.digits(0);
    return true;
  }

  /** Reads at least one digit, as a continuation of `before`. */
  private digits(before: number): number {
    const { view, end } = this;
    let value = before;
    let at = this.at;
    for (; at < end && isDigit(view.getUint8(at)); at++) value = value * 10 + (view.getUint8(at) - ZERO);
    if (at === this.at) throw this.unexpected("a digit");
    this.at = at;
    return value;
  }

  private byteAt(at: number): number {
    return at < this.end ? this.view.getUint8(at) : END;
  }

  private unexpected(wanted: string): BadInput {
    const found =
      this.at < this.end ? JSON.stringify(this.source.text(this.at, Math.min(this.at + 20, this.end))) : "the end";
    return new BadInput(`invalid JSON at byte ${this.at - this.origin}: expected ${wanted}, found ${found}`);
  }
}

function packLongNumber(out: Writer, text: string, whole: boolean): void {
  if (!whole) packFloat(out, Number(text));
  else if (text.length <= 21) packBigInteger(out, BigInt(text));
  else packString(out, text);
}

function writeCodePoint(out: Writer, point: number): void {
  const following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out.byte(following === 0 ? point : (0xff80 >> following) | (point >> (6 * following)));
  for (let i = following - 1; i >= 0; i--) out.byte(0x80 | ((point >> (6 * i)) & 0x3f));
}

const reader = new JsonReader();
const packed = new Writer();

/** Like `JSON.parse`, but it keeps 64-bit integers, `1.0` and the order of keys. Throws `BadInput`. */
export function parseJson(text: string): Value {
  const source = Bytes.of(text);
  packed.release();
  reader.open(source, 0, source.buffer.length).read(packed);
  reader.expectEnd();
  return unpack(packed.bytes, 0);
}
