// Testing, asserting and converting types.
import { BadInput } from "../../../event/bad-input.ts";
import { float, integer } from "../../../event/value.ts";
import { arg, define, type Functions } from "../signature.ts";
import { Timestamp } from "../timestamp.ts";
import {
  ANY,
  ARRAY,
  asNumber,
  asText,
  BOOLEAN,
  COLLECTION,
  FLOAT,
  INTEGER,
  type Integer,
  type Kinds,
  kindOf,
  NULL,
  NUMBER,
  nameKinds,
  OBJECT,
  objectOf,
  ofKinds,
  REGEX,
  STRING,
  scalarText,
  TIMESTAMP,
  typeName,
  type Value,
} from "../value.ts";

const LARGEST = 2n ** 63n - 1n;

/** As Rust reads an `i64`: a sign, digits, and nothing else. */
export function readInteger(text: string, base = 10): Integer {
  if (base === 10 && /^[+-]?\d{1,15}$/.test(text)) return Number(text) + 0;
  const invalid = (why: string) => new BadInput(`Invalid integer ${JSON.stringify(text)}: ${why}`);
  if (text === "") throw invalid("cannot parse integer from empty string");
  const negative = text.startsWith("-");
  let whole = 0n;
  for (const character of text.replace(/^[+-](?=.)/, "")) {
    const digit = Number.parseInt(character, base);
    if (Number.isNaN(digit)) throw invalid("invalid digit found in string");
    whole = whole * BigInt(base) + BigInt(digit);
    if (whole > LARGEST + BigInt(negative)) throw invalid("number too large to fit in target type");
  }
  return integer(negative ? -whole : whole);
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** An integer if it is written as one and fits, else a float. Undefined for other text. */
export function readNumber(text: string): Value | undefined {
  if (!DECIMAL.test(text)) return undefined;
  return /[.e]/i.test(text) || Math.abs(Number(text)) >= 2 ** 63 ? readFloat(text) : readInteger(text);
}

export function readFloat(text: string): Value {
  if (DECIMAL.test(text)) return float(Number(text));
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  throw new BadInput(`Invalid floating point number ${JSON.stringify(text)}: invalid float literal`);
}

export function readBoolean(text: string): boolean {
  if (/^(?:true|t|yes|y)$/i.test(text)) return true;
  if (/^(?:false|f|no|n)$/i.test(text)) return false;
  if (/^[+-]?\d+$/.test(text)) return Number(text) !== 0;
  throw new BadInput(`Invalid boolean value ${JSON.stringify(text)}`);
}

export function isNullish(value: Value): boolean {
  return value === null || (typeof value === "string" && (value === "-" || value.trim() === ""));
}

/** Towards zero, and no further than 64 bits reach. */
export function truncated(value: number): Integer {
  if (Math.abs(value) < 2 ** 53) return Math.trunc(value) + 0;
  return value >= 2 ** 63 ? LARGEST : value <= -(2 ** 63) ? -LARGEST - 1n : BigInt(value);
}

function toInteger(value: Value): Value {
  const kind = kindOf(value);
  if (kind === INTEGER) return value;
  if (kind === STRING) return readInteger(asText(value));
  if (kind === FLOAT) return truncated(asNumber(value));
  return value instanceof Timestamp ? value.seconds : Number(value);
}

function toFloat(value: Value): Value {
  const kind = kindOf(value);
  if (kind === STRING) return readFloat(asText(value));
  if (value instanceof Timestamp)
    return float(Number(BigInt(value.seconds) * 10n ** 9n + BigInt(value.nanoseconds)) / 1e9);
  return float(kind & NUMBER ? asNumber(value) : Number(value));
}

function toBoolean(value: Value): boolean {
  const kind = kindOf(value);
  return kind === STRING ? readBoolean(asText(value)) : kind & NUMBER ? asNumber(value) !== 0 : value === true;
}

function coercion(kind: Kinds, convert: (value: Value) => Value, refused: Kinds = 0) {
  return define([arg.any()], kind, (value) => {
    if (kindOf(value) & (COLLECTION | REGEX | refused))
      throw new BadInput(`unable to coerce ${typeName(value)} into ${nameKinds(kind)}`);
    return convert(value);
  });
}

function tagTypes(value: Value): Value {
  if (Array.isArray(value)) return value.map(tagTypes);
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [key, tagTypes(item)]));
  return value === null ? null : objectOf({ [typeName(value)]: value });
}

const assertion = (kind: Kinds) => define([arg.any()], kind, (value) => ofKinds(value, kind));
const test = (kind: Kinds) => define([arg.any()], BOOLEAN, (value) => kindOf(value) === kind);

export default {
  array: assertion(ARRAY),
  bool: assertion(BOOLEAN),
  float: assertion(FLOAT),
  int: assertion(INTEGER),
  object: assertion(OBJECT),
  string: assertion(STRING),
  timestamp: assertion(TIMESTAMP),

  is_array: test(ARRAY),
  is_boolean: test(BOOLEAN),
  is_float: test(FLOAT),
  is_integer: test(INTEGER),
  is_null: test(NULL),
  is_object: test(OBJECT),
  is_regex: test(REGEX),
  is_string: test(STRING),
  is_timestamp: test(TIMESTAMP),
  is_nullish: define([arg.any()], BOOLEAN, isNullish),
  tag_types_externally: define([arg.any()], ANY, tagTypes),

  to_bool: coercion(BOOLEAN, toBoolean, TIMESTAMP),
  to_float: coercion(FLOAT, toFloat),
  to_int: coercion(INTEGER, toInteger),
  to_string: coercion(STRING, (value) => (kindOf(value) === STRING ? value : scalarText(value ?? ""))),
} satisfies Functions;
