// Reads a time without being told its format, as Ruby's Time.parse does.
import { Bytes } from "../../event/bytes.ts";
import { DAY, HALF_DAY, HOUR, MINUTE, MONTH, NANOSECOND, Parts, SECOND, SHORT_YEAR, YEAR } from "./parts.ts";
import { scanner } from "./scanner.ts";
import { MONTH_NAMES, type TimeSpelling, WEEKDAY_NAMES } from "./strptime.ts";
import type { Zone } from "./zone.ts";

const LONGEST_TIME = 128;

const anyOf = (names: readonly string[]) => names.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|");
const WEEKDAY = new RegExp(String.raw`\b(?:${anyOf(WEEKDAY_NAMES)}|tues|thurs?)\b`, "i");
const MONTH_NAME = String.raw`(?<![a-z])(?<month>${anyOf(MONTH_NAMES)}|sept)(?![a-z])\.?`;
const DAY_NUMBER = String.raw`(?<!\d)(?<day>\d\d?)(?:st|nd|rd|th)?(?!\d)`;
const LAST_YEAR = String.raw`(?:[-/ ,.]+'?(?<year>\d{4}|\d\d)(?!\d|:\d\d(?::\d\d)?(?![:\d])))?`;

const HALF = String.raw` ?(?<half>[ap])\.?m\b\.?`;
const ZONE = String.raw`(?: *(?<zone>(?:gmt|utc?)?[+-]\d[\d:]*))?`;
const CLOCKS = [
  String.raw`(?:t|(?<=\/\d{4}):|(?<![\d:]))(?<hour>\d\d?):(?<minute>\d\d?)(?::(?<second>\d\d?)(?:[.,:](?<fraction>\d+))?)?(?!\d)(?:${HALF})?${ZONE}`,
  String.raw`(?<!\d)(?<hour>\d\d?)${HALF}${ZONE}`,
  String.raw`(?<hour>\d\d?)[時时시] ?(?<minute>\d\d?)[分분] ?(?:(?<second>\d\d?)[秒초])?${ZONE}`,
].map((source) => new RegExp(source, "i"));

const DATES = [
  String.raw`(?<!\d)(?<year>\d{4})[-/.年년] ?(?<month>\d\d?)[-/.月월] ?(?<day>\d\d?)(?!\d)[日일]?`,
  String.raw`(?<!\d)(?<year>\d{4})[-/ ]${MONTH_NAME}[-/ ]${DAY_NUMBER}`,
  `${DAY_NUMBER}[-/ .]*${MONTH_NAME}${LAST_YEAR}`,
  `${MONTH_NAME}[-/ ]*${DAY_NUMBER}${LAST_YEAR}`,
  String.raw`${MONTH_NAME}[ ,]+(?<year>\d{4})(?!\d)`,
  // As in Ruby, a date that ends in its year starts with its day, and three short numbers start with the year.
  String.raw`(?<!\d)(?<day>\d\d?)[-/.](?<month>\d\d?)[-/.](?<year>\d{4})(?!\d)`,
  String.raw`(?<!\d)(?<year>\d\d)[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)`,
  String.raw`(?<!\d)(?<year>\d{4}|\d\d)(?<month>\d\d)(?<day>\d\d)(?!\d)`,
  String.raw`(?<!\d)(?<year>\d{4})[-/](?<month>\d\d?)(?!\d)`,
  String.raw`(?<!\d)(?<month>\d\d?)/(?<day>\d\d?)(?!\d)`,
].map((source) => new RegExp(source, "i"));

const parts = new Parts();

function zoneIn(text: string, usualZone: Zone): number | Zone | undefined {
  const source = Bytes.of(text);
  scanner.open(source, 0, source.buffer.length);
  return scanner.zone(usualZone) && scanner.atEnd ? scanner.parts.zone : undefined;
}

/** Fills `parts`. Unlike Ruby it wants every word explained, so that prose is never taken for a time. */
function readWords(text: string, usualZone: Zone): boolean {
  // A comment in parentheses, and the monotonic clock that Go appends, say nothing of the moment.
  let rest = text.replace(/\(.*\)| m=[-+][\d.]+$/, " ").replace(WEEKDAY, " ");
  const take = (patterns: readonly RegExp[]) => {
    const pattern = patterns.find((candidate) => candidate.test(rest));
    const groups = pattern?.exec(rest)?.groups;
    if (pattern) rest = rest.replace(pattern, " ");
    return groups;
  };
  const clock = take(CLOCKS);
  const date = take(DATES);
  // Six digits by themselves are more likely a count.
  if (!clock && (!date || /^\s*\d{6}\s*$/.test(text))) return false;
  const { hour, minute, second, fraction, half, zone } = clock ?? {};
  const { year = date && take([/(?<!\d)(?<year>\d{4})(?!\d)/])?.year, month, day } = date ?? {};
  parts.reset();
  if (year) parts.set(year.length > 2 ? YEAR : SHORT_YEAR, Number(year));
  if (month) {
    const named = MONTH_NAMES.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
    parts.set(MONTH, named || Number(month));
  }
  if (day) parts.set(DAY, Number(day));
  if (hour) parts.set(HOUR, Number(hour));
  if (minute) parts.set(MINUTE, Number(minute));
  if (second) parts.set(SECOND, Number(second));
  if (fraction) parts.set(NANOSECOND, Number(fraction.slice(0, 9).padEnd(9, "0")));
  if (half) parts.set(HALF_DAY, half.toLowerCase() === "p" ? 1 : 0);
  // Go writes both an offset and a name.
  for (const word of [...rest.split(/[\s,[\]]+/), zone ?? ""]) {
    if (/^(?:|at|of|[-.:_])$/i.test(word)) continue;
    const named = zoneIn(word, usualZone);
    if (named === undefined && !(zone && /^[A-Z]{3,5}$/.test(word))) return false;
    parts.zone = named;
  }
  return true;
}

/** ISO 8601, RFC 2822, `ctime`, Apache's form and their like. `zone` holds unless the text names one. */
export function freeForm(zone: Zone): TimeSpelling {
  return (source, start, end) => {
    if (scanner.open(source, start, end).iso8601(zone) && scanner.atEnd) return scanner.parts.resolve(zone);
    scanner.open(source, start, end);
    return end - start <= LONGEST_TIME && readWords(source.text(start, end), zone) ? parts.resolve(zone) : undefined;
  };
}
