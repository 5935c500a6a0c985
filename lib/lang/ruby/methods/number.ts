import { float } from "../../../event/value.ts";
import { add, divide, exact, modulo, multiply, power, rounded, roundHalfAway, subtract } from "../numbers.ts";
import {
  asIndex,
  asNumber,
  isInteger,
  type Numeric,
  notConvertible,
  Range,
  Rational,
  type Ruby,
  RubyError,
} from "../values.ts";
import { itemsOf } from "./enumerable.ts";
import { rationalOperators } from "./rational.ts";
import type { BlockMethods, Methods } from "./table.ts";

function bitsOf(value: Ruby): bigint {
  if (isInteger(value)) return BigInt(value);
  throw notConvertible(value, "Integer");
}

const rounding =
  (round: (value: number) => number) =>
  (self: Numeric, digits: Ruby = 0) =>
    rounded(self, asIndex(digits), round);

const shift = (self: Numeric, left: number) =>
  left < 0 ? exact(bitsOf(self) >> BigInt(-left)) : multiply(self, power(2, left));

const quotient = (self: Numeric, other: Ruby) => rounded(divide(self, other), 0, Math.floor);

export const numberMethods: Methods<Numeric> = {
  "+(1)": (self, other) => (other instanceof Rational ? rationalOperators["+"] : add)(self, other),
  "-(1)": (self, other) => (other instanceof Rational ? rationalOperators["-"] : subtract)(self, other),
  "*(1)": (self, other) => (other instanceof Rational ? rationalOperators["*"] : multiply)(self, other),
  "/(1)": (self, other) => (other instanceof Rational ? rationalOperators["/"] : divide)(self, other),
  "% modulo(1)": modulo,
  "** pow(1)": power,
  "div(1)": quotient,
  "divmod(1)": (self, other) => [quotient(self, other), modulo(self, other)],
  "fdiv(1)": (self, other) => float(asNumber(self) / asNumber(other)),
  "&(1)": (self, other) => exact(bitsOf(self) & bitsOf(other)),
  "|(1)": (self, other) => exact(bitsOf(self) | bitsOf(other)),
  "^(1)": (self, other) => exact(bitsOf(self) ^ bitsOf(other)),
  "<<(1)": (self, count) => shift(self, asIndex(count)),
  ">>(1)": (self, count) => shift(self, -asIndex(count)),
  "-@": (self) => multiply(self, -1),
  "+@": (self) => self,
  abs: (self) => (asNumber(self) < 0 ? multiply(self, -1) : self),
  "succ next": (self) => add(self, 1),
  pred: (self) => subtract(self, 1),
  "to_i to_int": rounding(Math.trunc),
  "truncate(0-1)": rounding(Math.trunc),
  "round(0-1)": rounding(roundHalfAway),
  "floor(0-1)": rounding(Math.floor),
  "ceil(0-1)": rounding(Math.ceil),
  to_f: (self) => float(asNumber(self)),
  "to_s(1)"(self, base) {
    if (asIndex(base) >= 2 && asIndex(base) <= 36) return bitsOf(self).toString(asIndex(base));
    throw new RubyError("ArgumentError", `invalid radix ${asIndex(base)}`);
  },
  chr: (self) => String.fromCharCode(asIndex(self)),
  "zero?": (self) => asNumber(self) === 0,
  "positive?": (self) => asNumber(self) > 0,
  "negative?": (self) => asNumber(self) < 0,
  "even?": (self) => bitsOf(self) % 2n === 0n,
  "odd?": (self) => bitsOf(self) % 2n !== 0n,
  "integer?": isInteger,
  "nan?": (self) => Number.isNaN(self),
  "finite?": (self) => Number.isFinite(asNumber(self)),
  times: (self) => itemsOf(new Range(0, self, true)),
};

export const numberBlockMethods: BlockMethods<Numeric> = {
  times(self, block) {
    for (let index = 0; index < asIndex(self); index++) block(index);
    return self;
  },
};
