// Turns MessagePack straight into BSON (bsonspec.org), with no JavaScript values in between.
import { isUtf8 } from "node:buffer";
import { BadInput, Bytes, type EventTime, Extension, pack, unpack, type Writer } from "../../../lib/index.ts";

const DOUBLE = 0x01;
const STRING = 0x02;
const DOCUMENT = 0x03;
const ARRAY = 0x04;
const BINARY = 0x05;
export const OBJECT_ID = 0x07;
const BOOLEAN = 0x08;
export const DATE = 0x09;
const NULL = 0x0a;
const INT32 = 0x10;
const INT64 = 0x12;
const DECIMAL128 = 0x13;

const GENERIC_BINARY = 0x00;
const USERS_BINARY = 0x80;
/** The upper half of a Decimal128 that is a whole number below 2^64: the exponent's bias, and no more. */
const WHOLE_DECIMAL = 0x3040n << 48n;

/** Extension types from MessagePack's reserved range, whose data is a finished BSON value. */
const DATE_EXTENSION = -127;
const OBJECT_ID_EXTENSION = -128;

export const millisecondsOf = ({ seconds, nanoseconds }: EventTime) => seconds * 1000 + Math.floor(nanoseconds / 1e6);

/** A value for a record, which will be stored as a date. */
export function dateValue(milliseconds: number): Extension {
  const data = Buffer.alloc(8);
  data.writeBigInt64LE(BigInt(milliseconds));
  return new Extension(DATE_EXTENSION, data);
}

export function objectIdValue(digits: string): Extension {
  if (!/^[\da-f]{24}$/i.test(digits)) throw new BadInput("an ObjectId is 24 hexadecimal digits");
  return new Extension(OBJECT_ID_EXTENSION, Buffer.from(digits, "hex"));
}

function writeInt32(value: number, out: Writer): void {
  out.reserve(4).setInt32(out.length, value, true);
  out.length += 4;
}

/** `value` must be a safe integer. */
export function writeInt64(value: number, out: Writer): void {
  writeInt32(value | 0, out);
  writeInt32(Math.floor(value / 2 ** 32), out);
}

function writeBigInt64(value: bigint, out: Writer): void {
  out.reserve(8).setBigInt64(out.length, value, true);
  out.length += 8;
}

/** Leaves room for the size, and returns its place. */
export function openDocument(out: Writer): number {
  writeInt32(0, out);
  return out.length - 4;
}

export function closeDocument(start: number, out: Writer): void {
  out.byte(0);
  out.bytes.view.setInt32(start, out.length - start, true);
}

function isValidText({ view, buffer }: Bytes, start: number, end: number): boolean {
  let bits = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) bits |= view.getInt32(at, true);
  for (; at < end; at++) bits |= view.getUint8(at);
  return (bits & 0x80808080) === 0 || isUtf8(buffer.subarray(start, end));
}

function writeBinary(subtype: number, source: Bytes, start: number, end: number, out: Writer): number {
  writeInt32(end - start, out);
  out.byte(subtype);
  out.copy(source, start, end);
  return BINARY;
}

// Each of these writes a value, and returns its type.

function writeText(isBinary: boolean, source: Bytes, start: number, end: number, out: Writer): number {
  if (!isValidText(source, start, end)) {
    if (isBinary) return writeBinary(GENERIC_BINARY, source, start, end, out);
    const mended = Bytes.of(source.text(start, end));
    return writeText(false, mended, 0, mended.buffer.length, out);
  }
  writeInt32(end - start + 1, out);
  out.copy(source, start, end);
  out.byte(0);
  return STRING;
}

function writeNumber(value: number | bigint, isFloat: boolean, out: Writer): number {
  if (typeof value === "bigint") {
    writeBigInt64(value, out);
    if (value < 2n ** 63n) return INT64;
    writeBigInt64(WHOLE_DECIMAL, out);
    return DECIMAL128;
  }
  if (isFloat) {
    out.reserve(8).setFloat64(out.length, value, true);
    out.length += 8;
    return DOUBLE;
  }
  const isSmall = (value | 0) === value;
  (isSmall ? writeInt32 : writeInt64)(value, out);
  return isSmall ? INT32 : INT64;
}

function writeExtension(source: Bytes, start: number, end: number, out: Writer): number {
  const { view } = source;
  const type = view.getInt8(start - 1);
  const size = end - start;
  if (type === 0 && size === 8) {
    writeInt64(millisecondsOf({ seconds: view.getUint32(start), nanoseconds: view.getUint32(start + 4) }), out);
    return DATE;
  }
  const isDate = type === DATE_EXTENSION && size === 8;
  if (!isDate && !(type === OBJECT_ID_EXTENSION && size === 12))
    return writeBinary(USERS_BINARY, source, start, end, out);
  out.copy(source, start, end);
  return isDate ? DATE : OBJECT_ID;
}

/** The bytes of a key that need a closer look: NUL, `$`, `.`, and all that is not ASCII. */
const UNUSUAL = new Uint8Array(256).fill(1, 0x80);
for (const byte of Buffer.from("\0$.")) UNUSUAL[byte] = 1;

export class BsonWriter {
  constructor(private readonly rename: (key: string) => string) {}

  /** Writes the pairs of the map at `start` as elements, and returns where the map ends. */
  writePairs(source: Bytes, start: number, out: Writer): number {
    const { view } = source;
    let at = unpack.contentAt(view, start);
    let isChecked = false;
    for (let left = unpack.sizeAt(view, start); left > 0; left--) {
      const keyAt = unpack.contentAt(view, at);
      const size = unpack.sizeAt(view, at);
      const typeAt = out.length;
      const target = out.reserve(size + 2);
      let unusual = 0;
      for (let i = 0; i < size; i++) {
        const byte = view.getUint8(keyAt + i);
        unusual |= UNUSUAL[byte] as number;
        target.setUint8(typeAt + 1 + i, byte);
      }
      out.length += 1 + size;
      if (unusual) {
        const key = source.text(keyAt, keyAt + size);
        const name = this.rename(key);
        if (name.includes("\0")) throw new BadInput("a key holds a NUL character, which BSON cannot");
        if (name !== key && !isChecked) {
          this.checkKeysDiffer(source, start);
          isChecked = true;
        }
        out.length = typeAt + 1;
        out.text(name);
      }
      out.byte(0);
      at = this.writeValue(typeAt, source, keyAt + size, out);
    }
    return at;
  }

  private checkKeysDiffer(source: Bytes, start: number): void {
    const { view } = source;
    const names = new Set<string>();
    let at = unpack.contentAt(view, start);
    for (let left = unpack.sizeAt(view, start); left > 0; left--, at = unpack.skip(view, unpack.skip(view, at))) {
      const name = this.rename(String(unpack.unpack(source, at)));
      if (names.has(name)) throw new BadInput(`two keys would both become ${JSON.stringify(name)}`);
      names.add(name);
    }
  }

  /** Writes the value at `at`, fills in its element's type at `typeAt`, and returns where the value ends. */
  writeValue(typeAt: number, source: Bytes, at: number, out: Writer): number {
    const { view } = source;
    const marker = view.getUint8(at);
    const start = unpack.contentAt(view, at);
    const size = unpack.sizeAt(view, at);
    let end = start + size;
    let type: number;
    if (unpack.isText(marker)) {
      type = writeText(unpack.isBinary(marker), source, start, end, out);
    } else if (unpack.isMap(marker) || unpack.isArray(marker)) {
      type = unpack.isMap(marker) ? DOCUMENT : ARRAY;
      const opened = openDocument(out);
      end = type === DOCUMENT ? this.writePairs(source, at, out) : this.writeItems(source, start, size, out);
      closeDocument(opened, out);
    } else if (unpack.isExtension(marker)) {
      type = writeExtension(source, start, end, out);
    } else if (marker === pack.NIL) {
      type = NULL;
    } else if (marker === pack.TRUE || marker === pack.FALSE) {
      out.byte(Number(marker === pack.TRUE));
      type = BOOLEAN;
    } else {
      type = writeNumber(unpack.numberAt(view, at) as number | bigint, unpack.isFloat(marker), out);
    }
    out.bytes.view.setUint8(typeAt, type);
    return end;
  }

  /** An array is a document whose keys count from 0. */
  private writeItems(source: Bytes, start: number, count: number, out: Writer): number {
    let at = start;
    for (let index = 0; index < count; index++)
      at = this.writeValue(openElement(NULL, String(index), out), source, at, out);
    return at;
  }
}

/** Writes an element's type and name, and returns the type's place. */
export function openElement(type: number, name: string, out: Writer): number {
  const typeAt = out.length;
  out.byte(type);
  out.text(name);
  out.byte(0);
  return typeAt;
}
