// Ruby's ==, <=> and ===.
import { Regex } from "../regex/regex.ts";
import { includesAddress } from "./address.ts";
import { search } from "./matching.ts";
import {
  Address,
  asNumber,
  classOf,
  isA,
  isNumeric,
  Range,
  Rational,
  type Ruby,
  RubyClass,
  RubyError,
  Sym,
  Time,
} from "./values.ts";

export function equal(one: Ruby, other: Ruby): boolean {
  if (one === other) return true;
  if (typeof one === "string" || one === null || other === null) return false;
  if (typeof one === "number" && typeof other === "number") return false;
  if (Array.isArray(one))
    return (
      Array.isArray(other) && one.length === other.length && one.every((item, at) => equal(item, other[at] ?? null))
    );
  if (one instanceof Map && other instanceof Map)
    return (
      one.size === other.size && [...one].every(([key, item]) => other.has(key) && equal(item, other.get(key) ?? null))
    );
  if (one instanceof RubyClass) return other instanceof RubyClass && one.name === other.name;
  return order(one, other) === 0;
}

const sign = <Type>(one: Type, other: Type) => (one < other ? -1 : one > other ? 1 : 0);

/** Undefined for values that have no order between them. */
export function order(one: Ruby, other: Ruby): number | undefined {
  if (isNumeric(one) && isNumeric(other)) {
    const [left = 0, right = 0] = [one, other].map((value) => (typeof value === "bigint" ? value : asNumber(value)));
    return Number.isNaN(left) || Number.isNaN(right) ? undefined : sign(left, right);
  }
  if ([one, other].every((value) => value instanceof Rational || isNumeric(value)))
    return sign(asNumber(one), asNumber(other));
  if (typeof one === "string" && typeof other === "string") return sign(one, other);
  if (one instanceof Sym && other instanceof Sym) return sign(one.name, other.name);
  if (one instanceof Address && other instanceof Address && one.width === other.width)
    return sign(one.bits, other.bits);
  if (one instanceof Time && other instanceof Time)
    return sign(one.seconds, other.seconds) || sign(one.nanoseconds, other.nanoseconds);
  if (!Array.isArray(one) || !Array.isArray(other)) return one === other ? 0 : undefined;
  for (let at = 0; at < one.length && at < other.length; at++) {
    const result = order(one[at] ?? null, other[at] ?? null);
    if (result !== 0) return result;
  }
  return sign(one.length, other.length);
}

export function compare(one: Ruby, other: Ruby): number {
  if (typeof one === "number" && typeof other === "number") return one - other;
  const result = order(one, other);
  if (result !== undefined) return result;
  throw new RubyError("ArgumentError", `comparison of ${classOf(one)} with ${classOf(other)} failed`);
}

export function covers({ first, last, exclusive }: Range, value: Ruby): boolean {
  const fromFirst = first === null ? 0 : order(value, first);
  const toLast = last === null ? 1 : order(last, value);
  return fromFirst !== undefined && toLast !== undefined && fromFirst >= 0 && toLast >= (exclusive ? 1 : 0);
}

/** `pattern === value`, which is what `when` asks. */
export function fits(pattern: Ruby, value: Ruby): boolean {
  if (pattern instanceof Regex) return typeof value === "string" && search(pattern, value) !== null;
  if (pattern instanceof Range) return covers(pattern, value);
  if (pattern instanceof RubyClass) return isA(value, pattern);
  return pattern instanceof Address ? includesAddress(pattern, value) : equal(pattern, value);
}
