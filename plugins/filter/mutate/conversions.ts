// `convert`, as in Logstash 8.14 and later, where text that is no number is an error and not 0.
import { BadInput, float, integer, quoted, toText, type Value, WholeFloat } from "../../../lib/index.ts";

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/;

/** Whole numbers come as a `bigint` if a `number` might lose digits. Commas only group digits. */
function numberIn(value: Value): number | bigint {
  if (typeof value === "number" || typeof value === "bigint") return value;
  if (typeof value === "boolean") return Number(value);
  if (value instanceof WholeFloat) return value.value;
  if (typeof value === "string") {
    const text = value.trim().replaceAll(",", "").toLowerCase();
    const [, sign, whole] = /^([+-]?)(0x[\da-f]{1,256}|\d{16,308}(?=$|\.\d*$))(?:\.\d*)?$/.exec(text) ?? [];
    if (whole) return sign === "-" ? -BigInt(whole) : BigInt(whole);
    if (DECIMAL.test(text)) return Number(text);
  }
  throw new BadInput(`${quoted(toText(value))} is not a number`);
}

function toInteger(value: Value): Value {
  const number = numberIn(value);
  if (typeof number === "number" && !Number.isFinite(number)) throw new BadInput(`${number} is not an integer`);
  return integer(typeof number === "bigint" ? number : BigInt(Math.trunc(number)));
}

const toFloat = (value: Value) => float(Number(numberIn(value)));

/** `1.234,5` becomes `1,234.5`. */
const fromEuropean = (value: Value) =>
  typeof value === "string" ? value.replace(/[.,]/g, (mark) => (mark === "." ? "," : ".")) : value;

function toBoolean(value: Value): Value {
  const text = toText(value);
  if (/^(?:true|t|yes|y|1|1\.0)$/i.test(text)) return true;
  return /^(?:false|f|no|n|0|0\.0|)$/i.test(text) ? false : value;
}

const CONVERSIONS = new Map<string, (value: Value) => Value>([
  ["string", (value) => (value instanceof Uint8Array ? value : toText(value))],
  ["integer", toInteger],
  ["float", toFloat],
  ["boolean", toBoolean],
  ["integer_eu", (value) => toInteger(fromEuropean(value))],
  ["float_eu", (value) => toFloat(fromEuropean(value))],
]);

/** Converts each item of an array, and leaves nulls and maps as they are. */
export function readConversion(type: string): (value: Value) => Value {
  const convert = CONVERSIONS.get(type);
  if (!convert) throw new BadInput(`${quoted(type)} is not one of ${[...CONVERSIONS.keys()].join(", ")}`);
  return (value) => {
    if (Array.isArray(value)) return value.map((item) => (item === null ? item : convert(item)));
    return value instanceof Map ? value : convert(value);
  };
}
