// `Rational`, which people use to take a time apart without losing its nanoseconds.
import { float } from "../../../event/value.ts";
import { divide, exact } from "../numbers.ts";
import { shifted } from "../time.ts";
import { asNumber, isInteger, type Numeric, Rational, type Ruby, RubyError, Time } from "../values.ts";
import type { Methods } from "./table.ts";

const BILLION = 1_000_000_000n;

function ratio(top: bigint, bottom: bigint): Rational {
  if (bottom === 0n) throw new RubyError("ZeroDivisionError", "divided by 0");
  let [divisor, rest] = [BigInt(exact(top)), BigInt(exact(bottom))];
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest];
  if (divisor < 0n !== bottom < 0n) divisor = -divisor;
  return new Rational(top / divisor, bottom / divisor);
}

/** Ruby's `to_r`. */
export function toRational(value: Ruby): Rational {
  if (value instanceof Rational) return value;
  if (value === null || isInteger(value)) return new Rational(BigInt(value ?? 0), 1n);
  if (value instanceof Time) return ratio(BigInt(value.seconds) * BILLION + BigInt(value.nanoseconds), BILLION);
  if (typeof value === "string") {
    const [, whole = "0", fraction = ""] = /^\s*([+-]?\d{1,400})(?:\.(\d{1,400}))?/.exec(value) ?? [];
    return ratio(BigInt(whole + fraction), 10n ** BigInt(fraction.length));
  }
  let [top, bottom] = [asNumber(value), 1n];
  if (!Number.isFinite(top)) throw new RubyError("ArgumentError", `${top} is not a fraction`);
  while (!Number.isInteger(top)) [top, bottom] = [top * 2, bottom * 2n];
  return ratio(BigInt(top), bottom);
}

/** With a float, the result is a float. */
const operator =
  (onRationals: (left: Rational, right: Rational) => Rational, onFloats: (left: number, right: number) => number) =>
  (left: Ruby, right: Ruby) =>
    [left, right].every((value) => isInteger(value) || value instanceof Rational)
      ? onRationals(toRational(left), toRational(right))
      : float(onFloats(asNumber(left), asNumber(right)));

export const rationalOperators = {
  "+": operator(
    (a, b) => ratio(a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom),
    (a, b) => a + b,
  ),
  "-": operator(
    (a, b) => ratio(a.top * b.bottom - b.top * a.bottom, a.bottom * b.bottom),
    (a, b) => a - b,
  ),
  "*": operator(
    (a, b) => ratio(a.top * b.top, a.bottom * b.bottom),
    (a, b) => a * b,
  ),
  "/": operator(
    (a, b) => ratio(a.top * b.bottom, a.bottom * b.top),
    (a, b) => a / b,
  ),
};

const floor = ({ top, bottom }: Rational): Numeric => divide(top, bottom);

/** `time`, later by an exact number of seconds. */
export function shiftedExactly(time: Time, seconds: Rational): Time {
  const whole = asNumber(floor(seconds));
  return shifted(time, whole, Number(((seconds.top - BigInt(whole) * seconds.bottom) * BILLION) / seconds.bottom));
}

export const rationalMethods: Methods<Rational> = {
  ...Object.fromEntries(Object.entries(rationalOperators).map(([sign, method]) => [`${sign}(1)`, method])),
  "to_i truncate": ({ top, bottom }) => exact(top / bottom),
  floor,
  round: ({ top, bottom }) => exact((2n * top + (top < 0n ? -bottom : bottom)) / (2n * bottom)),
  to_f: (self) => float(asNumber(self)),
  numerator: ({ top }) => exact(top),
  denominator: ({ bottom }) => exact(bottom),
};
