// Writes MessagePack, always in its shortest form.
import { MAX_DEPTH, tooDeep } from "./bad-input.ts";
import { Bytes } from "./bytes.ts";
import { Extension, type Packable, Packed, WholeFloat } from "./value.ts";
import { Writer } from "./writer.ts";

export const NIL = 0xc0;
export const FALSE = 0xc2;
export const TRUE = 0xc3;

/** Writes a marker and a 16-bit size, or the next marker and a 32-bit size. Returns where that ends. */
function putWideSize(view: DataView, at: number, marker16: number, size: number): number {
  if (size < 0x10000) {
    view.setUint8(at, marker16);
    view.setUint16(at + 1, size);
    return at + 3;
  }
  view.setUint8(at, marker16 + 1);
  view.setUint32(at + 1, size);
  return at + 5;
}

export function packMapHeader(out: Writer, pairs: number): void {
  if (pairs < 16) out.byte(0x80 | pairs);
  else out.length = putWideSize(out.reserve(5), out.length, 0xde, pairs);
}

export function packArrayHeader(out: Writer, items: number): void {
  if (items < 16) out.byte(0x90 | items);
  else out.length = putWideSize(out.reserve(5), out.length, 0xdc, items);
}

function putStringHeader(view: DataView, at: number, size: number): number {
  if (size < 32) {
    view.setUint8(at, 0xa0 | size);
    return at + 1;
  }
  if (size >= 256) return putWideSize(view, at, 0xda, size);
  view.setUint16(at, 0xd900 | size);
  return at + 2;
}

export function packBinaryHeader(out: Writer, size: number): void {
  const view = out.reserve(5);
  if (size >= 256) {
    out.length = putWideSize(view, out.length, 0xc5, size);
  } else {
    view.setUint16(out.length, 0xc400 | size);
    out.length += 2;
  }
}

/** Leaves one byte for the header of a string, map or array whose size is not known yet, and returns its place. */
export function openHeader(out: Writer): number {
  out.byte(0);
  return out.length - 1;
}

/** Moves what follows an open header, when the header needs more than its one byte. */
function widenHeader(out: Writer, headerAt: number, extra: number): DataView {
  const view = out.reserve(extra);
  out.bytes.buffer.copyWithin(headerAt + 1 + extra, headerAt + 1, out.length);
  out.length += extra;
  return view;
}

export function closeString(out: Writer, headerAt: number): void {
  const size = out.length - headerAt - 1;
  const view = size < 32 ? out.bytes.view : widenHeader(out, headerAt, size < 256 ? 1 : size < 0x10000 ? 2 : 4);
  putStringHeader(view, headerAt, size);
}

export function closeMap(out: Writer, headerAt: number, pairs: number): void {
  if (pairs < 16) out.bytes.view.setUint8(headerAt, 0x80 | pairs);
  else putWideSize(widenHeader(out, headerAt, pairs < 0x10000 ? 2 : 4), headerAt, 0xde, pairs);
}

export function closeArray(out: Writer, headerAt: number, items: number): void {
  if (items < 16) out.bytes.view.setUint8(headerAt, 0x90 | items);
  else putWideSize(widenHeader(out, headerAt, items < 0x10000 ? 2 : 4), headerAt, 0xdc, items);
}

export function packString(out: Writer, text: string): void {
  const headerAt = openHeader(out);
  out.text(text);
  closeString(out, headerAt);
}

/** Packs bytes as a string, valid UTF-8 or not. */
export function packStringBytes(out: Writer, source: Bytes, start: number, end: number): void {
  out.length = putStringHeader(out.reserve(5), out.length, end - start);
  out.copy(source, start, end);
}

export function packFloat(out: Writer, value: number): void {
  const view = out.reserve(9);
  view.setUint8(out.length, 0xcb);
  view.setFloat64(out.length + 1, value);
  out.length += 9;
}

/** `value` must be a safe integer. */
export function packInteger(out: Writer, value: number): void {
  const view = out.reserve(9);
  const at = out.length;
  const negative = value < 0;
  if (value >= -32 && value < 128) {
    view.setInt8(at, value);
    out.length += 1;
  } else if (value >= -0x80 && value < 0x100) {
    view.setUint8(at, negative ? 0xd0 : 0xcc);
    view.setUint8(at + 1, value);
    out.length += 2;
  } else if (value >= -0x8000 && value < 0x10000) {
    view.setUint8(at, negative ? 0xd1 : 0xcd);
    view.setUint16(at + 1, value);
    out.length += 3;
  } else if (value >= -0x80000000 && value < 0x100000000) {
    view.setUint8(at, negative ? 0xd2 : 0xce);
    view.setUint32(at + 1, value);
    out.length += 5;
  } else {
    view.setUint8(at, negative ? 0xd3 : 0xcf);
    view.setInt32(at + 1, Math.floor(value / 2 ** 32));
    view.setUint32(at + 5, value >>> 0);
    out.length += 9;
  }
}

/** MessagePack stops at 64 bits. A larger integer is packed as its decimal text, so that no digit is lost. */
export function packBigInteger(out: Writer, value: bigint): void {
  if (Number.isSafeInteger(Number(value))) {
    packInteger(out, Number(value));
  } else if (value < -(2n ** 63n) || value >= 2n ** 64n) {
    packString(out, String(value));
  } else {
    out.byte(value < 0n ? 0xd3 : 0xcf);
    out.reserve(8).setBigUint64(out.length, BigInt.asUintN(64, value));
    out.length += 8;
  }
}

function packExtension(out: Writer, { type, data }: Extension): void {
  const fixed = [1, 2, 4, 8, 16].indexOf(data.length);
  if (fixed >= 0) out.byte(0xd4 + fixed);
  else if (data.length < 256) out.write(Uint8Array.of(0xc7, data.length));
  else out.length = putWideSize(out.reserve(5), out.length, 0xc8, data.length);
  out.byte(type);
  out.write(data);
}

export function packValue(out: Writer, value: Packable, depth = 0): void {
  if (typeof value === "string") packString(out, value);
  else if (typeof value === "number") (Number.isSafeInteger(value) ? packInteger : packFloat)(out, value);
  else if (typeof value === "boolean") out.byte(value ? TRUE : FALSE);
  else if (typeof value === "bigint") packBigInteger(out, value);
  else if (value === null || value === undefined) out.byte(NIL);
  else if (value instanceof Packed) out.copy(value.source, value.start, value.end);
  else if (value instanceof WholeFloat) packFloat(out, value.value);
  else if (value instanceof Extension) packExtension(out, value);
  else if (value instanceof Uint8Array) {
    packBinaryHeader(out, value.length);
    out.write(value);
  } else if (depth >= MAX_DEPTH) throw tooDeep();
  else if (Array.isArray(value)) {
    packArrayHeader(out, value.length);
    for (const item of value) packValue(out, item, depth + 1);
  } else if (value instanceof Map) packPairs(out, value, value.size, depth);
  else {
    const pairs = Object.entries(value);
    packPairs(out, pairs, pairs.length, depth);
  }
}

function packPairs(out: Writer, pairs: Iterable<[string, Packable]>, count: number, depth: number): void {
  packMapHeader(out, count);
  for (const [key, item] of pairs) {
    packString(out, key);
    packValue(out, item, depth + 1);
  }
}

/** Packs a value once, for setting in many records. */
export function prepack(value: Packable): Packed {
  const out = new Writer();
  packValue(out, value);
  const bytes = new Bytes(out.finish());
  return new Packed(bytes, 0, bytes.buffer.length);
}
