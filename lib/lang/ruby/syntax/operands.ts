// What stands between operators: literals, names, bracketed forms and keywords, and the calls that follow them.
import { Sym } from "../values.ts";
import type { Cursor } from "./cursor.ts";
import { readLiteral } from "./literals.ts";
import { type BlockNode, call, literal, NIL, type Node, type Pattern, Refusal, type Rescue } from "./tree.ts";

/** The rest of the grammar, which operands hold in their turn. */
interface Grammar extends Cursor {
  statements(): Node;
  interpolated(): Node;
  condition(): Node;
  expression(): Node;
}

const NAME = /[a-z_]\w*(?:[?!](?!=[^=~>]))?/iy;
const KEYWORDS = "and|or|if|unless|then|else|elsif|end|do|when|rescue|ensure|while|until|in";
/** After a method's name, the start of an argument that has no parentheses around it. */
const BARE_ARGUMENT = new RegExp(String.raw` +(?!(?:${KEYWORDS})\b)(?=[\w"'@$(\[]|:[\w"]|%[wir]\W|/[^\s=])`, "y");
const RESERVED = new RegExp(`^(?:${KEYWORDS})$`);
const UNSUPPORTED = /^(?:while|until|for|loop|def|class|module|return|yield|lambda|proc|self|defined\?)$/;
const WORD_VALUES = new Map(Object.entries({ nil: NIL, true: literal(true), false: literal(false) }));

export function readOperand(grammar: Grammar): Node {
  return grammar.nested(() => new OperandReader(grammar).read());
}

class OperandReader {
  constructor(private readonly code: Grammar) {}

  read(): Node {
    const { code } = this;
    let node = this.primary();
    for (;;) {
      const { at } = code;
      if (code.takeHere(node.kind === "name" ? / *\[/y : /\[/y)) {
        node = call(at, node, "[]", ...this.list(/\]/y, "]").args);
        continue;
      }
      const dot = code.takeHere(/\s*&?\.(?!\.)\s*|::/y);
      if (!dot) return node;
      const nameAt = code.at;
      node = this.call(nameAt, node, code.expect(NAME, "a method's name"), dot.includes("&"));
    }
  }

  private primary(): Node {
    const { code } = this;
    const { at } = code;
    const value = readLiteral(code, () => code.interpolated());
    if (value) return value;
    if (code.takeHere(/\(/y)) {
      const inner = code.statements();
      code.expect(/\)/y, ")");
      return inner;
    }
    if (code.takeHere(/\[/y)) return { kind: "array", items: this.list(/\]/y, "]").args };
    if (code.takeHere(/\{/y)) return this.hash();
    const variable = code.takeHere(/@\w+|\$(?:\d+|[~&])/y);
    if (variable) return { kind: "name", at, name: variable };
    const constant = code.takeHere(/(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*/y)?.replace(/^::/, "");
    if (constant)
      return code.sees(/\(/y) ? this.call(at, undefined, constant) : { kind: "constant", at, name: constant };
    if (code.sees(/`|%x/y)) throw new Refusal(at, "an expression cannot run a command", "pass its result in ENV");
    const word = code.sees(NAME);
    if (word && UNSUPPORTED.test(word)) throw new Refusal(at, `${word} is outside the Ruby that the router supports`);
    if (!word || (RESERVED.test(word) && word !== "if" && word !== "unless")) throw code.unexpected("a value");
    code.at += word.length;
    return this.word(at, word);
  }

  private word(at: number, word: string): Node {
    const { code } = this;
    if (word === "if" || word === "unless") return this.conditional(word);
    if (word === "case") return this.case();
    if (word === "begin") return this.bodyToEnd();
    if (word === "next" || word === "break")
      return { kind: word, at, value: code.takeHere(BARE_ARGUMENT) ? code.expression() : NIL };
    const isCall = code.sees(/\(| +["'A-Z]/y);
    return WORD_VALUES.get(word) ?? (isCall ? this.call(at, undefined, word) : { kind: "name", at, name: word });
  }

  private call(at: number, receiver: Node | undefined, name: string, safe = false): Node {
    const { code } = this;
    const { args, block } = code.takeHere(/\(/y)
      ? this.list(/\)/y, ")")
      : code.takeHere(BARE_ARGUMENT)
        ? this.list()
        : { args: [], block: undefined };
    const node = { ...call(at, receiver, name, ...args), safe, block: block ?? this.block() };
    // There are no enumerators, so this pair of calls is one method.
    if (name === "with_index" && receiver?.kind === "call" && !receiver.block)
      return { ...node, receiver: receiver.receiver, name: `${receiver.name}.with_index` };
    return node;
  }

  /** Arguments or items, up to `closer` if there is one. Pairs among them make one last hash. */
  private list(closer?: RegExp, closerName = ""): { args: Node[]; block: BlockNode | undefined } {
    const { code } = this;
    const args: Node[] = [];
    const pairs: [Node, Node][] = [];
    let block: BlockNode | undefined;
    do {
      const at = code.skipLines();
      if (closer && code.sees(closer)) break;
      if (code.takeHere(/&:/y)) {
        const body = call(at, { kind: "name", at, name: "it" }, code.expect(NAME, "a method's name"));
        block = { params: ["it"], body };
        continue;
      }
      const label = this.label();
      const item = label ?? code.expression();
      if (label || code.take(/=>/y)) pairs.push([item, code.expression()]);
      else args.push(item);
    } while (code.take(closer ? /\s*,/y : /,/y));
    if (closer) code.expect(closer, closerName);
    return { args: pairs.length > 0 ? [...args, { kind: "hash", pairs }] : args, block };
  }

  /** The symbol of `name:` or `"name":`. */
  private label(): Node | undefined {
    const label = this.code.takeHere(/(?:[a-z_]\w*|"[^"\\#]*"|'[^'\\]*'):(?!:)/iy);
    return label === undefined ? undefined : literal(Sym.literal(label.replace(/^["']|["']?:$/g, "")));
  }

  private hash(): Node {
    const { at } = this.code;
    const [hash = { kind: "hash", pairs: [] }, extra] = this.list(/\}/y, "}").args;
    if (hash.kind !== "hash" || extra) throw new Refusal(at, "a hash holds only pairs such as key => value");
    return hash;
  }

  private block(): BlockNode | undefined {
    const { code } = this;
    const opener = code.take(/\{|do\b/y);
    if (!opener) return undefined;
    const params = code.take(/\s*\|/y) ? this.patterns(/\|/y, "|") : ["it"];
    return { params, body: opener === "do" ? this.bodyToEnd() : code.interpolated() };
  }

  private patterns(closer: RegExp, closerName: string): Pattern[] {
    const { code } = this;
    const patterns: Pattern[] = [];
    do {
      patterns.push(
        code.take(/\(/y) ? code.nested(() => this.patterns(/\)/y, ")")) : code.expect(/[a-z_]\w*/y, "a name"),
      );
    } while (code.take(/,/y));
    code.expect(closer, closerName);
    return patterns;
  }

  /** The statements after a test. */
  private branch(): Node {
    this.code.take(/[\s;]*then\b/y);
    return this.code.statements();
  }

  private otherwise(): Node {
    const { code } = this;
    const body = code.take(/else\b/y) ? code.statements() : NIL;
    code.expect(/end\b/y, "end");
    return body;
  }

  private conditional(word: string): Node {
    const { code } = this;
    const test = code.condition();
    const first = this.branch();
    const second = code.take(/elsif\b/y) ? code.nested(() => this.conditional("if")) : this.otherwise();
    return word === "if" ? { kind: "if", test, yes: first, no: second } : { kind: "if", test, yes: second, no: first };
  }

  private case(): Node {
    const { code } = this;
    const subject = code.sees(/[\s;]*when\b/y) ? undefined : code.condition();
    const branches: { tests: Node[]; body: Node }[] = [];
    code.expect(/[\s;]*when\b/y, "when");
    do branches.push({ tests: this.list().args, body: this.branch() });
    while (code.take(/when\b/y));
    return { kind: "case", subject, branches, otherwise: this.otherwise() };
  }

  private bodyToEnd(): Node {
    const { code } = this;
    const body = code.statements();
    const rescues: Rescue[] = [];
    while (code.take(/rescue\b/y)) {
      const classes: Node[] = [];
      while (code.take(/(?:, *)?(?=[A-Z])/y) !== undefined) classes.push(this.primary());
      const name = code.take(/=>/y) && code.expect(NAME, "a name");
      rescues.push({ classes, name, body: this.branch() });
    }
    code.expect(/end\b/y, "end");
    return rescues.length > 0 ? { kind: "rescue", body, rescues } : body;
  }
}
