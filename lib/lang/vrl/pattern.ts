// VRL's regular expressions have Rust's syntax. They are respelled as Ruby's, which the project can already run.
import { BadInput, messageOf } from "../../event/bad-input.ts";
import { Regex } from "../regex/regex.ts";

const UNICODE_CLASSES: Readonly<Record<string, string>> = { d: "Nd", s: "White_Space", w: "Word" };
const ASCII_CLASSES: Readonly<Record<string, string>> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: " \\t",
  cntrl: "\\x00-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-/:-@\\[-`{-~",
  space: " \\t-\\r",
  upper: "A-Z",
  word: "0-9A-Z_a-z",
  xdigit: "0-9A-Fa-f",
};
const WORD_START = "(?:\\b(?=\\p{Word}))";
const WORD_END = "(?:\\b(?<=\\p{Word}))";
const WORD_EDGES: Readonly<Record<string, string>> = {
  "\\<": WORD_START,
  "\\b{start}": WORD_START,
  "\\>": WORD_END,
  "\\b{end}": WORD_END,
};

const ESCAPE = /\\(?:[pPxuU]\{[^}]*\}|b\{(?:start|end)\}|[pP]\w|x\w\w|u\w{4}|U\w{8}|.)/suy;
const GROUP = /\((?:\?P?<(?![=!])([^>]*)>|\?([imsxuUR]*)(?:-([imsxuUR]*))?([:)])|(\?))?/y;
const REPEAT = /([*+?]|\{\s*\d+\s*(?:,\s*\d*\s*)?\})(\?)?/y;
const SPACING = /(?:\s|#[^\n]*)*/y;

const literal = (codePoint: number) => `\\x{${codePoint.toString(16)}}`;

class Respelling {
  /** One for each group that captures. */
  readonly names: (string | undefined)[] = [];
  /** `folds` is set for what matches text: whether it ignores case. */
  private readonly pieces: { text: string; folds?: boolean }[] = [];
  private readonly outerFlags: string[] = [];
  private flags = "u";
  private at = 0;

  constructor(private readonly source: string) {}

  toRegex(): Regex {
    for (this.skipSpacing(); this.at < this.source.length; this.skipSpacing()) this.readPiece();
    const { pieces } = this;
    const allFold = pieces.every(({ folds }) => folds !== false);
    const respelled = pieces.map(({ text, folds }) => (folds && !allFold ? `(?i:${text})` : text));
    return new Regex(respelled.join(""), allFold ? "i" : "");
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source);
    if (match) this.at += match[0].length;
    return match;
  }

  private skipSpacing(): void {
    if (this.flags.includes("x")) this.take(SPACING);
  }

  private readPiece(): void {
    const structure = this.readGroup() ?? this.readRepeat() ?? this.take(/\|/y)?.[0];
    this.pieces.push(
      structure === undefined ? { text: this.readAtom(), folds: this.flags.includes("i") } : { text: structure },
    );
  }

  private readGroup(): string | undefined {
    if (this.take(/\)/y)) {
      this.flags = this.outerFlags.pop() ?? this.flags;
      return ")";
    }
    const group = this.take(GROUP);
    if (!group) return undefined;
    const [, name, on = "", off = "", ending, unknown] = group;
    if (unknown) throw new BadInput("after (? come flags or a name, as there is no look-around");
    if (name !== undefined && this.names.includes(name)) throw new BadInput(`two groups are named ${name}`);
    if (ending !== ")") this.outerFlags.push(this.flags);
    this.flags = [...new Set(this.flags + on)].filter((flag) => !off.includes(flag)).join("");
    if (ending) return ending === ":" ? "(?:" : "";
    this.names.push(name);
    return "(";
  }

  private readRepeat(): string | undefined {
    const [, count, lazy] = this.take(REPEAT) ?? [];
    if (count === undefined) return undefined;
    // To Ruby, a ? after a fixed count makes the whole optional.
    const fixed = count.startsWith("{") && !count.includes(",");
    return count.replace(/\s/g, "") + (!fixed && Boolean(lazy) !== this.flags.includes("U") ? "?" : "");
  }

  private readAtom(): string {
    const multiline = this.flags.includes("m");
    if (this.take(/\^/y)) return multiline ? "(?<![^\\n])" : "\\A";
    if (this.take(/\$/y)) return multiline ? "$" : "\\z";
    if (this.take(/\./y)) return this.flags.includes("s") ? "(?m:.)" : ".";
    return this.readMember();
  }

  /** What may stand both inside and outside brackets. */
  private readMember(): string {
    if (this.take(/\[/y)) return this.readClass();
    const escaped = this.take(ESCAPE)?.[0];
    if (escaped) return this.respellEscape(escaped);
    const character = this.take(/[^\\]/uy)?.[0];
    if (character === undefined) throw new BadInput("it ends in the middle of a class or an escape");
    return /[{}\]^&]/.test(character) ? `\\${character}` : character;
  }

  private readClass(): string {
    const opening = this.take(/\^/y) ? "[^" : "[";
    let members = this.take(/\]/y) ? "\\]" : "";
    let closing = "]";
    let wordsOnly = false;
    for (this.skipSpacing(); !this.take(/\]/y); this.skipSpacing()) {
      if (this.take(/~~/y)) throw new BadInput("~~ in a class is not supported");
      const [, negated, name = ""] = this.take(/\[:(\^?)([a-z]+):\]/y) ?? [];
      if (name) members += `[${negated}${ASCII_CLASSES[name] ?? `:${name}:`}]`;
      // The translator cannot negate twice, as in the usual way to ask for letters: [^\W\d_].
      else if (opening === "[^" && this.take(/\\W/y)) wordsOnly = true;
      else if (members && this.take(/--(?!\])/y)) {
        members += `${closing.slice(1)}&&[^`;
        closing = "]]";
      } else members += this.take(/&&/y)?.[0] ?? this.readMember();
    }
    if (!wordsOnly) return opening + members + closing;
    const word = this.respellEscape("\\w");
    return members ? `(?:(?=${word})[^${members}${closing})` : word;
  }

  private respellEscape(escaped: string): string {
    const letter = escaped[1] as string;
    const operand = escaped.slice(2).replace(/[{}]/g, "");
    const edge = WORD_EDGES[escaped];
    const unicodeClass = UNICODE_CLASSES[letter.toLowerCase()];
    if (edge) return edge;
    if (unicodeClass && this.flags.includes("u")) return `\\${/[a-z]/.test(letter) ? "p" : "P"}{${unicodeClass}}`;
    if (/[pP]/.test(letter)) return `\\${letter}{${operand.replace(/.*[=:]/, "")}}`;
    if (/[xuU]/.test(letter) && /^[\da-f]+$/i.test(operand)) return literal(Number.parseInt(operand, 16));
    if (unicodeClass || /[AzbBafnrtv]/.test(letter)) return escaped;
    if (/[^\W_]/.test(letter)) throw new BadInput(`${escaped} is not an escape`);
    return literal(escaped.codePointAt(1) as number);
  }
}

export class Pattern {
  /** The groups that capture, in order, each with its place in a match. */
  readonly groups: readonly { readonly name: string | undefined; readonly index: number }[];
  readonly regex: Regex;
  private readonly searcher: RegExp;

  constructor(readonly source: string) {
    const respelling = new Respelling(source);
    try {
      this.regex = respelling.toRegex();
    } catch (error) {
      // The respelled pattern would only confuse.
      throw new BadInput(`invalid regular expression: ${messageOf(error).replace(/^.*regular expression: /is, "")}`);
    }
    this.groups = this.regex.groups.map(({ index }, i) => ({ name: respelling.names[i], index }));
    this.searcher = new RegExp(this.regex.native.source, `${this.regex.native.flags.replace("g", "")}g`);
  }

  findFrom(text: string, from: number): RegExpExecArray | null {
    this.searcher.lastIndex = from;
    return this.searcher.exec(text);
  }

  /** Up to `most` matches. As in Rust, an empty one that touches the one before does not count. */
  matches(text: string, most = Number.POSITIVE_INFINITY): RegExpExecArray[] {
    const found: RegExpExecArray[] = [];
    for (let from = 0, lastEnd = -1; found.length < most; ) {
      const match = this.findFrom(text, from);
      if (!match) break;
      const end = match.index + match[0].length;
      if (end > lastEnd) found.push(match);
      lastEnd = end;
      from = match[0] ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
    }
    return found;
  }

  replace(text: string, replacement: (match: RegExpExecArray) => string, most?: number): string {
    let replaced = "";
    let at = 0;
    for (const match of this.matches(text, most)) {
      replaced += text.slice(at, match.index) + replacement(match);
      at = match.index + match[0].length;
    }
    return replaced + text.slice(at);
  }

  toString(): string {
    return this.source;
  }
}
