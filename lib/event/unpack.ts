// Reads MessagePack in place. Everything here trusts its input: `check.ts` vouches for bytes from outside.
import { isUtf8 } from "node:buffer";
import type { Bytes } from "./bytes.ts";
import { FALSE, NIL, TRUE } from "./pack.ts";
import { Extension, float, integer, type Value, type ValueMap } from "./value.ts";

export const isMap = (marker: number): boolean => (marker & 0xf0) === 0x80 || marker === 0xde || marker === 0xdf;
export const isArray = (marker: number): boolean => (marker & 0xf0) === 0x90 || marker === 0xdc || marker === 0xdd;
export const isString = (marker: number): boolean => (marker & 0xe0) === 0xa0 || (marker >= 0xd9 && marker <= 0xdb);
export const isBinary = (marker: number): boolean => marker >= 0xc4 && marker <= 0xc6;
export const isFloat = (marker: number): boolean => marker === 0xca || marker === 0xcb;
export const isExtension = (marker: number): boolean =>
  (marker >= 0xc7 && marker <= 0xc9) || (marker >= 0xd4 && marker <= 0xd8);

/** Ruby has one type for both, and Fluentd sends tailed lines as binary. So both count as text. */
export const isText = (marker: number): boolean => isString(marker) || isBinary(marker);

// biome-ignore format: one column for each marker from 0xc0 to 0xdf
const HEADER_SIZES = Uint8Array.of(
// nil -  f  t  bin----  ext----  float uint------  int-------  fixext-------  str----  array map
   1,  1, 1, 1, 2, 3, 5, 3, 4, 6, 5, 9, 2, 3, 5, 9, 2, 3, 5, 9, 2, 2, 2, 2, 2, 2, 3, 5, 3, 5, 3, 5,
);

/** The bytes before a value's content. A number has no content: it is all header. */
export function headerSize(marker: number): number {
  return (marker & 0xe0) === 0xc0 ? (HEADER_SIZES[marker & 0x1f] as number) : 1;
}

/** The size that a header states: bytes of a text or extension, items of an array, pairs of a map; else 0. */
export function sizeAt(view: DataView, at: number): number {
  const marker = view.getUint8(at);
  if (marker < 0xc0) return marker >= 0xa0 ? marker & 0x1f : marker >= 0x80 ? marker & 0x0f : 0;
  switch (marker) {
    case 0xd9:
    case 0xc4:
    case 0xc7:
      return view.getUint8(at + 1);
    case 0xda:
    case 0xdc:
    case 0xde:
    case 0xc5:
    case 0xc8:
      return view.getUint16(at + 1);
    case 0xdb:
    case 0xdd:
    case 0xdf:
    case 0xc6:
    case 0xc9:
      return view.getUint32(at + 1);
    default:
      return marker >= 0xd4 && marker <= 0xd8 ? 1 << (marker - 0xd4) : 0;
  }
}

export function contentAt(view: DataView, at: number): number {
  return at + headerSize(view.getUint8(at));
}

/** The whole size of a value whose marker alone tells it: a short string, a number, a boolean or nil. Else 0. */
export const fixedSizes = (): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, marker) => {
    if ((marker & 0xe0) === 0xa0) return 1 + (marker & 0x1f);
    const sized = isText(marker) || isMap(marker) || isArray(marker) || isExtension(marker) || marker === 0xc1;
    return sized ? 0 : headerSize(marker);
  });

// Each module that needs the table makes its own: V8 reads an imported constant anew at every use.
const FIXED_SIZES = fixedSizes();

/** Where the value at `start` ends. */
export function skip(view: DataView, start: number): number {
  let at = start;
  for (let left = 1; left > 0; left--) {
    const marker = view.getUint8(at);
    const fixed = FIXED_SIZES[marker] as number;
    if (fixed !== 0) {
      at += fixed;
    } else if (marker === 0xd9) {
      at += 2 + view.getUint8(at + 1);
    } else {
      const size = sizeAt(view, at);
      at += headerSize(marker);
      if (size === 0) continue;
      if (isMap(marker)) left += size * 2;
      else if (isArray(marker)) left += size;
      else at += size;
    }
  }
  return at;
}

/** The integer or float at `at`, or undefined if it is neither. */
export function numberAt(view: DataView, at: number): number | bigint | undefined {
  const marker = view.getUint8(at);
  if (marker < 0x80 || marker >= 0xe0) return view.getInt8(at);
  switch (marker) {
    case 0xca:
      return view.getFloat32(at + 1);
    case 0xcb:
      return view.getFloat64(at + 1);
    case 0xcc:
      return view.getUint8(at + 1);
    case 0xcd:
      return view.getUint16(at + 1);
    case 0xce:
      return view.getUint32(at + 1);
    case 0xd0:
      return view.getInt8(at + 1);
    case 0xd1:
      return view.getInt16(at + 1);
    case 0xd2:
      return view.getInt32(at + 1);
    case 0xcf:
    case 0xd3: {
      const high = marker === 0xcf ? view.getUint32(at + 1) : view.getInt32(at + 1);
      if (Math.abs(high) < 2 ** 20) return high * 2 ** 32 + view.getUint32(at + 5);
      return integer(marker === 0xcf ? view.getBigUint64(at + 1) : view.getBigInt64(at + 1));
    }
    default:
      return undefined;
  }
}

/** Where the value that `unpack` last read ends, so that a container need not pass over its items twice. */
let unpackedEnd = 0;

/** Decodes the value at `at`. The result shares no memory with `source`. */
export function unpack(source: Bytes, at: number): Value {
  const { view } = source;
  const marker = view.getUint8(at);
  const start = at + headerSize(marker);
  const size = sizeAt(view, at);
  if (isMap(marker)) return unpackMap(source, start, size);
  if (isArray(marker)) return unpackArray(source, start, size);
  unpackedEnd = start + size;
  if (isString(marker)) return source.text(start, unpackedEnd);
  if (marker === NIL) return null;
  if (marker === TRUE || marker === FALSE) return marker === TRUE;
  const number = numberAt(view, at);
  if (number !== undefined) return isFloat(marker) ? float(number as number) : number;
  const content = source.buffer.subarray(start, unpackedEnd);
  if (isExtension(marker)) return new Extension(view.getInt8(start - 1), Buffer.from(content));
  return isUtf8(content) ? content.toString() : Buffer.from(content);
}

function unpackArray(source: Bytes, start: number, count: number): Value[] {
  const items: Value[] = [];
  unpackedEnd = start;
  for (let i = 0; i < count; i++) items.push(unpack(source, unpackedEnd));
  return items;
}

function unpackMap(source: Bytes, start: number, count: number): ValueMap {
  const map: ValueMap = new Map();
  unpackedEnd = start;
  for (let i = 0; i < count; i++) map.set(unpack(source, unpackedEnd) as string, unpack(source, unpackedEnd));
  return map;
}
