// The operators that always evaluate both sides. Integers wrap at 64 bits.
import { BadInput } from "../../event/bad-input.ts";
import { integer } from "../../event/value.ts";
import { Timestamp } from "./timestamp.ts";
import {
  asBytes,
  asNumber,
  BOOLEAN,
  checkedFloat,
  FLOAT,
  fromBytes,
  INTEGER,
  type Integer,
  identical,
  type Kinds,
  kindOf,
  NULL,
  NUMBER,
  OBJECT,
  ofKinds,
  STRING,
  TIMESTAMP,
  typeName,
  type Value,
} from "./value.ts";

type Operate = (left: Value, right: Value) => Value;

/** No operator or function makes a string larger than this out of small input. */
export const MOST_BYTES = 64 << 20;

const bothKinds = (left: Value, right: Value) => kindOf(left) | kindOf(right);
const areNumbers = (left: Value, right: Value) => (bothKinds(left, right) & ~NUMBER) === 0;

function arithmetic(
  small: (left: number, right: number) => number,
  large: (left: bigint, right: bigint) => bigint,
  refusal: (left: string, right: string) => string,
): Operate {
  return (left, right) => {
    if (!areNumbers(left, right)) throw new BadInput(refusal(typeName(left), typeName(right)));
    const result = small(asNumber(left), asNumber(right));
    if (bothKinds(left, right) !== INTEGER) return checkedFloat(result);
    // Adding 0 turns -0 into 0.
    if (typeof left === "number" && typeof right === "number" && Number.isSafeInteger(result)) return result + 0;
    return integer(BigInt.asIntN(64, large(BigInt(left as Integer), BigInt(right as Integer))));
  };
}

const sum = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
  (a, b) => `can't add type ${b} to ${a}`,
);
export const difference = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
  (a, b) => `can't subtract type ${b} from ${a}`,
);
const product = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
  (a, b) => `can't multiply type ${a} by ${b}`,
);
const leftOver = arithmetic(
  (a, b) => a % b,
  (a, b) => a % b,
  (a, b) => `can't calculate remainder of type ${a} and ${b}`,
);

function add(left: Value, right: Value): Value {
  if (typeof left === "string" && typeof right === "string") return left + right;
  const kinds = bothKinds(left, right);
  if (kinds === STRING) return fromBytes(Buffer.concat([asBytes(left), asBytes(right)]));
  return kinds === (STRING | NULL) ? (left ?? right) : sum(left, right);
}

function multiply(left: Value, right: Value): Value {
  if (bothKinds(left, right) !== (STRING | INTEGER)) return product(left, right);
  const [text, times] = kindOf(left) === STRING ? [asBytes(left), right] : [asBytes(right), left];
  const size = text.length * Math.max(0, asNumber(times));
  if (size > MOST_BYTES) throw new BadInput(`the repeated string would be over ${MOST_BYTES} bytes`);
  return size === 0 ? "" : fromBytes(Buffer.alloc(size, text));
}

function checkDivisor(divisor: Value): void {
  if (kindOf(divisor) & NUMBER && asNumber(divisor) === 0) throw new BadInput("can't divide by zero");
}

function divide(left: Value, right: Value): Value {
  checkDivisor(right);
  if (!areNumbers(left, right)) throw new BadInput(`can't divide type ${typeName(left)} by ${typeName(right)}`);
  return checkedFloat(asNumber(left) / asNumber(right));
}

export function remainder(left: Value, right: Value): Value {
  checkDivisor(right);
  return leftOver(left, right);
}

function equal(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left === "string") return false;
  return bothKinds(left, right) === NUMBER ? asNumber(left) === asNumber(right) : identical(left, right);
}

const order = <Type>(a: Type, b: Type) => (a < b ? -1 : a > b ? 1 : 0);

/** Negative if `left` comes first. */
function compare(left: Value, operator: string, right: Value): number {
  if (bothKinds(left, right) === INTEGER) return order(left, right);
  if (areNumbers(left, right)) return order(asNumber(left), asNumber(right));
  if (kindOf(left) === STRING) return asBytes(left).compare(asBytes(right));
  if (!(left instanceof Timestamp))
    throw new BadInput(`can't compare ${typeName(left)} ${operator} ${typeName(right)}`);
  const other = ofKinds<Timestamp>(right, TIMESTAMP);
  return left.seconds - other.seconds || left.nanoseconds - other.nanoseconds;
}

export function merge(left: Value, right: Value): Value {
  if (left instanceof Map && right instanceof Map) return new Map([...left, ...right]);
  throw new BadInput(`can't merge type ${typeName(right)} into ${typeName(left)}`);
}

export const OPERATIONS: Readonly<Record<string, Operate>> = {
  "+": add,
  "-": difference,
  "*": multiply,
  "/": divide,
  "|": merge,
  "==": equal,
  "!=": (left, right) => !equal(left, right),
  "<": (left, right) => compare(left, "<", right) < 0,
  "<=": (left, right) => compare(left, "<=", right) <= 0,
  ">": (left, right) => compare(left, ">", right) > 0,
  ">=": (left, right) => compare(left, ">=", right) >= 0,
};

/** What an operation can give, if it succeeds. */
export function resultKinds(operator: string, left: Kinds, right: Kinds): Kinds {
  if (operator === "/") return FLOAT;
  if (operator === "|") return OBJECT;
  if (!"+-*".includes(operator)) return BOOLEAN;
  if (operator !== "-" && (left === STRING || right === STRING)) return STRING;
  if (left === FLOAT || right === FLOAT) return FLOAT;
  if (left === INTEGER && right === INTEGER) return INTEGER;
  return operator === "-" ? NUMBER : NUMBER | STRING;
}
