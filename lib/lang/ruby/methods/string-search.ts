// The methods of String that look for something in it. Positions count characters, not UTF-16 units.
import { Regex } from "../../regex/regex.ts";
import { toS } from "../convert.ts";
import { after, asPattern, before, captures, group, regexOf, search, searchAll, substitute } from "../matching.ts";
import { ITEM_SIZE, spend } from "../run-state.ts";
import { asIndex, asString, type Match, notConvertible, Range, type Ruby } from "../values.ts";
import { sliceOf } from "./slices.ts";
import type { BlockMethods, Methods } from "./table.ts";

const SURROGATE = /[\ud800-\udfff]/;
const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

export const lengthOf = (text: string): number => text.replace(SURROGATE_PAIR, " ").length;

export function characters(text: string): string[] {
  spend(text.length * 16);
  return [...text];
}

export const matchPosition = (match: Match | null): number | null => match && lengthOf(before(match));

export const textOrNil = (value: Ruby, use: (text: string) => Ruby): Ruby =>
  value === null ? null : use(asString(value));

/** Where `match` takes a string, that is a pattern too. */
const asRegex = (value: Ruby) => (value instanceof Regex ? value : regexOf(asString(value)));

function searchOnlyRegex(text: string, pattern: Ruby): Match | null {
  if (pattern === null) return null;
  if (pattern instanceof Regex) return search(pattern, text);
  throw notConvertible(pattern, "Regexp");
}

function element(text: string, which: Ruby, extra?: Ruby): Ruby {
  if (typeof which === "string") return text.includes(which) ? which : null;
  if (which instanceof Regex) {
    const match = search(which, text);
    return match && group(match, extra ?? 0);
  }
  const units = SURROGATE.test(text) ? characters(text) : text;
  if (extra === undefined && !(which instanceof Range)) return units.at(asIndex(which)) ?? null;
  const bounds = sliceOf(units.length, which, extra);
  const piece = bounds && units.slice(...bounds);
  return Array.isArray(piece) ? piece.join("") : piece;
}

function splitAtMatches(text: string, regex: Regex, limit: number): string[] {
  const pieces: string[] = [];
  let at = 0;
  let count = 1;
  for (const match of searchAll(regex, text)) {
    const { index, 0: found } = match.found;
    if (count === limit) break;
    if (found === "" && index === at) continue;
    pieces.push(text.slice(at, index), ...captures(match).filter((capture) => capture !== null));
    at = index + found.length;
    count++;
  }
  return [...pieces, text.slice(at)];
}

export function split(text: string, separator: Ruby = null, most: Ruby = 0): string[] {
  const limit = asIndex(most);
  if (text === "") return [];
  if (limit === 1) return [text];
  const atBlanks = separator === null || separator === " ";
  const rest = atBlanks ? text.replace(/^[\t-\r ]+/, "") : text;
  // V8 is quicker, but knows no limit of Ruby's kind, and makes all its pieces before they can be counted.
  const pieces =
    limit <= 0 && text.length < 2 ** 20 && (atBlanks || (typeof separator === "string" && separator))
      ? rest.split(atBlanks ? /[\t-\r ]+/ : (separator as string))
      : splitAtMatches(rest, atBlanks ? regexOf(String.raw`\s+`) : asPattern(separator), limit);
  while (limit === 0 && pieces.at(-1) === "") pieces.pop();
  return pieces;
}

function scan(text: string, pattern: Ruby, use: (found: Ruby) => Ruby = (found) => found): Ruby[] {
  return Array.from(searchAll(asPattern(pattern), text), (match) => {
    spend(match.regex.groups.length * ITEM_SIZE);
    return use(match.regex.groups.length > 0 ? captures(match) : match.found[0]);
  });
}

const replacer = (replacement: Ruby) =>
  replacement instanceof Map ? (found: string) => toS(replacement.get(found) ?? null) : asString(replacement);

function indexOf(text: string, pattern: Ruby, from: Ruby = 0): number | null {
  const rest = element(text, new Range(from, null, false));
  if (typeof rest !== "string") return null;
  const position = matchPosition(search(asPattern(pattern), rest));
  return position === null ? null : lengthOf(text) - lengthOf(rest) + position;
}

export const stringSearchMethods: Methods<string> = {
  "[] slice(1-2)": element,
  "split(0-2)": split,
  "include?(1)": (self, part) => self.includes(asString(part)),
  "start_with?(0+)": (self, ...starts) =>
    starts.some((start) => (start instanceof Regex ? start.exec(self)?.index === 0 : self.startsWith(asString(start)))),
  "end_with?(0+)": (self, ...ends) => ends.some((end) => self.endsWith(asString(end))),
  "index(1-2)": indexOf,
  "rindex(1)"(self, part) {
    const at = self.lastIndexOf(asString(part));
    return at < 0 ? null : lengthOf(self.slice(0, at));
  },
  "partition(1)"(self, pattern) {
    const match = search(asPattern(pattern), self);
    return match ? [before(match), match.found[0], after(match)] : [self, "", ""];
  },
  "rpartition(1)"(self, part) {
    const at = self.lastIndexOf(asString(part));
    return at < 0 ? ["", "", self] : [self.slice(0, at), part, self.slice(at + asString(part).length)];
  },
  "=~(1)": (self, pattern) => matchPosition(searchOnlyRegex(self, pattern)),
  "!~(1)": (self, pattern) => searchOnlyRegex(self, pattern) === null,
  "match(1)": (self, pattern) => search(asRegex(pattern), self),
  "match?(1)": (self, pattern) => asRegex(pattern).test(self),
  "scan(1)": (self, pattern) => scan(self, pattern),
  "sub(2)": (self, pattern, replacement) => substitute(self, pattern, replacer(replacement), false),
  "gsub(2)": (self, pattern, replacement) => substitute(self, pattern, replacer(replacement), true),
};

export const stringSearchBlockMethods: BlockMethods<string> = {
  "sub(1)": (self, block, pattern) => substitute(self, pattern, (found) => toS(block(found)), false),
  "gsub(1)": (self, block, pattern) => substitute(self, pattern, (found) => toS(block(found)), true),
  "scan(1)": (self, block, pattern) => scan(self, pattern, block) && self,
  "match(1)"(self, block, pattern) {
    const match = search(asRegex(pattern), self);
    return match && block(match);
  },
};
