import { Refusal } from "./tree.ts";

const BLANKS = /(?:[ \t\r]|\\\n)*/y;
const LINES = /\s*/y;
const MAX_NESTING = 200;

/** A place in Ruby source. What a character means depends on what comes before it, so there is no list of tokens. */
export class Cursor {
  private depth = 0;

  constructor(
    readonly source: string,
    public at = 0,
  ) {}

  /** What the sticky `pattern` matches right here. */
  sees(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    return pattern.exec(this.source)?.[0];
  }

  takeHere(pattern: RegExp): string | undefined {
    const taken = this.sees(pattern);
    this.at += taken?.length ?? 0;
    return taken;
  }

  /** Looks past blanks, and stays where it is if the pattern does not follow them. */
  take(pattern: RegExp): string | undefined {
    const { at } = this;
    this.takeHere(BLANKS);
    const taken = this.takeHere(pattern);
    if (taken === undefined) this.at = at;
    return taken;
  }

  /** Moves to the start of the next thing, on this line or a later one, and returns that place. */
  skipLines(): number {
    this.takeHere(LINES);
    return this.at;
  }

  expect(pattern: RegExp, what: string): string {
    this.skipLines();
    const taken = this.takeHere(pattern);
    if (taken === undefined) throw this.unexpected(what);
    return taken;
  }

  unexpected(wanted: string): Refusal {
    this.takeHere(BLANKS);
    const found = this.sees(/\w+|./uy);
    return new Refusal(this.at, `${wanted} should come here, not ${found ?? "the end of the code"}`);
  }

  /** Parses something that may hold more of its kind. */
  nested<Result>(parse: () => Result): Result {
    if (++this.depth > MAX_NESTING) throw new Refusal(this.at, "the code is nested too deeply");
    const result = parse();
    this.depth--;
    return result;
  }
}
