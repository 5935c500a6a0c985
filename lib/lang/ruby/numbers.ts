// Arithmetic that keeps integers exact and apart from floats, and numbers from text.
import { float, integer } from "../../event/value.ts";
import { spend } from "./run-state.ts";
import { asNumber, classOf, isInteger, isNumeric, type Numeric, type Ruby, RubyError } from "./values.ts";

/** Arithmetic on longer integers cannot be interrupted in good time. */
const MOST_BITS = 65_536;
const LARGEST = 1n << BigInt(MOST_BITS);
const tooLarge = () => new RubyError("ArgumentError", `an integer cannot have more than ${MOST_BITS} bits`);

export function exact(value: bigint): number | bigint {
  const result = integer(value);
  if (typeof result === "number") return result;
  if (result > LARGEST || result < -LARGEST) throw tooLarge();
  spend(MOST_BITS / 8);
  return result;
}

type Operation<Type> = (left: Type, right: Type) => Type;

/** Integers are worked on as doubles for as long as the result is exact. */
function operator(onFloats: Operation<number>, onBig: Operation<bigint>, onSmall = onFloats) {
  return (left: Numeric, right: Ruby): Numeric => {
    if (!isNumeric(right)) throw new RubyError("TypeError", `${classOf(right)} can't be coerced into ${classOf(left)}`);
    if (!isInteger(left) || !isInteger(right)) return float(onFloats(asNumber(left), asNumber(right)));
    const small = typeof left === "number" && typeof right === "number" ? onSmall(left, right) : Number.NaN;
    // Adding 0 turns -0 into 0.
    return Number.isSafeInteger(small) ? small + 0 : exact(onBig(BigInt(left), BigInt(right)));
  };
}

function bigModulo(left: bigint, right: bigint): bigint {
  if (right === 0n) throw new RubyError("ZeroDivisionError", "divided by 0");
  return ((left % right) + right) % right;
}

function smallModulo(left: number, right: number): number {
  const rest = left % right;
  return rest !== 0 && rest < 0 !== right < 0 ? rest + right : rest;
}

export const add = operator(
  (left, right) => left + right,
  (left, right) => left + right,
);
export const subtract = operator(
  (left, right) => left - right,
  (left, right) => left - right,
);
export const multiply = operator(
  (left, right) => left * right,
  (left, right) => left * right,
);
export const divide = operator(
  (left, right) => left / right,
  (left, right) => (left - bigModulo(left, right)) / right,
  (left, right) => Math.floor(left / right),
);
export const modulo = operator(smallModulo, bigModulo);
export const power = operator(
  (left, right) => left ** right,
  (left, right) => {
    if (right < 0n) throw new RubyError("ArgumentError", "a negative power of an integer is a Rational: use a float");
    if (Math.log2(Math.abs(Number(left))) * Number(right) > MOST_BITS) throw tooLarge();
    return left ** right;
  },
  () => Number.NaN,
);

/** `value` must be whole. */
export function wholeNumber(value: number): number | bigint {
  if (!Number.isFinite(value)) throw new RubyError("ArgumentError", `${value} is not an integer`);
  return Number.isSafeInteger(value) ? value + 0 : BigInt(value);
}

export const roundHalfAway = (value: number): number => Math.sign(value) * Math.round(Math.abs(value));

/** `round`, `floor` and their like. Only a float that keeps some digits stays a float. */
export function rounded(value: Numeric, digits: number, round: (value: number) => number): Numeric {
  if (isInteger(value) && digits >= 0) return value;
  const number = asNumber(value);
  if (digits <= 0) return multiply(wholeNumber(round(number / 10 ** -digits)), power(10, -digits));
  // Through decimal text, so that 0.29 does not become 28.999999999999996 on the way.
  const [mantissa, exponent] = number.toExponential().split("e");
  const scaled = Number(`${mantissa}e${Number(exponent) + digits}`);
  return Math.abs(scaled) < 2 ** 53 ? float(Number(`${round(scaled)}e-${digits}`)) : value;
}

const PREFIXES: Readonly<Record<number, string>> = { 2: "0b", 8: "0o", 16: "0x" };
const DECIMAL = /^[\t-\r ]*[+-]?(?:\d+(?:_\d+)*(?:\.\d+(?:_\d+)*|\.(?=e))?|\.\d+)(?:e[+-]?\d+)?/i;

/** The integer that the text starts with, and the text after it. Undefined if there is none. */
export function leadingInteger(text: string, base: number): [number | bigint, string] | undefined {
  if (base === 10 && /^\d{1,15}$/.test(text)) return [Number(text), ""];
  if (!(base >= 2 && base <= 36)) throw new RubyError("ArgumentError", `invalid radix ${base}`);
  const digit = base <= 10 ? `[0-${base - 1}]` : `[0-9a-${(base - 1).toString(36)}]`;
  const found = new RegExp(`^[\\t-\\r ]*([+-]?)(?:${PREFIXES[base] ?? ""})?(${digit}+(?:_${digit}+)*)`, "i").exec(text);
  if (!found) return undefined;
  const digits = (found[2] as string).replaceAll("_", "");
  if (digits.length * Math.log2(base) > MOST_BITS) throw tooLarge();
  const size = [...digits].reduce((sum, next) => sum * BigInt(base) + BigInt(Number.parseInt(next, base)), 0n);
  return [exact(found[1] === "-" ? -size : size), text.slice(found[0].length)];
}

/** The same for a float. */
export function leadingFloat(text: string): [Numeric, string] | undefined {
  const found = DECIMAL.exec(text)?.[0];
  return found === undefined ? undefined : [float(Number(found.replaceAll("_", ""))), text.slice(found.length)];
}

/** For `Integer()` and `Float()`, which allow nothing after the number. */
function whole(found: [Numeric, string] | undefined, name: string, text: string): Numeric {
  if (found && !found[1].trim()) return found[0];
  throw new RubyError("ArgumentError", `invalid value for ${name}(): ${JSON.stringify(text.slice(0, 60))}`);
}

export function strictInteger(value: Ruby, base?: number): Numeric {
  if (typeof value !== "string") return isInteger(value) ? value : wholeNumber(Math.trunc(asNumber(value)));
  const prefix = /^\s*[+-]?0([xbo\d])/i.exec(value)?.[1]?.toLowerCase();
  const implied = prefix === undefined ? 10 : prefix === "x" ? 16 : prefix === "b" ? 2 : 8;
  return whole(leadingInteger(value, base ?? implied), "Integer", value);
}

export function strictFloat(value: Ruby): Numeric {
  return typeof value === "string" ? whole(leadingFloat(value), "Float", value) : float(asNumber(value));
}
