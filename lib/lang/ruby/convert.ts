// Ruby's values as text, and as parts of a record.
import { MAX_DEPTH, tooDeep } from "../../event/bad-input.ts";
import { toText } from "../../event/json-writer.ts";
import { Extension, type Packable, WholeFloat } from "../../event/value.ts";
import { inspect as inspectValue } from "../../format/inspect.ts";
import { Regex } from "../regex/regex.ts";
import { Zone } from "../time/zone.ts";
import { addressText } from "./address.ts";
import { ITEM_SIZE, spend } from "./run-state.ts";
import { formatTime } from "./time.ts";
import { Address, Match, Range, Rational, type Ruby, RubyClass, RubyError, Sym, Time, Uri } from "./values.ts";

/** Ruby's `to_s`. */
export function toS(value: Ruby): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value) || value instanceof Map) return inspect(value);
  if (value instanceof Sym || value instanceof RubyClass) return value.name;
  if (value instanceof Time) return formatTime(value, usualFormat(value));
  if (value instanceof Rational) return `${value.top}/${value.bottom}`;
  if (value instanceof Uri) return value.text;
  if (value instanceof Match) return value.found[0];
  if (value instanceof Address) return addressText(value);
  if (value instanceof RubyError) return value.message;
  if (value instanceof Range) return `${toS(value.first)}${value.exclusive ? "..." : ".."}${toS(value.last)}`;
  if (!(value instanceof Regex)) return toText(value);
  const flags = (on: boolean) => [..."mix"].filter((flag) => value.flags.includes(flag) === on).join("");
  return `(?${flags(true)}${flags(false) && "-"}${flags(false)}:${value.source})`;
}

function usualFormat({ className, zone }: Time): string {
  if (className === "Time") return zone === Zone.utc ? "%F %T UTC" : "%F %T %z";
  return className === "Date" ? "%F" : "%FT%T%:z";
}

const symbolText = ({ name }: Sym) => (/^[a-z_]\w*[?!]?$/i.test(name) ? name : inspectValue(name));

/** Ruby 3.4's `inspect`. */
export function inspect(value: Ruby, depth = 0): string {
  if (depth > MAX_DEPTH) throw tooDeep();
  spend(typeof value === "string" ? value.length : ITEM_SIZE);
  const inner = (item: Ruby) => inspect(item, depth + 1);
  if (value === null || typeof value === "string" || value instanceof Uint8Array) return inspectValue(value);
  if (value instanceof Sym) return `:${symbolText(value)}`;
  if (value instanceof Regex) return `/${value.source}/${value.flags}`;
  if (Array.isArray(value)) return `[${value.map(inner).join(", ")}]`;
  if (!(value instanceof Map)) return toS(value);
  const pair = ([key, item]: [Ruby, Ruby]) =>
    key instanceof Sym ? `${symbolText(key)}: ${inner(item)}` : `${inner(key)} => ${inner(item)}`;
  return `{${Array.from(value, pair).join(", ")}}`;
}

/** A copy that a record can hold. Keys, and values that JSON has no form for, become text. */
export function toPackable(value: Ruby, depth = 0): Packable {
  if (depth > 0) spend(typeof value === "string" ? value.length : ITEM_SIZE);
  if (typeof value !== "object" || value === null || value instanceof WholeFloat) return value;
  if (value instanceof Uint8Array || value instanceof Extension) return value;
  if (depth >= MAX_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return value.map((item) => toPackable(item, depth + 1));
  if (!(value instanceof Map)) return toS(value);
  const copy = new Map<string, Packable>();
  for (const [key, item] of value) copy.set(toS(key), toPackable(item, depth + 1));
  return copy;
}
