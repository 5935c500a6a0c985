// Durations and sizes, written with their units.
import { BadInput } from "../../../event/bad-input.ts";
import { float } from "../../../event/value.ts";
import { arg, choose, define, type Functions } from "../signature.ts";
import { FLOAT } from "../value.ts";

const NANOSECONDS = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  ms: 1e6,
  cs: 1e7,
  ds: 1e8,
  s: 1e9,
  m: 6e10,
  h: 36e11,
  d: 864e11,
  w: 6048e11,
};
const PREFIXES = "kmgtpe";

/** Through the number's digits, so that 1.005 s is 1005 ms and not 1004.9999999999999. */
function scaled(decimal: string, factor: number, divisor = 1): number {
  const [whole = "", fraction = ""] = decimal.split(".");
  return (Number(whole + fraction) * factor) / (10 ** fraction.length * divisor);
}

function parseDuration(text: string, unit: number) {
  let total = 0;
  let end = 0;
  for (const match of text.matchAll(/(?<![\d.])(\d+(?:\.\d+)?|\.\d+)\s?([µa-z]{1,2})/gi)) {
    total += scaled(match[1] as string, choose("a duration's unit", NANOSECONDS, match[2] as string), unit);
    end = match.index + match[0].length;
  }
  if (end < text.length) throw new BadInput(`unable to parse duration: '${text.slice(end)}'`);
  return float(total);
}

/** With an `i`, as in KiB, a unit is binary whatever the base. */
function bytesIn(unit: string, kilo: number): number {
  const match = /^(?:([kmgtpe])(i)?)?b?$/i.exec(unit);
  if (!match) throw new BadInput(`unknown unit format: '${unit}'`);
  return (match[2] ? 1024 : kilo) ** (match[1] ? PREFIXES.indexOf(match[1].toLowerCase()) + 1 : 0);
}

export default {
  parse_duration: define([arg.text(), arg.choice("unit", NANOSECONDS)], FLOAT, parseDuration),

  parse_bytes: define(
    [arg.text(), arg.text("unit"), arg.choice("base", { 2: 1024, 10: 1000 }).default("2")],
    FLOAT,
    (text, unit, kilo) => {
      const [, count, exponent = 0, written = ""] =
        /^(\d+(?:\.\d+)?)(?:e([+-]?\d+))? *([a-z]*)$/i.exec(text.replaceAll("_", "").trim()) ?? [];
      if (count === undefined) throw new BadInput(`unable to parse bytes: '${text}'`);
      return float(Math.round(scaled(count, bytesIn(written, kilo) * 10 ** Number(exponent))) / bytesIn(unit, kilo));
    },
  ),
} satisfies Functions;
