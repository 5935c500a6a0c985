// VRL's values: a record's, and timestamps and regexes. None is ever changed in place, so they are shared freely.
import { isUtf8 } from "node:buffer";
import { BadInput, MAX_DEPTH, tooDeep } from "../../event/bad-input.ts";
import { Extension, float, type Value as RecordValue, WholeFloat } from "../../event/value.ts";
import { Pattern } from "./pattern.ts";
import { Timestamp } from "./timestamp.ts";

export type Value = Exclude<RecordValue, unknown[] | Map<string, unknown>> | Timestamp | Pattern | Value[] | ValueMap;
export type ValueMap = Map<string, Value>;
export type Integer = number | bigint;

/** A set of types, a bit for each. */
export type Kinds = number;
const KIND_NAMES = ["string", "integer", "float", "boolean", "timestamp", "regex", "null", "array", "object"];
export const STRING = 1;
export const INTEGER = 2;
export const FLOAT = 4;
export const BOOLEAN = 8;
export const TIMESTAMP = 16;
export const REGEX = 32;
export const NULL = 64;
export const ARRAY = 128;
export const OBJECT = 256;
export const NUMBER = INTEGER | FLOAT;
export const COLLECTION = ARRAY | OBJECT;
export const ANY = 511;

export function kindOf(value: Value): Kinds {
  if (typeof value === "string") return STRING;
  if (typeof value === "number") return Number.isInteger(value) ? INTEGER : FLOAT;
  if (typeof value === "boolean") return BOOLEAN;
  if (value === null) return NULL;
  if (value instanceof Map) return OBJECT;
  if (Array.isArray(value)) return ARRAY;
  if (typeof value === "bigint") return INTEGER;
  if (value instanceof WholeFloat) return FLOAT;
  if (value instanceof Timestamp) return TIMESTAMP;
  return value instanceof Pattern ? REGEX : STRING;
}

export function nameKinds(kinds: Kinds): string {
  const names = KIND_NAMES.filter((_, bit) => kinds & (1 << bit));
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} or ${names.at(-1)}` : (names[0] ?? "nothing");
}

export const typeName = (value: Value): string => nameKinds(kindOf(value));

export const unexpected = (value: Value, kinds: Kinds): BadInput =>
  new BadInput(`expected ${nameKinds(kinds)}, got ${typeName(value)}`);

export function ofKinds<Type extends Value>(value: Value, kinds: Kinds): Type {
  if (kindOf(value) & kinds) return value as Type;
  throw unexpected(value, kinds);
}

/** A VRL string is bytes. It is held as a JavaScript string unless it is not UTF-8. */
export function fromBytes(bytes: Buffer): string | Buffer {
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

export function asBytes(value: Value): Buffer {
  if (typeof value === "string") return Buffer.from(value);
  const bytes = value instanceof Extension ? value.data : ofKinds<Uint8Array>(value, STRING);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export const asText = (value: Value): string => (typeof value === "string" ? value : asBytes(value).toString());
export const asBoolean = (value: Value): boolean => ofKinds(value, BOOLEAN);
export const asArray = (value: Value): Value[] => ofKinds(value, ARRAY);
export const asObject = (value: Value): ValueMap => ofKinds(value, OBJECT);

export function asNumber(value: Value): number {
  if (typeof value === "number") return value;
  return value instanceof WholeFloat ? value.value : Number(ofKinds<bigint>(value, NUMBER));
}

export function checkedFloat(value: number): Value {
  if (Number.isNaN(value)) throw new BadInput("operation would produce NaN");
  return float(value);
}

/** In VRL an object is always in the order of its keys. Here it is sorted only where a program could tell. */
export function sortedEntries<Item>(map: Iterable<[string, Item]>): [string, Item][] {
  return [...map].sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
}

/** The same type and content: `1` is not `1.0`. */
export function identical(a: Value, b: Value | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || kindOf(a) !== kindOf(b)) return false;
  if (Array.isArray(a)) return a.length === asArray(b).length && a.every((item, i) => identical(item, asArray(b)[i]));
  if (a instanceof Map) {
    return a.size === asObject(b).size && [...a].every(([key, item]) => identical(item, asObject(b).get(key)));
  }
  return kindOf(a) === STRING ? asBytes(a).equals(asBytes(b)) : display(a) === display(b);
}

/** As Rust writes a float: no exponent, and no point if it is whole. */
function decimalText(value: number): string {
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  const [, sign, first, rest = "", exponent] = /^(-?)(\d)(?:\.(\d+))?e(.+)$/.exec(String(value)) ?? [];
  if (exponent === undefined) return String(value);
  const power = Number(exponent);
  return power > 0 ? `${sign}${first}${rest.padEnd(power, "0")}` : `${sign}0.${"0".repeat(-power - 1)}${first}${rest}`;
}

/** Anything but an array or an object, as text. */
export function scalarText(value: Value): string {
  const kind = kindOf(value);
  return kind === STRING ? asText(value) : kind === FLOAT ? decimalText(asNumber(value)) : String(value);
}

/** As a program would write the value. */
export function display(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(display).join(", ")}]`;
  if (value instanceof Map) {
    const pairs = sortedEntries(value).map(([key, item]) => `${JSON.stringify(key)}: ${display(item)}`);
    return `{ ${pairs.join(", ")} }`;
  }
  if (value instanceof Timestamp) return `t'${value}'`;
  if (value instanceof Pattern) return `r'${value}'`;
  return kindOf(value) === STRING ? JSON.stringify(asText(value)) : scalarText(value);
}

/** What a record can hold: timestamps and regexes become text. A value that has none is returned as it is. */
export function toRecordValue(value: Value, depth = 0): RecordValue {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Timestamp || value instanceof Pattern) return String(value);
  if (!Array.isArray(value) && !(value instanceof Map)) return value;
  if (depth >= MAX_DEPTH) throw tooDeep();
  let result = value;
  value.forEach((item, key) => {
    const converted = toRecordValue(item, depth + 1);
    if (converted === item) return;
    if (result === value) result = Array.isArray(value) ? [...value] : new Map(value);
    if (Array.isArray(result)) result[key as number] = converted;
    else result.set(key as string, converted);
  });
  return result as RecordValue;
}

/** An object from fields that are named in the code. Those that are undefined are left out. */
export function objectOf(fields: Readonly<Record<string, Value | undefined>>): ValueMap {
  const map: ValueMap = new Map();
  for (const key in fields) if (fields[key] !== undefined) map.set(key, fields[key]);
  return map;
}

/** Sets a key. If it is there already, its values make an array, which grows in place: `map` must be a new one. */
export function addMember(map: ValueMap, key: string, value: Value): void {
  const earlier = map.get(key);
  if (Array.isArray(earlier)) earlier.push(value);
  else map.set(key, earlier === undefined ? value : [earlier, value]);
}
