// Turns JSON straight into MessagePack, with no JavaScript values in between.
import { BadInput, MAX_DEPTH, tooDeep } from "./bad-input.ts";
import { Bytes } from "./bytes.ts";
import {
  closeArray,
  closeMap,
  closeString,
  FALSE,
  NIL,
  packBigInteger,
  packFloat,
  packInteger,
  packString,
  packStringBytes,
  TRUE,
} from "./pack.ts";
import { copyWithCleanKeys, KeyWatch } from "./repeated-keys.ts";
import { unpack } from "./unpack.ts";
import type { Value } from "./value.ts";
import { Writer } from "./writer.ts";

const SPACE = 0x20;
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

/** Copies whole words to `shift` further on, and returns where a quote, an escape or the last few bytes start. */
function copyToQuoteOrEscape(view: DataView, start: number, end: number, target: DataView, shift: number): number {
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    const marks = quotesAndBackslashes(word);
    target.setInt32(at + shift, word, true);
    if (marks !== 0) return at + ((31 - Math.clz32(marks & (0 - marks))) >> 3);
  }
  return at;
}

// What `transcode` keeps of each container that it is inside.
const HEADER_AT = 0;
const COUNT = 1;
const KEYS_BASE = 2;
const KEYS_SEEN = 3;
const FRAME_SIZE = 4;
const outer = new Int32Array(MAX_DEPTH * FRAME_SIZE);
/** In place of `KEYS_BASE`, for an array. */
const NO_KEYS = -1;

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
    return byte > SPACE ? byte : this.skipSpace(this.at);
  }

  private skipSpace(from: number): number {
    for (this.at = from; this.at < this.end; this.at++) {
      const byte = this.view.getUint8(this.at);
      if (byte !== SPACE && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return byte;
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
    this.transcode(out);
    if (!this.keys.suspicious) return;
    const unclean = new Bytes(Buffer.from(out.content.subarray(start)));
    out.length = start;
    copyWithCleanKeys(unclean, 0, out);
  }

  /** Steps into the array that comes next, and calls `readItem` at each item. */
  forEachItem(readItem: () => void): void {
    this.at++;
    if (this.peek() === CLOSE_BRACKET) this.at++;
    else
      do readItem();
      while (this.continues(CLOSE_BRACKET));
  }

  private continues(closing: number): boolean {
    const byte = this.peek();
    if (byte !== COMMA && byte !== closing) throw this.unexpected(`"," or "${String.fromCharCode(closing)}"`);
    this.at++;
    return byte === COMMA;
  }

  /** One loop with its own stack, and with its places in locals, as most of the time for JSON input is spent here. */
  private transcode(out: Writer): void {
    const { view, end, keys } = this;
    let at = this.at;
    let top = 0;
    let headerAt = 0;
    let count = 0;
    let base = NO_KEYS;
    let seen = 0;
    let wantKey = false;
    for (;;) {
      let byte = at < end ? view.getUint8(at) : END;
      if (byte <= SPACE) {
        byte = this.skipSpace(at);
        at = this.at;
      }
      if (byte === QUOTE) {
        // Unescaping never lengthens a text, so this is room enough for the longest that the string can be.
        const target = out.reserve(end - at);
        const start = at + 1;
        const shift = out.length - at;
        let size = copyToQuoteOrEscape(view, start, end, target, shift) - start;
        at = start + size + 1;
        if (size < 32 && at <= end && view.getUint8(at - 1) === QUOTE) {
          target.setUint8(start - 1 + shift, 0xa0 | size);
          out.length = start + size + shift;
        } else {
          size = this.finishString(start, start + size, out);
          at = this.at;
        }
        if (wantKey) {
          seen = keys.add(out.bytes.view, out.length - size, out.length, base, seen);
          at = at < end && view.getUint8(at) === COLON ? at + 1 : this.afterColon(at);
          wantKey = false;
          continue;
        }
      } else if (wantKey || (byte !== OPEN_BRACE && byte !== OPEN_BRACKET)) {
        this.at = at;
        if (wantKey) throw this.unexpected("a key in double quotes");
        this.scalar(byte, out);
        at = this.at;
      } else {
        if (top === outer.length) throw tooDeep();
        const isMap: boolean = byte === OPEN_BRACE;
        const empty = this.skipSpace(at + 1) === (isMap ? CLOSE_BRACE : CLOSE_BRACKET);
        at = this.at + (empty ? 1 : 0);
        out.byte(isMap ? 0x80 : 0x90);
        if (!empty) {
          outer[top + HEADER_AT] = headerAt;
          outer[top + COUNT] = count;
          outer[top + KEYS_BASE] = base;
          outer[top + KEYS_SEEN] = seen;
          top += FRAME_SIZE;
          headerAt = out.length - 1;
          count = seen = 0;
          base = isMap ? keys.top : NO_KEYS;
          wantKey = isMap;
          continue;
        }
      }
      // A value is whole, which may make its containers whole too.
      for (; top > 0; top -= FRAME_SIZE) {
        count++;
        if (at < end && view.getUint8(at) === COMMA) {
          at++;
          break;
        }
        this.at = at;
        const more = this.continues(base === NO_KEYS ? CLOSE_BRACKET : CLOSE_BRACE);
        at = this.at;
        if (more) break;
        (base === NO_KEYS ? closeArray : closeMap)(out, headerAt, count);
        if (base !== NO_KEYS) keys.top = base;
        headerAt = outer[top - FRAME_SIZE + HEADER_AT] as number;
        count = outer[top - FRAME_SIZE + COUNT] as number;
        base = outer[top - FRAME_SIZE + KEYS_BASE] as number;
        seen = outer[top - FRAME_SIZE + KEYS_SEEN] as number;
      }
      if (top === 0) break;
      wantKey = base !== NO_KEYS;
    }
    this.at = at;
  }

  private afterColon(at: number): number {
    if (this.skipSpace(at) !== COLON) throw this.unexpected('":"');
    return this.at + 1;
  }

  private scalar(byte: number, out: Writer): void {
    if (isDigit(byte) || byte === MINUS) this.number(out);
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

  /** Packs a string that is long or has escapes, which is copied up to `copied`. Returns the size of its text. */
  private finishString(start: number, copied: number, out: Writer): number {
    if (this.byteAt(copied) === QUOTE) {
      // Copying it again is quicker than moving it aside for a wider header.
      packStringBytes(out, this.source, start, copied);
      this.at = copied + 1;
      return copied - start;
    }
    const headerAt = out.length;
    out.length += 1 + copied - start;
    this.restOfString(copied, out);
    const size = out.length - headerAt - 1;
    closeString(out, headerAt);
    return size;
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
