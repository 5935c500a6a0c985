// Ruby's Time.strptime.
import { BadInput } from "../../event/bad-input.ts";
import type { Bytes } from "../../event/bytes.ts";
import type { EventTime } from "../../event/time.ts";
import * as part from "./parts.ts";
import { scanner } from "./scanner.ts";
import { MONTHS, SHORTHANDS, WEEKDAYS } from "./strftime.ts";
import type { Zone } from "./zone.ts";

/** Reads a time in one spelling. Undefined if the bytes are not in that spelling, or name no real moment. */
export type TimeSpelling = (source: Bytes, start: number, end: number) => EventTime | undefined;

type NumberDirective = readonly [field: number, width: number, least: number, most: number];

const NUMBERS: Readonly<Record<string, NumberDirective>> = {
  C: [part.CENTURY, 2, 0, 99],
  d: [part.DAY, 2, 1, 31],
  e: [part.DAY, 2, 1, 31],
  G: [part.YEAR, 4, 0, 9999],
  g: [part.SHORT_YEAR, 2, 0, 99],
  H: [part.HOUR, 2, 0, 24],
  I: [part.HOUR, 2, 1, 12],
  j: [part.DAY_OF_YEAR, 3, 1, 366],
  k: [part.HOUR, 2, 0, 24],
  l: [part.HOUR, 2, 1, 12],
  M: [part.MINUTE, 2, 0, 59],
  m: [part.MONTH, 2, 1, 12],
  S: [part.SECOND, 2, 0, 60],
  U: [part.SUNDAY_WEEK, 2, 0, 53],
  u: [part.WEEKDAY, 1, 1, 7],
  V: [part.ISO_WEEK, 2, 1, 53],
  W: [part.MONDAY_WEEK, 2, 0, 53],
  w: [part.WEEKDAY, 1, 0, 6],
  Y: [part.YEAR, 4, 0, 9999],
  y: [part.SHORT_YEAR, 2, 0, 99],
};

export const MONTH_NAMES = MONTHS.map((name) => name.toLowerCase());
export const WEEKDAY_NAMES = WEEKDAYS.map((name) => name.toLowerCase());
const HALF_DAY_NAMES = ["am", "pm", "a.m.", "p.m."];

const TOKEN = /%iso8601|%[-0^#_]*\d*:*[EO]?.|./gsu;

/** Reads one directive's or one character's share of the text, and says whether it was there. */
type Step = () => boolean;

function numberStep([field, width, least, most]: NumberDirective): Step {
  return () => {
    const value = scanner.digits(1, scanner.take(0x20) ? width - 1 : width);
    scanner.parts.set(field, value);
    return value >= least && value <= most;
  };
}

function nameStep(field: number, names: readonly string[], toValue: (index: number) => number): Step {
  return () => {
    const index = scanner.name(names);
    scanner.parts.set(field, toValue(index));
    return index >= 0;
  };
}

/** `%s` or `%Q`. A count too long to be seconds is in a smaller unit, as everywhere else. */
function epochStep(leastDigitsBelowSeconds: number): Step {
  return () => {
    const start = scanner.at;
    if (scanner.digits(1, 19) < 0) return false;
    const length = scanner.at - start;
    const below = Math.max(leastDigitsBelowSeconds, Math.ceil((length - 11) / 3) * 3);
    scanner.at = start;
    scanner.parts.set(part.EPOCH, scanner.digits(0, length - below));
    if (below > 0) scanner.parts.set(part.NANOSECOND, scanner.digits(0, below) * 10 ** (9 - below));
    return true;
  };
}

const spaces: Step = () => {
  scanner.skipSpaces();
  return true;
};

const literal = (text: string): Step[] => Array.from(Buffer.from(text), (byte) => () => scanner.take(byte));

function stepsOf(token: string, next: string, zone: Zone): Step | Step[] {
  if (token === "%iso8601") return () => scanner.iso8601(zone);
  if (/^(?:\s|%[nt])$/.test(token)) return spaces;
  if (token.length === 1 || token[0] !== "%") return literal(token);
  const letter = token.slice(-1);
  const number = NUMBERS[letter];
  if (number) return numberStep(number);
  if ("bBh".includes(letter)) return nameStep(part.MONTH, MONTH_NAMES, (index) => index + 1);
  if ("aA".includes(letter)) return nameStep(part.WEEKDAY, WEEKDAY_NAMES, (index) => index);
  if ("pP".includes(letter)) return nameStep(part.HALF_DAY, HALF_DAY_NAMES, (index) => index % 2);
  if ("zZ".includes(letter)) return () => scanner.zone(zone);
  if ("sQ".includes(letter)) return epochStep(letter === "Q" ? 3 : 0);
  if (letter === "%") return literal("%");
  if (!"LN".includes(letter)) throw new BadInput(`${token} is not a directive of a time format`);
  // A fraction takes every digit, unless a number follows it directly.
  const crowded = /^\d/.test(next) || (next[0] === "%" && next.slice(-1) in NUMBERS);
  const width = crowded ? Number(/\d+/.exec(token)?.[0] ?? (letter === "L" ? 3 : 9)) : undefined;
  return () => scanner.fraction(width);
}

function tokensOf(format: string): string[] {
  return (format.match(TOKEN) ?? []).flatMap((token) => {
    const shorthand = token.length > 1 && token[0] === "%" && SHORTHANDS[token.slice(-1)];
    return shorthand ? tokensOf(shorthand) : token;
  });
}

/**
 * Compiles a format, or throws `BadInput`. The text's own zone overrules `zone`, and so does a literal `Z` in the format.
 * As in Fluentd, text may be left over after the format, so `%FT%T` reads a time with a fraction.
 */
export function strptime(format: string, zone: Zone): TimeSpelling {
  const tokens = tokensOf(format);
  const steps = tokens.flatMap((token, index) => stepsOf(token, tokens[index + 1] ?? "", zone));
  const saysUtc = /\b(?:Z|UTC|GMT)\b/.test(format.replace(/%[-0^#_]*\d*:*[EO]?./g, " "));
  return (source, start, end) => {
    scanner.open(source, start, end);
    if (saysUtc) scanner.parts.zone = 0;
    for (let index = 0; index < steps.length; index++) if (!(steps[index] as Step)()) return undefined;
    if (!scanner.atEnd) {
      if (scanner.atDigit) return undefined;
      if (scanner.parts.zone === undefined) readLeftoverZone(zone);
    }
    return scanner.parts.resolve(zone);
  };
}

/** An offset that the format did not ask for still says which moment is meant. */
function readLeftoverZone(zone: Zone): void {
  if (scanner.take(0x2e) || scanner.take(0x2c)) scanner.digits(0, 30);
  scanner.optionalZone(zone);
  if (!scanner.atEnd) scanner.parts.zone = undefined;
}
