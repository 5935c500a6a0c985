// Ruby's regular expressions, translated for V8.
import { createRequire } from "node:module";
import { BadInput, messageOf } from "../../event/bad-input.ts";
import { earlierTurns } from "./loops.ts";
import { respell } from "./respell.ts";

// Loaded on first use: a configuration without a regex starts sooner.
const translator = (): typeof import("oniguruma-to-es") => createRequire(import.meta.url)("oniguruma-to-es");

const TRANSLATED_TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\((?!\?)|\(\?<[^=!][^>]*>/gs;

export interface Group {
  /** Undefined for a numbered group. Several groups may share a name. */
  readonly name: string | undefined;
  /** Its place in a match. */
  readonly index: number;
}

/** Short enough that V8 copies it, so that remembering a text does not keep alive a block that it was cut from. */
const LONGEST_REMEMBERED = 12;
const MOST_REMEMBERED = 256;

export class Regex {
  /** Levels, statuses and methods are few, and a look-up is quicker than a match. Once it is full, texts are not few. */
  private readonly verdicts = new Map<string, boolean>();
  readonly native: RegExp;
  /** The groups that capture, in order. Beside named groups, plain ones do not. */
  readonly groups: readonly Group[];
  /** Without a repeat, matching takes time in proportion to the text, and needs no watchdog. */
  readonly bounded: boolean;
  private readonly complete: ((match: RegExpExecArray) => void) | undefined;

  /** `flags` may hold `i`, `m` (the dot matches newlines) and `x`. */
  constructor(
    readonly source: string,
    readonly flags = "",
  ) {
    try {
      const { pattern, names } = respell(source, flags);
      // Node 20's `v` flag, which later targets use, matches wrongly.
      const translated = translator().toRegExpDetails(pattern, { target: "ES2018", flags });
      const numbered = numberGroups(translated.pattern, names, translated.options?.hiddenCaptures ?? []);
      this.native = new RegExp(numbered.pattern, translated.flags);
      this.groups = numbered.groups;
    } catch (error) {
      const shown = source.length > 300 ? `${source.slice(0, 300)}...` : source;
      throw new BadInput(
        `/${shown}/ is not a regular expression: ${messageOf(error).replace(/^Invalid regular expression: .*: /s, "")}`,
      );
    }
    this.complete = earlierTurns(this.native);
    this.bounded = !/[*+?{|]/.test(source.replace(/\\./g, ""));
  }

  /** Reads `/pattern/flags`, or a bare pattern. */
  static parse(text: string): Regex {
    if (!text.startsWith("/")) return new Regex(text);
    const [, source, flags] = /^\/(.*)\/([imxo]*)$/s.exec(text) ?? [];
    if (source === undefined)
      throw new BadInput(`${text} starts with a slash, so it must end with one, and i, m or x at most`);
    return new Regex(source, flags?.replace("o", ""));
  }

  test(text: string): boolean {
    if (text.length > LONGEST_REMEMBERED || this.verdicts.size >= MOST_REMEMBERED) return this.native.test(text);
    let verdict = this.verdicts.get(text);
    if (verdict === undefined) {
      verdict = this.native.test(text);
      this.verdicts.set(text, verdict);
    }
    return verdict;
  }

  exec(text: string): RegExpExecArray | null {
    const match = this.native.exec(text);
    if (match) this.complete?.(match);
    return match;
  }
}

/** Takes the names out again, as V8 would build an object of them for every match. */
function numberGroups(translated: string, names: readonly string[], hidden: readonly number[]) {
  const groups: Group[] = [];
  let index = 0;
  const pattern = translated.replace(TRANSLATED_TOKEN, (token) => {
    if (token[0] !== "(") return token;
    index++;
    if (token !== "(") groups.push({ name: names[Number(token.slice("(?<g".length, -1))], index });
    else if (names.length === 0 && !hidden.includes(index)) groups.push({ name: undefined, index });
    return "(";
  });
  return { pattern, groups };
}
