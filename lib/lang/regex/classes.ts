// Ruby's character classes, spelled so that the translator needs no `v` flag, which matches wrongly in Node 20.
import { BadInput } from "../../event/bad-input.ts";

/** What `\w` and `[[:alpha:]]` cover: `d` is ASCII and Unicode, `a` is ASCII for both, and `u` is Unicode for both. */
export type Range = "a" | "d" | "u";

const r = String.raw;

const ASCII_SHORTHANDS: Readonly<Record<string, string>> = { d: "0-9", s: r`\x{20}\t-\r`, w: "0-9A-Z_a-z" };

const VISIBLE = r`\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}`;

/** The named classes that the translator reads otherwise than Ruby. */
const NAMED: Readonly<Record<string, string>> = {
  graph: VISIBLE,
  print: r`${VISIBLE}\p{Zs}`,
  punct: r`\p{P}\$+<=>\^\x{60}|~`,
};

/** A set of characters: those that `members` would list between brackets, and those that any of `others` matches. */
interface CharacterSet {
  readonly members: string;
  readonly others: readonly string[];
}

const listed = (members: string): CharacterSet => ({ members, others: [] });
const matching = (pattern: string): CharacterSet => ({ members: "", others: [pattern] });

/** A pattern that matches one character of the set. */
function patternOf({ members, others }: CharacterSet): string {
  const choices = members ? [`[${members}]`, ...others] : others;
  if (choices.length === 0) return "(?:(?!))";
  // Each choice excludes those before it, so that a repeat has only one way to match.
  const apart = choices.map((choice, index) =>
    index === 0 ? choice : `(?!${choices.slice(0, index).join("|")})${choice}`,
  );
  return choices.length === 1 ? (choices[0] as string) : `(?:${apart.join("|")})`;
}

function complement(set: CharacterSet): CharacterSet {
  return matching(set.others.length === 0 ? `[^${set.members}]` : r`(?:(?!${patternOf(set)})\O)`);
}

function intersection(sets: readonly CharacterSet[]): CharacterSet {
  if (sets.length === 1) return sets[0] as CharacterSet;
  const conditions = sets.slice(1).map((set) => `(?=${patternOf(set)})`);
  return matching(`(?:${conditions.join("")}${patternOf(sets[0] as CharacterSet)})`);
}

/** The set that a token such as `\d`, `[:^alpha:]` or `\p{Print}` stands for, if it needs respelling. */
function setOf(token: string, range: Range): CharacterSet | undefined {
  const shorthand = range !== "u" && token.length === 2 && ASCII_SHORTHANDS[token.slice(1).toLowerCase()];
  if (shorthand) return token === token.toLowerCase() ? listed(shorthand) : complement(listed(shorthand));
  const [, posixNot, posix, letter, propertyNot, property] =
    /^(?:\[:(\^?)(\w+):\]|\\(p)\{(\^?)(print|graph)\})$/i.exec(token) ?? [];
  const name = (posix ?? property)?.toLowerCase();
  if (!name) return undefined;
  const whole = listed(NAMED[name] ?? `[:${name}:]`);
  const set = posix && range === "a" ? intersection([whole, listed(r`\x{0}-\x{7F}`)]) : whole;
  return Boolean(posixNot || propertyNot) !== (letter === "P") ? complement(set) : set;
}

/** A backslash and what it takes with it. */
export const ESCAPE = /\\(?:[pPu]\{[^}]*\}|(?:c|C-|M-)(?:\\(?:c|C-|M-))?\\?.|.)/su;

/** Ruby writes code points as `\u{61 62}`, and has no `\N`, `\O`, `\y` or `\Y`: those are plain letters. */
function literalOf(token: string): string {
  const points = /^\\u\{(.*)\}$/s.exec(token)?.[1];
  if (points !== undefined) return points.replace(/\s*(\w+)\s*/g, r`\x{$1}`);
  return /^\\[NOyY]$/.test(token) ? token.slice(1) : token;
}

/** Respells an escape that stands outside brackets. */
export function respellEscape(token: string, range: Range): string {
  const set = setOf(token, range);
  return set ? patternOf(set) : literalOf(token);
}

const MEMBER = new RegExp(r`${ESCAPE.source}|\[:\^?[a-z]+:\]|&&|.`, "suy");
const STANDS_FOR_MANY = /^(?:\\[dhspw]|\[)/i;

/** Reads the class whose opening bracket is at `start`. */
function readSet(source: string, start: number, range: Range): { set: CharacterSet; end: number } {
  // The usual way to say "any character", which deserves a quick one.
  if (/^\[(?:\\s\\S|\\S\\s|\\w\\W|\\d\\D)\]$/.test(source.slice(start, start + 6)))
    return { set: matching(r`\O`), end: start + 6 };
  const negated = source[start + 1] === "^";
  const first = start + (negated ? 2 : 1);
  const operands: CharacterSet[] = [];
  let members = "";
  let others: string[] = [];
  let previous = "";
  for (let at = first; at < source.length; ) {
    MEMBER.lastIndex = at;
    const token = MEMBER.exec(source)?.[0] as string;
    const inner = token === "[" ? readSet(source, at, range) : undefined;
    const closes = token === "]" && at > first;
    at = inner?.end ?? at + token.length;
    const set = inner?.set ?? setOf(token, range);
    if (closes || token === "&&") {
      operands.push({ members, others });
      members = "";
      others = [];
    } else if (set) {
      members += set.members;
      others.push(...set.others);
    } else if (token === "-") {
      // What is spliced in beside it must not turn a plain dash into a range.
      const spans =
        members !== "" && !STANDS_FOR_MANY.test(previous) && !/^(?:\]|&&|\[|\\[dhspw])/i.test(source.slice(at, at + 2));
      members += spans ? "-" : r`\-`;
    } else {
      members += /^[\]^&]$/.test(token) ? `\\${token}` : literalOf(token);
    }
    previous = token;
    if (closes) return { set: negated ? complement(intersection(operands)) : intersection(operands), end: at };
  }
  throw new BadInput("a [ is never closed");
}

/** Respells the class whose opening bracket is at `start`, and says where it ends. */
export function respellClass(source: string, start: number, range: Range): { pattern: string; end: number } {
  const { set, end } = readSet(source, start, range);
  return { pattern: patternOf(set), end };
}
