// Turns MessagePack straight into JSON, with no JavaScript values in between.
import type { Bytes } from "./bytes.ts";
import { FALSE, packValue, TRUE } from "./pack.ts";
import { headerSize, isArray, isExtension, isFloat, isMap, isText, numberAt, sizeAt } from "./unpack.ts";
import { floatText, type Packable, type Value, WholeFloat } from "./value.ts";
import { Writer } from "./writer.ts";

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const ZERO = 0x30;
const HIGH_BITS = 0x80808080 | 0;

/** How JSON spells each ASCII character that needs an escape. */
const ESCAPES = Array.from({ length: 0x60 }, (_, code) => JSON.stringify(String.fromCharCode(code)).slice(1, -1));

/** Zero unless one of a word's four bytes is a control character, a quote, a backslash or not ASCII. */
function careMarks(word: number): number {
  // Flipping bit 1 puts the quote just above the control characters, so one subtraction finds them all.
  return (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101) | word) & HIGH_BITS;
}

/** For each container that `writeJson` is inside: how many values it has left, with the bits flipped for an array. */
const outer: number[] = [];

/**
 * Writes the value at `start` as JSON, and returns where that value ends. Invalid UTF-8 becomes U+FFFD. Like `check`,
 * it is one loop with its own stack. Each value is followed by a comma or a colon, and the last comma is taken back.
 */
export function writeJson(source: Bytes, start: number, out: Writer): number {
  const { view } = source;
  let at = start;
  let depth = 0;
  let left = 1;
  let inMap = false;
  for (;;) {
    const marker = view.getUint8(at);
    const short = (marker & 0xe0) === 0xa0;
    const content = at + (short ? 1 : headerSize(marker));
    const size = short ? marker & 0x1f : sizeAt(view, at);
    const separator = inMap && (left & 1) === 0 ? COLON : COMMA;
    left--;
    if (short || isText(marker)) {
      const target = out.reserve(size + 3);
      const to = out.length + 1;
      at = content + size;
      target.setUint8(to - 1, QUOTE);
      if (copyPlain(view, content, size, target, to)) {
        target.setUint16(to + size, QUOTE | (separator << 8), true);
        out.length = to + size + 2;
      } else {
        writeJsonString(source, content, at, out);
        out.byte(separator);
      }
    } else if (isMap(marker) || isArray(marker)) {
      outer[depth++] = inMap ? left : ~left;
      inMap = isMap(marker);
      left = inMap ? size * 2 : size;
      at = content;
      out.byte(inMap ? 0x7b : 0x5b);
      if (size === 0) out.byte(COMMA);
    } else {
      writeScalar(source, at, content, size, out);
      out.byte(separator);
      at = content + size;
    }
    while (left === 0) {
      out.length--;
      if (depth === 0) return at;
      out.reserve(2).setUint16(out.length, (inMap ? 0x7d : 0x5d) | (COMMA << 8), true);
      out.length += 2;
      left = outer[--depth] as number;
      inMap = left >= 0;
      if (!inMap) left = ~left;
    }
  }
}

function writeScalar(source: Bytes, at: number, content: number, size: number, out: Writer): void {
  const { view } = source;
  const marker = view.getUint8(at);
  if (isFloat(marker)) {
    writeFloat(marker === 0xcb ? view.getFloat64(at + 1) : view.getFloat32(at + 1), out);
    return;
  }
  const number = numberAt(view, at);
  if (number === undefined) writeOther(source, marker, content, size, out);
  else writeInteger(number, out);
}

function writeOther(source: Bytes, marker: number, start: number, size: number, out: Writer): void {
  if (!isExtension(marker)) out.text(marker === TRUE ? "true" : marker === FALSE ? "false" : "null");
  // Fluentd writes an event time inside a record as its seconds.
  else if (size === 8 && source.view.getInt8(start - 1) === 0) writeInteger(source.view.getUint32(start), out);
  else out.text(`"${source.buffer.toString("base64", start, start + size)}"`);
}

/** Copies text, and says whether JSON can have it as it is. It is judged afterwards, as nearly all text is plain. */
function copyPlain(view: DataView, start: number, size: number, target: DataView, to: number): boolean {
  let marks = 0;
  if (size < 4) {
    for (let i = 0; i < size; i++) {
      const byte = view.getUint8(start + i);
      marks |= careMarks(byte | 0x61616100);
      target.setUint8(to + i, byte);
    }
    return marks === 0;
  }
  // The last word overlaps the one before it, which spares a loop over the odd bytes.
  for (let i = 0, last = size - 4; ; i = Math.min(i + 4, last)) {
    const word = view.getInt32(start + i, true);
    marks |= careMarks(word);
    target.setInt32(to + i, word, true);
    if (i === last) return marks === 0;
  }
}

/** Writes bytes as a quoted JSON string, and returns `end`. */
export function writeJsonString(source: Bytes, start: number, end: number, out: Writer): number {
  out.byte(QUOTE);
  writeEscaped(source, start, end, out);
  out.byte(QUOTE);
  return end;
}

function writeEscaped(source: Bytes, start: number, end: number, out: Writer): void {
  const { view } = source;
  let copied = start;
  for (let at = start; at < end; ) {
    const byte = view.getUint8(at);
    let size = 1;
    let replacement: string | undefined;
    if (byte >= 0x80) {
      size = utf8Size(view, at, end);
      if (size < 0) replacement = "\ufffd";
    } else if (byte < 0x20 || byte === QUOTE || byte === BACKSLASH) {
      replacement = ESCAPES[byte];
    } else if (at + 4 <= end && careMarks(view.getInt32(at, true)) === 0) {
      size = 4;
    }
    if (replacement !== undefined) {
      out.copy(source, copied, at);
      out.text(replacement);
      copied = at + Math.abs(size);
    }
    at += Math.abs(size);
  }
  out.copy(source, copied, end);
}

/** The size of the multi-byte character at `at`; or, negated, how many bytes one U+FFFD replaces (Unicode, table 3-7). */
function utf8Size(view: DataView, at: number, end: number): number {
  const lead = view.getUint8(at);
  if (lead < 0xc2 || lead > 0xf4) return -1;
  const size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  let lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  let highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  for (let i = 1; i < size; i++) {
    const byte = at + i < end ? view.getUint8(at + i) : 0;
    if (byte < lowest || byte > highest) return -i;
    lowest = 0x80;
    highest = 0xbf;
  }
  return size;
}

/** Writes the last `count` decimal digits of `value`, which is below 2^31. */
export function writeDigits(value: number, count: number, out: Writer): void {
  const target = out.reserve(count);
  let rest = value | 0;
  for (let at = out.length + count - 1; at >= out.length; at--) {
    const tens = (rest / 10) | 0;
    target.setUint8(at, ZERO + rest - tens * 10);
    rest = tens;
  }
  out.length += count;
}

export function writeInteger(value: number | bigint, out: Writer): void {
  if (typeof value === "bigint") {
    out.text(String(value));
    return;
  }
  if (value < 0) out.byte(0x2d);
  const size = Math.abs(value);
  if (size >= 1e9) {
    const low = size % 1e9;
    writeInteger((size - low) / 1e9, out);
    writeDigits(low, 9, out);
    return;
  }
  let count = 1;
  for (let limit = 10; size >= limit; limit *= 10) count++;
  writeDigits(size, count, out);
}

function writeFloat(value: number, out: Writer): void {
  const size = Math.abs(value);
  const millionths = Math.round(size * 1e6);
  // Most floats in logs have few decimals. Up to 15 digits, text that reads back as the same float is its shortest form.
  if (size >= 1e-4 && size < 1e9 && millionths / 1e6 === size) {
    const whole = Math.floor(size);
    let fraction = (millionths - whole * 1e6) | 0;
    let places = 6;
    for (; places > 1 && fraction % 10 === 0; places--) fraction = (fraction / 10) | 0;
    if (value < 0) out.byte(0x2d);
    writeInteger(whole, out);
    out.byte(0x2e);
    writeDigits(fraction, places, out);
  } else {
    out.text(Number.isFinite(value) ? floatText(value) : "null");
  }
}

const packed = new Writer();
const json = new Writer();

/** Like `JSON.stringify`, for everything that a record can hold. */
export function toJson(value: Packable): string {
  packed.release();
  json.release();
  packValue(packed, value);
  writeJson(packed.bytes, 0, json);
  return json.bytes.text(0, json.length);
}

/** A value as text: null and a missing value are empty, and maps and arrays are JSON. */
export function toText(value: Value | undefined): string {
  if (typeof value === "string") return value;
  if (value === null || value === undefined) return "";
  if (typeof value === "number") return Number.isSafeInteger(value) ? String(value) : floatText(value);
  if (typeof value !== "object") return String(value);
  if (value instanceof WholeFloat) return floatText(value.value);
  return value instanceof Uint8Array ? Buffer.from(value).toString() : toJson(value);
}
