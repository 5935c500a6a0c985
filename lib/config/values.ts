// Reads a setting's text as one type or another. Nonsense is refused, never turned into a plausible value.
import { BadInput } from "../event/bad-input.ts";
import { parseJson } from "../event/json-reader.ts";
import { toText } from "../event/json-writer.ts";
import type { Value, ValueMap } from "../event/value.ts";
import { didYouMean } from "./problems.ts";

const NUMBER = String.raw`(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)`;
const toNumber = (digits: string) => Number(digits.replaceAll("_", ""));

export function readFloat(text: string): number {
  if (!new RegExp(String.raw`^[+-]?${NUMBER}(?:e[+-]?\d+)?$`, "i").test(text.trim()))
    throw new BadInput("it must be a number");
  return toNumber(text);
}

export function readInteger(text: string, least = Number.MIN_SAFE_INTEGER, most = Number.MAX_SAFE_INTEGER): number {
  if (!/^[+-]?\d+(?:_\d+)*(?:\.0*)?$/.test(text.trim())) throw new BadInput("it must be a whole number");
  const value = toNumber(text);
  if (value < least) throw new BadInput(`it must be at least ${least}`);
  if (value > most) throw new BadInput(`it must be at most ${most}`);
  return value;
}

export function readBoolean(text: string): boolean {
  // A name alone, even before a comment, means true.
  if (/^(?:true|yes|on|#.*|)$/i.test(text.trim())) return true;
  if (/^(?:false|no|off)$/i.test(text.trim())) return false;
  throw new BadInput("it must be true or false");
}

/** Bytes, from `512`, `64k`, `1.5GB` or `8 MiB`. Units are powers of 1,024. */
export function readSize(text: string): number {
  const [, digits, unit = ""] = new RegExp(`^(${NUMBER}) *(?:([kmgt])i?)?b?$`, "i").exec(text.trim()) ?? [];
  if (!digits) throw new BadInput("it must be a size such as 512, 64k, 8m or 1.5g");
  return Math.floor(toNumber(digits) * 1024 ** (unit ? "kmgt".indexOf(unit.toLowerCase()) + 1 : 0));
}

const TIME_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(?:ms|msecs?|milliseconds?)$/i, 0.001],
  [/^(?:s|secs?|seconds?)$/i, 1],
  [/^(?:m|mins?|minutes?)$/i, 60],
  [/^(?:h|hrs?|hours?)$/i, 3600],
  [/^(?:d|days?)$/i, 86_400],
];

/** Seconds, from `30`, `0.5s`, `500ms` or `1h30m`. */
export function readDuration(text: string): number {
  if (new RegExp(`^${NUMBER}$`).test(text.trim())) return toNumber(text);
  let seconds = 0;
  const rest = text.replace(new RegExp(`(${NUMBER}) *([a-z]+)`, "gi"), (_, digits: string, unit: string) => {
    seconds += toNumber(digits) * (TIME_UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN);
    return "";
  });
  if (rest === text || rest.trim() || Number.isNaN(seconds)) {
    throw new BadInput("it must be a duration such as 30, 0.5s, 500ms, 10m, 1h30m or 1d");
  }
  return seconds;
}

export function readChoice<Choice extends string>(text: string, choices: readonly Choice[]): Choice {
  const word = text.trim().replace(/^:/, "");
  const choice =
    choices.find((known) => known === word) ?? choices.find((known) => known.toLowerCase() === word.toLowerCase());
  if (choice !== undefined) return choice;
  const guess = didYouMean(word, choices);
  throw new BadInput(`it must be one of ${choices.join(", ")}${guess ? `; ${guess}` : ""}`);
}

function commaSeparated(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** A JSON array, or items between commas. */
export function readList(text: string): string[] {
  return text.trimStart().startsWith("[") ? (parseJson(text) as Value[]).map(toText) : commaSeparated(text);
}

/** A JSON object, or `key:value` pairs between commas. */
export function readHash(text: string): ValueMap {
  if (text.trimStart().startsWith("{")) return parseJson(text) as ValueMap;
  return new Map(
    commaSeparated(text).map((pair) => {
      const colon = pair.indexOf(":");
      if (colon < 0) throw new BadInput('it must be a JSON object, or pairs such as "a:1,b:2"');
      return [pair.slice(0, colon).trim(), pair.slice(colon + 1).trim()];
    }),
  );
}

export function readMode(text: string): number {
  if (!/^0?[0-7]{3,4}$/.test(text)) throw new BadInput("it must be octal permissions such as 0640");
  return Number.parseInt(text, 8);
}
