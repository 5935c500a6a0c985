// Arithmetic, and numbers as text.
import { BadInput } from "../../../event/bad-input.ts";
import { float } from "../../../event/value.ts";
import { difference, remainder } from "../operators.ts";
import { arg, define, type Functions, LIKE_ARGUMENT } from "../signature.ts";
import { asNumber, FLOAT, INTEGER, kindOf, NUMBER, OBJECT, objectOf, STRING, scalarText } from "../value.ts";
import { readFloat, readInteger } from "./types.ts";

const EARTH_RADIUS_KM = 6371.0088;
const MOST_DECIMALS = 1000;
const BASE_PREFIXES: Readonly<Record<string, number>> = { "0b": 2, "0o": 8, "0x": 16 };

const halfAwayFromZero = (value: number) => Math.sign(value) * Math.round(Math.abs(value));

function toPrecision(value: number, precision: number, round = halfAwayFromZero) {
  const scale = Number(`1e${precision}`);
  return float(round(value * scale) / scale || 0);
}

const rounding = (round: (value: number) => number) =>
  define([arg.number(), arg.count("precision").default(0)], LIKE_ARGUMENT, (value, precision) =>
    kindOf(value) === INTEGER ? value : toPrecision(asNumber(value), precision, round),
  );

export const countWithin = (name: string, least: number, most: number) =>
  arg.count(name).map((count) => {
    if (count < least || count > most) throw new BadInput(`${name} must be from ${least} to ${most}, not ${count}`);
    return count;
  });

const base = countWithin("base", 2, 36);
const radians = (name: string) => arg.float(name).map((degrees) => (degrees * Math.PI) / 180);

export default {
  abs: define([arg.number()], LIKE_ARGUMENT, (value) => (asNumber(value) < 0 ? difference(0, value) : value)),
  ceil: rounding(Math.ceil),
  floor: rounding(Math.floor),
  round: rounding(halfAwayFromZero),
  mod: define([arg.number(), arg.number("modulus")], NUMBER, remainder),

  format_int: define([arg.integer(), base.default(10)], STRING, (value, radix) => value.toString(radix)),

  format_number: define(
    [
      arg.number(),
      countWithin("scale", 0, MOST_DECIMALS).optional(),
      arg.text("decimal_separator").default("."),
      arg.text("grouping_separator").default(""),
    ],
    STRING,
    (value, scale, point, grouping) => {
      const [whole = "", fraction = ""] = scalarText(value).split(".");
      const decimals = scale === undefined ? fraction : fraction.slice(0, scale).padEnd(scale, "0");
      return whole.replace(/\B(?=(?:\d{3})+$)/g, () => grouping) + (decimals && point + decimals);
    },
  ),

  parse_int: define([arg.text(), base.optional()], INTEGER, (text, radix) => {
    if (radix) return readInteger(text, radix);
    const prefixed = BASE_PREFIXES[text.slice(0, 2)];
    return prefixed ? readInteger(text.slice(2), prefixed) : readInteger(text, text.startsWith("0") ? 8 : 10);
  }),

  parse_float: define([arg.text()], FLOAT, readFloat),

  haversine: define(
    [
      radians("latitude1"),
      radians("longitude1"),
      radians("latitude2"),
      radians("longitude2"),
      arg.choice("measurement_unit", { kilometers: 1, miles: 0.6213712 }).default("kilometers"),
    ],
    OBJECT,
    (from, fromLongitude, to, toLongitude, perKilometer) => {
      const { sin, cos } = Math;
      const across = toLongitude - fromLongitude;
      const angle = 2 * Math.asin(Math.sqrt(sin((to - from) / 2) ** 2 + cos(from) * cos(to) * sin(across / 2) ** 2));
      const heading = Math.atan2(sin(across) * cos(to), cos(from) * sin(to) - sin(from) * cos(to) * cos(across));
      return objectOf({
        bearing: toPrecision(((heading * 180) / Math.PI + 360) % 360, 3),
        distance: toPrecision(angle * EARTH_RADIUS_KM * perKilometer, 7),
      });
    },
  ),
} satisfies Functions;
