import type { Bytes, Span } from "./bytes.ts";

/**
 * A decoded part of a record. It keeps what plain JavaScript values would lose:
 *
 * - a whole `number` is an integer, and one past 2^53 is a `bigint`; a float that happens to be whole is a `WholeFloat`;
 * - a `Map` keeps the order of integer-like keys, and a key named `__proto__`;
 * - binary data that is not UTF-8 is a `Uint8Array`.
 */
export type Value =
  null | boolean | number | bigint | string | WholeFloat | Uint8Array | Extension | Value[] | ValueMap;
export type ValueMap = Map<string, Value>;

/** Whatever can be put in a record: a `Value`, a plain object, or a value that is still packed. Undefined is null. */
export type Packable =
  | Value
  | undefined
  | Packed
  | readonly Packable[]
  | ReadonlyMap<string, Packable>
  | { readonly [key: string]: Packable };

/** A float such as `1.0`. Make one with `float`. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

export function float(value: number): number | WholeFloat {
  return Number.isInteger(value) ? new WholeFloat(value) : value;
}

/** The smallest form that holds the integer exactly. */
export function integer(value: bigint): number | bigint {
  const small = Number(value);
  return Number.isSafeInteger(small) ? small : value;
}

/** A MessagePack extension value, carried unchanged. */
export class Extension {
  constructor(
    readonly type: number,
    readonly data: Uint8Array,
  ) {}
}

/** One checked MessagePack value in borrowed bytes. Copying it from field to field decodes nothing. */
export class Packed implements Span {
  constructor(
    readonly source: Bytes,
    readonly start: number,
    readonly end: number,
  ) {}
}

export type Plain = null | boolean | number | bigint | string | Uint8Array | Extension | Plain[] | PlainObject;
export type PlainObject = { [key: string]: Plain };

/** For libraries that want ordinary objects. `1.0` becomes `1`, and integer-like keys move to the front. */
export function toPlain(value: Value): Plain {
  if (value instanceof WholeFloat) return value.value;
  if (Array.isArray(value)) return value.map(toPlain);
  if (value instanceof Map) return Object.fromEntries(Array.from(value, ([key, item]) => [key, toPlain(item)]));
  return value;
}

/** As Ruby writes a float: always with a point, and with an exponent from 1e16 up and below 1e-4. */
export function floatText(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  if (size >= 1e-4 && size < 1e16) return Number.isInteger(value) ? `${value}.0` : String(value);
  const [digits = "", exponent = ""] = value.toExponential().split("e");
  return `${digits.includes(".") ? digits : `${digits}.0`}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}
