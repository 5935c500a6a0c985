// VRL's grammar. Spaces matter inside a path and newlines end statements, so it reads characters rather than tokens.
import type { Scanner } from "../../config/scanner.ts";
import { QUOTED, readKey, readLiteral } from "./literals.ts";
import type { Step } from "./paths.ts";
import {
  type Block,
  type Call,
  type Closure,
  Diagnostic,
  type Name,
  type Node,
  type Query,
  type Span,
  variableAt,
} from "./syntax.ts";

const BLANKS = /(?:[^\S\n]|#[^\n]*)*/y;
const LINES = /(?:\s|#[^\n]*)*/y;
const SEPARATORS = /(?:[\s;]|#[^\n]*)*/y;
const NAME = /[A-Za-z_]\w*/y;
const FIELD = /[\w@]+/y;
const ASSIGNS = /\|?=(?!=)/y;
const MAX_NESTING = 200;

/** From the loosest to the tightest. `&&` and `||` bind alike. */
const OPERATORS = [/\?\?/y, /\|\||&&/y, /[!=]=/y, /[<>]=?/y, /\|(?![|=])/y, /[+-]/y, /[*/]/y];
const COMPARISON = /^[!=<>]/;

const RESERVED = new Set(
  `abort all any array bool boolean break continue do duration each else emit float for forall foreach if int integer
   iter loop object regex return string timestamp traverse try undefined unless walk while`.split(/\s+/),
);

export class Parser {
  /** The name of every function that the program calls. */
  readonly callees = new Set<string>();
  private nesting = 0;

  constructor(private readonly scanner: Scanner) {}

  program(): Block {
    return this.statements(0, "", false);
  }

  /** Skips `spacing` and takes what `pattern` matches. If nothing does, it stays where it was. */
  private take(pattern: RegExp | string, spacing = BLANKS): string | undefined {
    const { scanner } = this;
    const before = scanner.at;
    scanner.take(spacing);
    if (typeof pattern === "string" && scanner.sees(pattern)) {
      scanner.at += pattern.length;
      return pattern;
    }
    const taken = typeof pattern === "string" ? undefined : scanner.take(pattern);
    if (taken === undefined) scanner.at = before;
    return taken;
  }

  private expect(text: string, spacing = BLANKS): void {
    if (!this.take(text, spacing)) throw this.unexpected(text, spacing);
  }

  private unexpected(wanted: string, spacing = BLANKS): Diagnostic {
    const start = this.skip(spacing);
    const found = this.scanner.take(/\w+|./uy);
    const what = found ?? (this.scanner.done ? "the end of the program" : "the end of the line");
    const hint = found === "'" ? `a string is written "like this" or s'like this'` : `expected ${wanted}`;
    return new Diagnostic(this.since(start), `syntax error at ${what}`, hint);
  }

  /** Returns where the spacing ends. */
  private skip(spacing = BLANKS): number {
    this.scanner.take(spacing);
    return this.scanner.at;
  }

  private since(start: number): Span {
    return { start, end: this.scanner.at };
  }

  private name(pattern = NAME): Name | undefined {
    const name = this.take(pattern);
    return name === undefined ? undefined : { name, ...this.since(this.scanner.at - name.length) };
  }

  private nested<Result>(read: () => Result): Result {
    if (++this.nesting > MAX_NESTING)
      throw new Diagnostic(this.since(this.scanner.at), `expressions are nested more than ${MAX_NESTING} deep`);
    const result = read();
    this.nesting--;
    return result;
  }

  /** Up to `closing`, or to the end of the program if that is empty. */
  private statements(start: number, closing: string, scoped: boolean): Block {
    const { scanner } = this;
    const statements: Node[] = [];
    for (this.skip(SEPARATORS); !scanner.done && !(closing && scanner.sees(closing)); this.skip(SEPARATORS)) {
      statements.push(this.statement());
      if (this.take(/[;\n]|(?=[})]|$)/y) === undefined) throw this.unexpected("an operator, ; or a new line");
    }
    if (closing && !this.take(closing))
      throw new Diagnostic({ start, end: start + 1 }, "syntax error: this is never closed", `add ${closing}`);
    return { type: "block", statements, scoped, ...this.since(start) };
  }

  private block(): Block {
    const start = this.skip(LINES);
    this.expect("{");
    return this.statements(start, "}", true);
  }

  private statement(): Node {
    const start = this.skip();
    return this.nested(() => {
      const keyword = this.take(/(?:if|abort|return)(?![\w@])/y);
      if (keyword === "if") return this.conditional(start);
      if (keyword === "return") return { type: keyword, operand: this.statement(), ...this.since(start) };
      if (keyword !== "abort") return this.assignment(start);
      const operand = this.take(/(?=[;\n})]|$)/y) === undefined ? this.statement() : undefined;
      return { type: keyword, operand, ...this.since(start) };
    });
  }

  private conditional(start: number): Node {
    const condition = this.expression();
    const consequent = this.block();
    let alternative: Node | undefined;
    if (this.take(/else\b/y, LINES)) {
      alternative = this.take(/if\b/y, LINES) ? this.conditional(this.scanner.at - "if".length) : this.block();
    }
    return { type: "if", condition, consequent, alternative, ...this.since(start) };
  }

  private assignment(start: number): Node {
    const first = this.expression();
    const second = this.take(",") ? this.term() : undefined;
    const operator = this.take(ASSIGNS);
    if (!operator && second) throw this.unexpected("=");
    if (!operator) return first;
    const [target, errorTarget] = [asTarget(first), second && asTarget(second)];
    this.skip(LINES);
    const value = this.statement();
    return { type: "assignment", target, errorTarget, merges: operator === "|=", value, ...this.since(start) };
  }

  private expression(level = 0): Node {
    const operators = OPERATORS[level];
    if (!operators) return this.nested(() => this.term());
    const start = this.skip();
    let left = this.expression(level + 1);
    for (let operator = this.take(operators), count = 0; operator; operator = this.take(operators), count++) {
      this.skip(LINES);
      left = { type: "operation", operator, left, right: this.expression(level + 1), ...this.since(start) };
      if (count > 0 && COMPARISON.test(operator))
        throw new Diagnostic(left, "comparison operators can't be chained together", "join them with &&");
    }
    return left;
  }

  private term(): Node {
    const { scanner } = this;
    const start = this.skip();
    if (this.take("!")) return { type: "not", operand: this.expression(OPERATORS.length), ...this.since(start) };
    const prefix = this.take(/[.%]/y);
    if (prefix) {
      const steps = this.steps(/[\w@"]/.test(scanner.text[scanner.at] ?? ""));
      return { type: "query", root: prefix === "." ? "event" : "metadata", steps, ...this.since(start) };
    }
    const literal = readLiteral(scanner);
    if (literal) return literal;
    const name = this.name();
    if (name && !scanner.take(/!?\(/y)) return variableAt(unreserved(name), this.steps(), scanner.at);
    const root = name ? this.call(name) : this.container(start);
    const steps = this.steps();
    return steps.length === 0 ? root : { type: "query", root, steps, ...this.since(start) };
  }

  private steps(startsWithField = false): Step[] {
    const { scanner } = this;
    const steps: Step[] = startsWithField ? [this.field()] : [];
    for (let mark = scanner.take(/[.[]/y); mark; mark = scanner.take(/[.[]/y)) {
      steps.push(mark === "." ? this.field() : this.index());
    }
    return steps;
  }

  private field(): string {
    const field = this.scanner.sees('"') ? readKey(this.scanner) : this.scanner.take(FIELD);
    if (field === undefined) throw this.unexpected('the name of a field, in double quotes if it is like "a-b"');
    return field;
  }

  private index(): number {
    const index = this.take(/-?\d[\d_]*/y);
    if (!index) throw this.unexpected("a number; for an index that is computed, use get or set");
    this.expect("]");
    return Number(index.replaceAll("_", ""));
  }

  private list<Item>(closing: string, readItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.take(closing, LINES)) {
      this.skip(LINES);
      items.push(readItem());
      if (this.take(",", LINES)) continue;
      if (!this.take(closing, LINES)) throw this.unexpected(`a comma or ${closing}`, LINES);
      break;
    }
    return items;
  }

  private container(start: number): Node {
    if (this.take("(")) return this.statements(start, ")", false);
    if (this.take("[")) return { type: "array", items: this.list("]", () => this.expression()), ...this.since(start) };
    if (!this.take("{")) throw this.unexpected("a value, a path, a variable or a function call");
    const isObject = this.take("}", LINES) ?? (this.take(QUOTED, LINES) && this.take(":"));
    this.scanner.at = start + 1;
    if (!isObject) return this.statements(start, "}", true);
    const entries = this.list("}", (): [string, Node] => {
      if (!this.scanner.sees('"')) throw this.unexpected("a key in double quotes");
      const key = readKey(this.scanner);
      this.expect(":");
      this.skip(LINES);
      return [key, this.expression()];
    });
    return { type: "object", entries, ...this.since(start) };
  }

  /** After the opening parenthesis. A `!` changes nothing at run time: an error that is not handled ends the program. */
  private call(callee: Name): Call {
    this.callees.add(callee.name);
    const given = this.list(")", () => {
      const keyword = this.name(/\w+(?=[ \t]*:)/y);
      if (keyword) this.expect(":");
      return { keyword, value: this.expression() };
    });
    const closure = this.take("->") ? this.closure() : undefined;
    return { type: "call", callee, arguments: given, closure, ...this.since(callee.start) };
  }

  private closure(): Closure {
    const start = this.skip();
    this.expect("|");
    const variables = this.list("|", () => {
      const name = this.name();
      if (!name) throw this.unexpected("the name of a variable");
      return unreserved(name);
    });
    const span = this.since(start);
    return { variables, body: this.block(), ...span };
  }
}

function unreserved(name: Name): Name {
  if (!RESERVED.has(name.name)) return name;
  throw new Diagnostic(name, `${name.name} is a reserved keyword`, "a variable needs another name");
}

function asTarget(node: Node): Query {
  if (node.type === "query" && (typeof node.root === "string" || node.root.type === "variable")) return node;
  throw new Diagnostic(node, "syntax error: only a path or a variable can be assigned to", "to compare, write ==");
}
