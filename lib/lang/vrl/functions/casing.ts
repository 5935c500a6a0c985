// camelCase, snake_case and their kin.
import { arg, choose, define, type Functions } from "../signature.ts";
import { asText, STRING } from "../value.ts";

/** Where one word may end and the next begin. */
const BOUNDARIES = {
  underscore: "_",
  hyphen: "-",
  space: " ",
  lower_upper: "(?<=\\p{Ll})(?=\\p{Lu})",
  upper_lower: "(?<=\\p{Lu})(?=\\p{Ll})",
  acronym: "(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})",
  lower_digit: "(?<=\\p{Ll})(?=\\d)",
  upper_digit: "(?<=\\p{Lu})(?=\\d)",
  digit_lower: "(?<=\\d)(?=\\p{Ll})",
  digit_upper: "(?<=\\d)(?=\\p{Lu})",
};

const { underscore, hyphen, space, upper_lower: _neverByDefault, ...caseChanges } = BOUNDARIES;
const HUMPS = Object.values(caseChanges);
const USUAL = [underscore, hyphen, space, ...HUMPS];

const originalCase = arg
  .choice("original_case", {
    "kebab-case": [hyphen],
    camelCase: HUMPS,
    PascalCase: HUMPS,
    SCREAMING_SNAKE: [underscore],
    snake_case: [underscore],
  })
  .optional();

const excludedBoundaries = arg
  .array("excluded_boundaries")
  .default([])
  .map((names) => names.map((name) => choose("a boundary", BOUNDARIES, asText(name))));

const splitters = new Map<string, RegExp>();

function wordsOf(text: string, boundaries = USUAL): string[] {
  const source = boundaries.join("|") || "$^";
  const splitter = splitters.get(source) ?? new RegExp(source, "u");
  splitters.set(source, splitter);
  return text.split(splitter).flatMap((word) => word.toLowerCase() || []);
}

const capitalized = (word: string) => word.replace(/^./u, (first) => first.toUpperCase());

const recase = (join: (words: string[]) => string) =>
  define([arg.text(), originalCase], STRING, (text, boundaries) => join(wordsOf(text, boundaries)));

export default {
  camelcase: recase((words) => words.map((word, index) => (index > 0 ? capitalized(word) : word)).join("")),
  pascalcase: recase((words) => words.map(capitalized).join("")),
  kebabcase: recase((words) => words.join("-")),
  screamingsnakecase: recase((words) => words.join("_").toUpperCase()),

  snakecase: define([arg.text(), originalCase, excludedBoundaries], STRING, (text, original, excluded) => {
    const boundaries = (original ?? USUAL).filter((boundary) => !excluded.includes(boundary));
    return wordsOf(text, boundaries).join("_");
  }),
} satisfies Functions;
