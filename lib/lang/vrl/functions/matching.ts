// Searching, cutting and replacing, by regex or by plain text.
import { BadInput } from "../../../event/bad-input.ts";
import { Pattern } from "../pattern.ts";
import { arg, define, type Functions } from "../signature.ts";
import {
  ARRAY,
  asBytes,
  asText,
  BOOLEAN,
  INTEGER,
  kindOf,
  NULL,
  OBJECT,
  ofKinds,
  REGEX,
  STRING,
  type Value,
  type ValueMap,
} from "../value.ts";

function capturesOf({ groups }: Pattern, match: RegExpExecArray, numbered: boolean): ValueMap {
  const captures: ValueMap = new Map();
  if (numbered) {
    // VRL numbers only the groups that took part.
    const texts = [match[0], ...groups.flatMap(({ index }) => match[index] ?? [])];
    for (const [number, text] of texts.entries()) captures.set(String(number), text);
  }
  for (const { name, index } of groups) if (name !== undefined) captures.set(name, match[index] ?? null);
  return captures;
}

/** Fills in `$1`, `$name`, `${name}` and `$$`. A group that does not exist is empty. */
function expand(template: string, { groups }: Pattern, match: RegExpExecArray): string {
  if (!template.includes("$")) return template;
  return template.replace(/\$(?:\$|(\w+)|\{([^}]+)\})/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return "$";
    if (Number(name) === 0) return match[0];
    const group = /^\d+$/.test(name) ? groups[Number(name) - 1] : groups.find((candidate) => candidate.name === name);
    return (group && match[group.index]) ?? "";
  });
}

/** Into `most` pieces at most, the last of which holds the rest. */
export function split(text: string, separator: string | Pattern, most = Number.POSITIVE_INFINITY): string[] {
  if (most <= 0) return [];
  if (typeof separator === "string") {
    const pieces = separator === "" ? ["", ...text, ""] : text.split(separator);
    return pieces.length <= most ? pieces : [...pieces.slice(0, most - 1), pieces.slice(most - 1).join(separator)];
  }
  let at = 0;
  const pieces = separator.matches(text, most - 1).map((match) => {
    const piece = text.slice(at, match.index);
    at = match.index + match[0].length;
    return piece;
  });
  return [...pieces, text.slice(at)];
}

/** Offsets count bytes. */
function find(value: Value, pattern: string | Pattern, from: number): Value {
  const bytes = asBytes(value);
  if (from < 0 || from > bytes.length) return null;
  if (typeof pattern === "string") {
    const at = bytes.indexOf(pattern, from);
    return at < 0 ? null : at;
  }
  const text = asText(value);
  const match = pattern.findFrom(text, bytes.toString("utf8", 0, from).length);
  return match && Buffer.byteLength(text.slice(0, match.index));
}

function sieve(text: string, permitted: Pattern, single: string, repeated: string): string {
  const gaps = split(text, permitted);
  const standIn = (gap = "") => (gap === "" ? "" : Buffer.byteLength(gap) === 1 ? single : repeated);
  return permitted
    .matches(text)
    .map((match, index) => standIn(gaps[index]) + match[0])
    .join("");
}

const pattern = arg.regex("pattern");
const textOrPattern = arg
  .oneOf(STRING | REGEX, "pattern")
  .map((value) => (value instanceof Pattern ? value : asText(value)));
const count = arg
  .count("count")
  .default(-1)
  .map((most) => (most < 0 ? Number.POSITIVE_INFINITY : most));
const numericGroups = arg.flag("numeric_groups", false);

export default {
  match: define([arg.text(), pattern], BOOLEAN, (text, { regex }) => regex.test(text)),

  match_any: define(
    [arg.text(), arg.array("patterns").map((patterns) => patterns.map((item) => ofKinds<Pattern>(item, REGEX)))],
    BOOLEAN,
    (text, patterns) => patterns.some(({ regex }) => regex.test(text)),
  ),

  match_array: define([arg.array(), pattern, arg.flag("all", false)], BOOLEAN, (items, { regex }, all) =>
    items[all ? "every" : "some"]((item) => kindOf(item) === STRING && regex.test(asText(item))),
  ),

  parse_regex: define([arg.text(), pattern, numericGroups], OBJECT, (text, regex, numbered) => {
    const match = regex.findFrom(text, 0);
    if (!match) throw new BadInput("could not find any pattern matches");
    return capturesOf(regex, match, numbered);
  }),

  parse_regex_all: define([arg.text(), pattern, numericGroups], ARRAY, (text, regex, numbered) =>
    regex.matches(text).map((match) => capturesOf(regex, match, numbered)),
  ),

  find: define([arg.oneOf(STRING), textOrPattern, arg.count("from").default(0)], INTEGER | NULL, find),
  split: define([arg.text(), textOrPattern, arg.count("limit").optional()], ARRAY, split),

  replace: define([arg.text(), textOrPattern, arg.text("with"), count], STRING, (text, old, replacement, most) => {
    if (typeof old === "string") return split(text, old, most + 1).join(replacement);
    return old.replace(text, (match) => expand(replacement, old, match), most);
  }),

  replace_with: define([arg.text(), pattern, count, arg.closure(1, STRING)], STRING, (text, regex, most, make) => {
    if (regex.groups.some(({ name }) => name === "string" || name === "captures"))
      throw new BadInput('Capture group cannot be named "string" or "captures"');
    const replacement = (match: RegExpExecArray) => {
      const captures = regex.groups.map(({ index }) => match[index] ?? null);
      return asText(make(capturesOf(regex, match, false).set("string", match[0]).set("captures", captures)));
    };
    return regex.replace(text, replacement, most);
  }),

  sieve: define(
    [
      arg.text(),
      arg.regex("permitted_characters"),
      arg.text("replace_single").default(""),
      arg.text("replace_repeated").default(""),
    ],
    STRING,
    sieve,
  ),
} satisfies Functions;
