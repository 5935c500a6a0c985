// Searching text for a regular expression or for plain text, and replacing what is found.
import { LRUCache } from "lru-cache";
import { Regex } from "../regex/regex.ts";
import { run, spend } from "./run-state.ts";
import { asIndex, asString, isNumeric, Match, type Ruby, RubyError, Sym } from "./values.ts";

const made = new LRUCache<string, Regex>({ max: 256 });
const plain = new LRUCache<string, Regex>({ max: 256 });
const LONGEST_REMEMBERED = 4096;
const globals = new WeakMap<Regex, RegExp>();

/** For a pattern that is known only while the code runs. */
export function regexOf(source: string, flags = ""): Regex {
  const key = `${flags}/${source}`;
  const regex = made.get(key) ?? new Regex(source, flags);
  if (key.length <= LONGEST_REMEMBERED) made.set(key, regex);
  return regex;
}

const SPELLED: Readonly<Record<string, string>> = { "\n": "n", "\r": "r", "\t": "t", "\f": "f", "\v": "v" };

export function escapeRegex(text: string): string {
  return text.replace(/[-.*?+^$|\\(){}[\]# \t-\r]/g, (character) => `\\${SPELLED[character] ?? character}`);
}

/** Where a method takes either, a string stands for itself. */
export function asPattern(value: Ruby): Regex {
  if (value instanceof Regex) return value;
  const text = asString(value);
  const regex = plain.get(text) ?? new Regex(escapeRegex(text));
  if (text.length <= LONGEST_REMEMBERED) plain.set(text, regex);
  return regex;
}

/** The first match, which also becomes `$~`. */
export function search(regex: Regex, text: string): Match | null {
  const found = regex.exec(text);
  run.lastMatch = found && new Match(regex, found);
  return run.lastMatch;
}

function globalOf(regex: Regex): RegExp {
  let global = globals.get(regex);
  if (!global) {
    global = new RegExp(regex.native, `${regex.native.flags}g`);
    globals.set(regex, global);
  }
  return global;
}

export function* searchAll(regex: Regex, text: string): Generator<Match> {
  const global = globalOf(regex);
  // The place is kept here, as a block may use the same expression between two matches.
  for (let at = 0; at <= text.length; ) {
    global.lastIndex = at;
    const found = global.exec(text);
    if (!found) return;
    at = global.lastIndex;
    if (found[0] === "") at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    spend(found[0].length + 32);
    run.lastMatch = new Match(regex, found);
    yield run.lastMatch;
  }
}

export function captures({ regex, found }: Match): (string | null)[] {
  return regex.groups.map(({ index }) => found[index] ?? null);
}

/** A group by its number or its name. Of several with one name, the last that took part counts. */
export function group(match: Match, which: Ruby): string | null {
  const { regex, found } = match;
  if (isNumeric(which)) return [found[0], ...captures(match)].at(asIndex(which)) ?? null;
  const name = which instanceof Sym ? which.name : asString(which);
  const named = regex.groups.filter((group) => group.name === name);
  if (named.length === 0) throw new RubyError("IndexError", `undefined group name reference: ${name}`);
  return named.map(({ index }) => found[index]).findLast((text) => text !== undefined) ?? null;
}

export const before = ({ found }: Match): string => found.input.slice(0, found.index);
export const after = ({ found }: Match): string => found.input.slice(found.index + found[0].length);

/** Fills in `\1`, `\k<name>` and their like. */
function expand(replacement: string, match: Match): string {
  return replacement.replace(/\\(?:k<([^>]+)>|[\d&`'\\])/g, (token, name: string | undefined) => {
    const sign = token.slice(1);
    if (sign === "\\") return sign;
    const text = sign === "`" ? before(match) : sign === "'" ? after(match) : group(match, name ?? (Number(sign) || 0));
    spend(text?.length ?? 0);
    return text ?? "";
  });
}

/** `gsub` with `all`, and else `sub`. */
export function substitute(
  text: string,
  pattern: Ruby,
  replacement: string | ((found: string) => string),
  all: boolean,
): string {
  const regex = asPattern(pattern);
  // Short plain text cannot swell the result much, so V8 can do it all.
  if (all && typeof replacement === "string" && replacement.length <= 16 && !/[\\$]/.test(replacement))
    return text.replace(globalOf(regex), replacement);
  let result = "";
  let at = 0;
  for (const match of searchAll(regex, text)) {
    const { found } = match;
    const piece = typeof replacement === "string" ? expand(replacement, match) : replacement(found[0]);
    spend(piece.length);
    result += text.slice(at, found.index) + piece;
    at = found.index + found[0].length;
    if (!all) break;
  }
  return result + text.slice(at);
}
