// Ruby's values: those of a record as they are, and a class for each of the others.
import { BadInput } from "../../event/bad-input.ts";
import type { EventTime } from "../../event/time.ts";
import { type Extension, WholeFloat } from "../../event/value.ts";
import { Regex } from "../regex/regex.ts";
import type { Zone } from "../time/zone.ts";

export type Numeric = number | bigint | WholeFloat;
export type Hash = Map<Ruby, Ruby>;
export type Ruby =
  | null
  | boolean
  | string
  | Numeric
  | Uint8Array
  | Extension
  | Ruby[]
  | Hash
  | Sym
  | Range
  | Regex
  | Match
  | Time
  | Address
  | Rational
  | Uri
  | RubyClass
  | RubyError;

/** A block. One that names several parameters takes a lone array apart. */
export type Block = (first: Ruby, second?: Ruby, third?: Ruby) => Ruby;

/** A symbol. There is one object for each name, so that it can be a key. */
export class Sym {
  private static readonly literals = new Map<string, Sym>();
  /** Those made from events' text, which last for one event. */
  static readonly passing = new Map<string, Sym>();

  private constructor(readonly name: string) {}

  static literal(name: string): Sym {
    return Sym.of(name, Sym.literals);
  }

  static of(name: string, table = Sym.passing): Sym {
    const symbol = Sym.literals.get(name) ?? table.get(name) ?? new Sym(name);
    table.set(name, symbol);
    return symbol;
  }
}

export class Range {
  constructor(
    readonly first: Ruby,
    readonly last: Ruby,
    readonly exclusive: boolean,
  ) {}
}

/** `Hash.new(usual)`. */
export class HashWithDefault extends Map<Ruby, Ruby> {
  constructor(readonly usual: Ruby) {
    super();
  }
}

export class Match {
  constructor(
    readonly regex: Regex,
    readonly found: RegExpExecArray,
  ) {}
}

export class Time implements EventTime {
  constructor(
    readonly seconds: number,
    readonly nanoseconds: number,
    /** `utc` and `localtime` change it in place. */
    public zone: Zone,
    readonly className: "Time" | "DateTime" | "Date" = "Time",
  ) {}
}

/** An `IPAddr`: an address of 32 or 128 bits, of which the first `prefix` count. */
export class Address {
  constructor(
    readonly bits: bigint,
    readonly width: number,
    readonly prefix: number,
  ) {}
}

/** In its lowest terms, with a positive `bottom`. */
export class Rational {
  constructor(
    readonly top: bigint,
    readonly bottom: bigint,
  ) {}
}

/** A URI, and its parts as they are written. */
export class Uri {
  constructor(
    readonly text: string,
    readonly parts: Readonly<Record<string, string | undefined>>,
  ) {}
}

export class RubyClass {
  constructor(readonly name: string) {}
}

/** What `rescue` catches. */
export class RubyError extends BadInput {
  constructor(
    readonly className: string,
    message: string,
  ) {
    super(message);
  }
}

export const truthy = (value: Ruby | undefined): boolean => value !== null && value !== false && value !== undefined;

export const isInteger = (value: Ruby): value is number | bigint =>
  Number.isSafeInteger(value) || typeof value === "bigint";

export const isNumeric = (value: Ruby): value is Numeric =>
  typeof value === "number" || typeof value === "bigint" || value instanceof WholeFloat;

export function classOf(value: Ruby): string {
  if (value === null) return "NilClass";
  if (typeof value === "boolean") return value ? "TrueClass" : "FalseClass";
  if (typeof value === "string" || value instanceof Uint8Array) return "String";
  if (isNumeric(value)) return isInteger(value) ? "Integer" : "Float";
  if (Array.isArray(value)) return "Array";
  if (value instanceof Map) return "Hash";
  if (value instanceof Time || value instanceof RubyError) return value.className;
  if (value instanceof Sym) return "Symbol";
  if (value instanceof Range) return "Range";
  if (value instanceof Regex) return "Regexp";
  if (value instanceof Match) return "MatchData";
  if (value instanceof Address) return "IPAddr";
  if (value instanceof Rational) return "Rational";
  if (value instanceof Uri) return "URI";
  return value instanceof RubyClass ? "Class" : "Object";
}

/** Each class that code can name, and the one that it descends from. */
export const PARENTS = new Map(
  Object.entries({
    Object: "NilClass TrueClass FalseClass String Symbol Numeric Array Hash Range Regexp Time Date IPAddr Exception",
    Numeric: "Integer Float Rational",
    Date: "DateTime",
    Exception: "StandardError",
    StandardError:
      "ArgumentError TypeError NameError IndexError RuntimeError ZeroDivisionError JSON::ParserError URI::InvalidURIError",
    NameError: "NoMethodError",
    IndexError: "KeyError",
    ArgumentError: "IPAddr::InvalidAddressError",
  }).flatMap(([parent, names]) => names.split(" ").map((name) => [name, parent] as const)),
);

export function isA(value: Ruby, { name }: RubyClass): boolean {
  for (let own: string | undefined = classOf(value); own; own = PARENTS.get(own)) if (own === name) return true;
  return false;
}

export function notConvertible(value: Ruby, wanted: string): RubyError {
  return new RubyError(
    "TypeError",
    `no implicit conversion of ${value === null ? "nil" : classOf(value)} into ${wanted}`,
  );
}

// What a method does with an argument that must be of one type.

export function asString(value: Ruby): string {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  throw notConvertible(value, "String");
}

export function asNumber(value: Ruby): number {
  if (typeof value === "number") return value;
  if (value instanceof Rational) return Number(value.top) / Number(value.bottom);
  if (!isNumeric(value)) throw notConvertible(value, "Numeric");
  return value instanceof WholeFloat ? value.value : Number(value);
}

export const asIndex = (value: Ruby): number => Math.trunc(asNumber(value));

export function asCount(value: Ruby): number {
  if (!(asIndex(value) >= 0)) throw new RubyError("ArgumentError", "negative argument");
  return asIndex(value);
}

export function asArray(value: Ruby): Ruby[] {
  if (Array.isArray(value)) return value;
  throw notConvertible(value, "Array");
}

export function asHash(value: Ruby): Hash {
  if (value instanceof Map) return value;
  throw notConvertible(value, "Hash");
}
