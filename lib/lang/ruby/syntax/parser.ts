// Ruby's statements and operators, by recursive descent.

import { Cursor } from "./cursor.ts";
import { readParts } from "./literals.ts";
import { readOperand } from "./operands.ts";
import { call, NIL, type Node, Refusal } from "./tree.ts";

/** Binary operators, from the loosest to the tightest. */
const LEVELS = [
  /\|\|(?!=)/y,
  /&&(?!=)/y,
  /<=>|===?|!=|=~|!~/y,
  /<=(?!>)|>=|<(?![<=])|>(?![>=])/y,
  /\|(?![|=])|\^(?!=)/y,
  /&(?![&=.])/y,
  /(?:<<|>>)(?!=)/y,
  /[+-](?!=)/y,
  /[*/%](?![*=])/y,
];
const ASSIGNMENT = /(?:\|\||&&|\*\*|<<|[-+*/%|&])?=(?![=~>])/y;
const SEVERAL_NAMES = /[a-z_]\w*(?:\s*,\s*[a-z_]\w*)+\s*=(?![=~>])/y;
const BODY_END = /[)}]|(?:end|else|elsif|when|rescue|ensure)\b|$/y;

export class Parser extends Cursor {
  /** Statements, up to whatever closes them. */
  statements(): Node {
    const steps: Node[] = [];
    for (this.takeHere(/[\s;]*/y); this.sees(BODY_END) === undefined; this.takeHere(/[\s;]*/y)) {
      steps.push(this.statement());
      this.take(/(?:)/y);
      if (!this.sees(/[;\n]/y) && this.sees(BODY_END) === undefined) throw this.unexpected("an operator or an end");
    }
    return steps.length > 1 ? { kind: "sequence", steps } : (steps[0] ?? NIL);
  }

  /** The code after a `#{`, and its `}`. */
  interpolated(): Node {
    const code = this.statements();
    this.expect(/\}/y, "}");
    return code;
  }

  /** The whole source, as the inside of a string. */
  template(): Node[] {
    return readParts(this, "double", "", () => this.interpolated());
  }

  /** The whole source, as code. */
  program(): Node {
    const code = this.statements();
    if (this.at < this.source.length) throw this.unexpected("the end of the code");
    return code;
  }

  private statement(): Node {
    let node = this.severalAssigned() ?? this.condition();
    for (;;) {
      const word = this.take(/(?:if|unless|rescue)\b/y);
      if (!word) return node;
      const other = this.condition();
      if (word === "rescue") node = rescued(node, other);
      else node = { kind: "if", test: other, yes: word === "if" ? node : NIL, no: word === "if" ? NIL : node };
    }
  }

  private severalAssigned(): Node | undefined {
    const names = this.takeHere(SEVERAL_NAMES)?.match(/\w+/g);
    if (!names) return undefined;
    const items = [this.expression()];
    while (this.take(/,/y)) items.push(this.expression());
    return { kind: "unpack", names, value: items.length > 1 ? { kind: "array", items } : (items[0] as Node) };
  }

  /** Expressions joined by `and`, `or` and `not`. */
  condition(): Node {
    let left = this.negation();
    for (let word = this.take(/(?:and|or)\b/y); word; word = this.take(/(?:and|or)\b/y))
      left = { kind: word === "and" ? "&&" : "||", left, right: this.negation() };
    return left;
  }

  private negation(): Node {
    const at = this.skipLines();
    if (!this.takeHere(/not\b/y)) return this.expression();
    return this.nested(() => call(at, this.negation(), "!"));
  }

  expression(): Node {
    return this.nested(() => {
      const test = this.range();
      if (!this.take(/\?/y)) return test;
      const yes = this.expression();
      this.expect(/:/y, ":");
      return { kind: "if", test, yes, no: this.expression() };
    });
  }

  private range(): Node {
    this.skipLines();
    const first = this.sees(/\.\./y) ? NIL : this.binary(0);
    const dots = this.take(/\.\.\.?/y);
    if (!dots) return first;
    const endless = this.sees(/\s*(?:[\]),]|then\b)/y);
    return { kind: "range", first, last: endless ? NIL : this.binary(0), exclusive: dots === "..." };
  }

  private binary(level: number): Node {
    const operators = LEVELS[level];
    if (!operators) return this.unary();
    let left = this.binary(level + 1);
    for (let operator = this.take(operators); operator; operator = this.take(operators)) {
      const at = this.at - operator.length;
      const right = this.binary(level + 1);
      left = operator === "&&" || operator === "||" ? { kind: operator, left, right } : call(at, left, operator, right);
    }
    return left;
  }

  private unary(): Node {
    const at = this.skipLines();
    // The minus of -2.5 belongs to the number, but that of -2 ** 2 does not.
    const sign = this.takeHere(/!|\+|-(?!\d)|-(?=[\d_.]+\s*\*\*)/y);
    if (sign) return this.nested(() => call(at, this.unary(), sign === "!" ? sign : `${sign}@`));
    const operand = readOperand(this);
    if (this.take(/\*\*(?!=)/y)) return this.nested(() => call(at, operand, "**", this.unary()));
    const operator = this.take(ASSIGNMENT);
    if (!operator) return operand;
    if (operand.kind !== "name" && !(operand.kind === "call" && operand.name === "[]" && operand.args.length === 1))
      throw new Refusal(at, "only a variable or an element such as record[key] can be assigned to");
    const value = this.expression();
    return {
      kind: "assign",
      at,
      target: operand,
      operator: operator.slice(0, -1),
      value: this.take(/rescue\b/y) ? rescued(value, this.expression()) : value,
    };
  }
}

function rescued(body: Node, fallback: Node): Node {
  return { kind: "rescue", body, rescues: [{ classes: [], name: undefined, body: fallback }] };
}
