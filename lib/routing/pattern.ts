import { BadInput } from "../event/bad-input.ts";
import { Regex } from "../lang/regex/regex.ts";
import { watch } from "../lang/watchdog.ts";

export type TagMatcher = (tag: string) => boolean;

/** Compiles the argument of `<match>` or `<filter>`: globs or `/regexes/` between spaces. Nothing at all matches any tag. */
export function tagMatcher(patterns: string): TagMatcher {
  const matchers = (patterns.trim() || "**").split(/\s+/).map((pattern): TagMatcher => {
    if (!pattern.startsWith("/")) return globMatcher(pattern);
    if (!/^\/.*\/$/.test(pattern)) throw new BadInput(`${pattern} starts with a slash, so it must end with one`);
    const regex = new Regex(`\\A(?:${pattern.slice(1, -1)})\\z`);
    return regex.bounded ? (tag) => regex.test(tag) : (tag) => matchesInTime(regex, tag);
  });
  return (tag) => matchers.some((matches) => matches(tag));
}

/** A tag on which the regex runs away counts as no match. */
function matchesInTime(regex: Regex, tag: string): boolean {
  let verdict: boolean | undefined;
  watch({
    resume() {
      verdict ??= regex.test(tag);
    },
    position: () => 0,
    abandon() {
      verdict = false;
    },
  });
  return verdict === true;
}

/** Takes the places in a tag that the pattern so far can have reached, in rising order, to those after one more piece. */
type Piece = (tag: string, places: number[]) => number[];

const text =
  (literal: string): Piece =>
  (tag, places) =>
    places.filter((at) => tag.startsWith(literal, at)).map((at) => at + literal.length);

const atPartEnd: Piece = (tag, places) => places.filter((at) => at === tag.length || tag[at] === ".");

const anything: Piece = (tag, [first]) =>
  first === undefined ? [] : Array.from({ length: tag.length - first + 1 }, (_, i) => first + i);

const wholeParts: Piece = (tag, places) => {
  const first = places[0] ?? 0;
  return anything(tag, places).filter((at) => at === 0 || (at > first && tag[at - 1] === "."));
};

const withinPart: Piece = (tag, places) => {
  const reached: number[] = [];
  for (const start of places) {
    if (start <= (reached.at(-1) ?? -1)) continue;
    reached.push(start);
    for (let at = start; at < tag.length && tag[at] !== "."; at++) reached.push(at + 1);
  }
  return reached;
};

const inTurn =
  (pieces: Piece[]): Piece =>
  (tag, places) =>
    pieces.reduce((reached, piece) => piece(tag, reached), places);

const either =
  (choices: Piece[]): Piece =>
  (tag, places) =>
    [...new Set(choices.flatMap((choice) => choice(tag, places)))].sort((a, b) => a - b);

/** Senders choose tags, and a regex for `**a**b**c` could be made to backtrack. Sets of places take linear time. */
function globMatcher(glob: string): TagMatcher {
  const tokens: string[] = glob.match(/\.?\*\*\.?|\\.|[^*{},.\\]+|./gs) ?? [];
  const read = (inBraces: boolean): Piece => {
    const pieces: Piece[] = [];
    for (let token = tokens[0]; token !== undefined && !(inBraces && /^[,}]$/.test(token)); token = tokens[0]) {
      tokens.shift();
      if (token.includes("**")) {
        if (token.startsWith(".")) pieces.push(atPartEnd);
        pieces.push(token.endsWith(".") ? wholeParts : anything);
      } else if (token === "{") {
        const choices = [read(true)];
        while (tokens.shift() === ",") choices.push(read(true));
        pieces.push(either(choices));
      } else {
        pieces.push(token === "*" ? withinPart : text(token.replace(/^\\(?=.)/, "")));
      }
    }
    return inTurn(pieces);
  };
  const whole = read(false);
  // Most tags differ from most patterns in their first letters.
  const prefix = /^[^*{\\.]*(?:\.[^*{\\.]+)*/.exec(glob)?.[0] ?? "";
  return (tag) => tag.startsWith(prefix) && whole(tag, [0]).at(-1) === tag.length;
}

/** Far above a container log's path, which is the longest tag in common use. */
const LONGEST_TAG = 4096;

/** For tags that a sender chooses. */
export function checkTag(tag: string): string {
  if (tag.length > LONGEST_TAG) throw new BadInput(`the tag is longer than ${LONGEST_TAG} characters`);
  return tag;
}
