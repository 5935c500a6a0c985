// The translator reads Oniguruma, and Ruby's engine is a fork of it. This rewrites what the two read differently.
import { ESCAPE, type Range, respellClass, respellEscape } from "./classes.ts";

const TOKEN = new RegExp(
  [
    String.raw`\\[kg](?:<[^>]+>|'[^']+')`,
    ESCAPE.source,
    String.raw`\(\?#(?:\\.|[^)])*\)`,
    String.raw`\(\?(?:<(?![=!])[^>]+>|'[^']+'|[imxadu]*(?:-[imx]*)?[:)])`,
    String.raw`\{\d+\}\?`,
    ".",
  ].join("|"),
  "suy",
);

const WORD = "[0-9A-Z_a-z]";
const ASCII_BOUNDARIES: Readonly<Record<string, string>> = {
  "\\b": `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
  "\\B": `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`,
};

/** The options that hold inside one pair of parentheses. */
interface Scope {
  /** Where it opens in the new pattern. */
  readonly start: number;
  readonly extended: boolean;
  readonly range: Range;
  /** Opened by options alone, as in `(?i)`, and so closed with the scope around it. */
  readonly implied: boolean;
}

class Respelling {
  /** The groups are renamed `g0`, `g1` and so on, as Ruby allows names that JavaScript does not, and repeats. */
  readonly names: string[] = [];
  pattern = "";
  private at = 0;
  private readonly outer: Scope[] = [];
  private scope: Scope;

  constructor(
    private readonly source: string,
    flags: string,
  ) {
    this.scope = { start: 0, extended: flags.includes("x"), range: "d", implied: false };
    while (this.at < source.length) {
      TOKEN.lastIndex = this.at;
      const token = TOKEN.exec(source)?.[0] as string;
      this.at += token.length;
      if (token === ")") this.close();
      else this.pattern += this.respell(token);
    }
    this.pattern += this.closeImplied();
    // A call may come before its group.
    this.pattern = this.pattern.replace(/\\g<([^>]+)>|\\./gs, (call, name = "") =>
      this.names.includes(name) ? `\\g<g${this.names.indexOf(name)}>` : call,
    );
  }

  private respell(token: string): string {
    if (token[0] === "(") return token.startsWith("(?#") ? "" : this.open(token);
    if (token === "[") {
      const { pattern, end } = respellClass(this.source, this.at - 1, this.scope.range);
      this.at = end;
      return pattern;
    }
    if (token === "#" && this.scope.extended) {
      this.at = (this.source.indexOf("\n", this.at) + 1 || this.source.length + 1) - 1;
      return "";
    }
    // In Ruby, `a{2}?` is an optional `a{2}`, not a lazy one.
    if (token[0] === "{" && token.length > 1) return `${token.slice(0, -1)}{0,1}`;
    if (/^(?:[$^]|\\[AbBGzZ])$/.test(token)) return this.anchor(token);
    if (/^\\[kg][<']/.test(token)) return this.reference(token[1] as string, token.slice(3, -1));
    return token[0] === "\\" ? respellEscape(token, this.scope.range) : token;
  }

  private anchor(token: string): string {
    // Every search starts at the beginning.
    const anchor = token === "\\G" ? "\\A" : (this.scope.range === "a" && ASCII_BOUNDARIES[token]) || token;
    return /[*+?]/.test(this.source[this.at] ?? "") ? `(?:${anchor}|(?!))` : anchor;
  }

  /** A name that several groups share refers back to any of them, the last first. */
  private reference(kind: string, name: string): string {
    const groups = this.names.flatMap((known, index) => (known === name ? `\\k<g${index}>` : [])).reverse();
    return kind === "k" && groups.length > 0 ? `(?:${groups.join("|")})` : `\\${kind}<${name}>`;
  }

  private open(token: string): string {
    const { scope } = this;
    const [, on = "", off = "", ending] = /^\(\?([imxadu]*)(-[imx]*)?([:)])$/.exec(token) ?? [];
    this.outer.push(scope);
    this.scope = {
      start: this.pattern.length,
      extended: !off.includes("x") && (scope.extended || on.includes("x")),
      range: (on.match(/[adu]/g)?.at(-1) as Range | undefined) ?? scope.range,
      implied: ending === ")",
    };
    if (ending) return `(?${on.replace(/[adu]/g, "")}${off === "-" ? "" : off}:`;
    return token === "(" ? token : `(?<g${this.names.push(token.slice(3, -1)) - 1}>`;
  }

  private close(): void {
    this.pattern += `${this.closeImplied()})`;
    const { start } = this.scope;
    this.scope = this.outer.pop() ?? this.scope;
    // JavaScript skips an optional group that would match nothing, where Ruby takes it: `(?<rest>.*)?` captures "".
    const repeat = /^[?*](?![?*+{])/.exec(this.source.slice(this.at, this.at + 2))?.[0];
    if (!repeat) return;
    const group = this.pattern.slice(start);
    const again = repeat === "*" && !/^\(\?<?[=!]/.test(group);
    this.pattern = `${this.pattern.slice(0, start)}(?:${group}${again ? "+" : ""}|)`;
    this.at++;
  }

  private closeImplied(): string {
    let closing = "";
    for (; this.scope.implied; closing += ")") this.scope = this.outer.pop() as Scope;
    return closing;
  }
}

export function respell(source: string, flags: string): { pattern: string; names: readonly string[] } {
  return new Respelling(source, flags);
}
