// Ruby's Time#strftime.
import type { EventTime } from "../../event/time.ts";
import { Zone } from "./zone.ts";

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** Directives that stand for several others. */
export const SHORTHANDS: Readonly<Record<string, string>> = {
  c: "%a %b %e %H:%M:%S %Y",
  D: "%m/%d/%y",
  F: "%Y-%m-%d",
  R: "%H:%M",
  r: "%I:%M:%S %p",
  T: "%H:%M:%S",
  v: "%e-%^b-%Y",
  X: "%H:%M:%S",
  x: "%m/%d/%y",
  "+": "%a %b %e %H:%M:%S %Z %Y",
};

interface Moment {
  readonly seconds: number;
  readonly zone: Zone;
  readonly offset: number;
  /** Its UTC fields are what the zone's clocks show. */
  readonly wall: Date;
}

const DAY_MS = 86_400_000;
const dayOfYear = (date: Date) => Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY_MS);
const daysSinceMonday = (date: Date) => (date.getUTCDay() + 6) % 7;
/** An ISO week belongs to the year of its Thursday. */
const thursdayOf = (date: Date) => new Date(date.getTime() + (3 - daysSinceMonday(date)) * DAY_MS);

type NumberDirective = readonly [read: (wall: Date, seconds: number) => number, width: number, padding?: string];

const NUMBERS: Readonly<Record<string, NumberDirective>> = {
  C: [(wall) => Math.floor(wall.getUTCFullYear() / 100), 2],
  d: [(wall) => wall.getUTCDate(), 2],
  e: [(wall) => wall.getUTCDate(), 2, " "],
  G: [(wall) => thursdayOf(wall).getUTCFullYear(), 4],
  g: [(wall) => thursdayOf(wall).getUTCFullYear() % 100, 2],
  H: [(wall) => wall.getUTCHours(), 2],
  I: [(wall) => wall.getUTCHours() % 12 || 12, 2],
  j: [(wall) => dayOfYear(wall) + 1, 3],
  k: [(wall) => wall.getUTCHours(), 2, " "],
  l: [(wall) => wall.getUTCHours() % 12 || 12, 2, " "],
  M: [(wall) => wall.getUTCMinutes(), 2],
  m: [(wall) => wall.getUTCMonth() + 1, 2],
  S: [(wall) => wall.getUTCSeconds(), 2],
  s: [(_, seconds) => seconds, 1],
  U: [(wall) => Math.floor((dayOfYear(wall) + 7 - wall.getUTCDay()) / 7), 2],
  u: [(wall) => wall.getUTCDay() || 7, 1],
  V: [(wall) => Math.floor(dayOfYear(thursdayOf(wall)) / 7) + 1, 2],
  W: [(wall) => Math.floor((dayOfYear(wall) + 7 - daysSinceMonday(wall)) / 7), 2],
  w: [(wall) => wall.getUTCDay(), 1],
  Y: [(wall) => wall.getUTCFullYear(), 4],
  y: [(wall) => wall.getUTCFullYear() % 100, 2],
};

const WORDS: Readonly<Record<string, (moment: Moment) => string | undefined>> = {
  A: ({ wall }) => WEEKDAYS[wall.getUTCDay()],
  a: ({ wall }) => WEEKDAYS[wall.getUTCDay()]?.slice(0, 3),
  B: ({ wall }) => MONTHS[wall.getUTCMonth()],
  b: ({ wall }) => MONTHS[wall.getUTCMonth()]?.slice(0, 3),
  h: ({ wall }) => MONTHS[wall.getUTCMonth()]?.slice(0, 3),
  n: () => "\n",
  P: ({ wall }) => (wall.getUTCHours() < 12 ? "am" : "pm"),
  p: ({ wall }) => (wall.getUTCHours() < 12 ? "AM" : "PM"),
  t: () => "\t",
  Z: ({ zone, seconds }) => zone.abbreviationAt(seconds),
  "%": () => "%",
};

function offsetText(offset: number, colons: number): string {
  const size = Math.abs(offset);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60].slice(0, colons === 2 ? 3 : 2);
  return (offset < 0 ? "-" : "+") + parts.map((part) => String(part).padStart(2, "0")).join(colons ? ":" : "");
}

/** Fixed text, text that follows from the second, or how many digits of the fraction to write. */
type Piece = string | ((moment: Moment) => string) | number;

function directive(flags: string, width: number | undefined, colons: number, letter: string): Piece[] | undefined {
  const pad = (text: string, usualWidth: number, usualPadding: string) => {
    if (flags.includes("-")) return text;
    return text.padStart(width ?? usualWidth, flags.includes("_") ? " " : flags.includes("0") ? "0" : usualPadding);
  };
  const number = NUMBERS[letter];
  const word = WORDS[letter];
  const shorthand = SHORTHANDS[letter];
  if (letter === "z") return [({ offset }) => offsetText(offset, colons)];
  if (colons > 0) return undefined;
  if (letter === "L" || letter === "N") return [width ?? (letter === "L" ? 3 : 9)];
  if (letter === "Q") return [({ seconds }) => String(seconds), 3];
  if (shorthand) return compile(shorthand);
  if (number) return [({ wall, seconds }) => pad(String(number[0](wall, seconds)), number[1], number[2] ?? "0")];
  if (!word) return undefined;
  const recase = (text: string) => {
    if (flags.includes("#") && /[A-Z]{2}/.test(text)) return text.toLowerCase();
    return /[#^]/.test(flags) ? text.toUpperCase() : text;
  };
  return [(moment) => pad(recase(word(moment) ?? ""), 0, " ")];
}

function compile(format: string): Piece[] {
  return format.split(/(%[-0^#_]*\d{0,3}:{0,2}[EO]?[A-Za-z%+])/).flatMap((part, index) => {
    const [, flags = "", width, colons = "", letter] = /^%([-0^#_]*)(\d*)(:*)[EO]?(.)$/.exec(part) ?? [];
    const pieces = index % 2 === 1 && letter && directive(flags, Number(width) || undefined, colons.length, letter);
    return pieces || [part];
  });
}

export type TimeWriter = (time: EventTime) => string;

/** Compiles a format. `%iso8601` stands for a whole ISO 8601 time, and an unknown directive is written as it is. */
export function strftime(format: string, zone: Zone): TimeWriter {
  const pieces = compile(format.replace("%iso8601", zone === Zone.utc ? "%FT%TZ" : "%FT%T%:z"));
  // Neighbouring events mostly share their second, so only the fraction is written anew.
  let second = Number.NaN;
  let written: (string | number)[] = [];
  return ({ seconds, nanoseconds }) => {
    if (seconds !== second) {
      const offset = zone.offsetAt(seconds);
      written = writeSecond(pieces, { seconds, zone, offset, wall: new Date((seconds + offset) * 1000) });
      second = seconds;
    }
    let text = "";
    for (const piece of written) {
      text +=
        typeof piece === "string"
          ? piece
          : String(1e9 + nanoseconds)
              .slice(1, piece + 1)
              .padEnd(piece, "0");
    }
    return text;
  };
}

function writeSecond(pieces: readonly Piece[], moment: Moment): (string | number)[] {
  const written: (string | number)[] = [];
  for (const piece of pieces) {
    const text = typeof piece === "function" ? piece(moment) : piece;
    const last = written.at(-1);
    if (typeof text === "string" && typeof last === "string") written[written.length - 1] = last + text;
    else written.push(text);
  }
  return written;
}
