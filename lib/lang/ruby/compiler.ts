// Turns the parser's tree into closures.
import { BadInput, messageOf } from "../../event/bad-input.ts";
import { Regex } from "../regex/regex.ts";
import { compileAssignment, variableFor } from "./assignments.ts";
import { compileCall } from "./calls.ts";
import { fits } from "./compare.ts";
import { toS } from "./convert.ts";
import { group, regexOf } from "./matching.ts";
import { ITEM_SIZE, OutOfMemory, run, spend } from "./run-state.ts";
import { type Code, type Compilation, Jump, Scope, type Surroundings } from "./scope.ts";
import { constantText } from "./syntax/literals.ts";
import { type Case, call, type Node, Refusal, type Rescue } from "./syntax/tree.ts";
import { PARENTS, Range, type Ruby, RubyClass, RubyError, truthy } from "./values.ts";

const CONSTANTS = new Map<string, Ruby>([
  ...["Object", ...PARENTS.keys()].map((name) => [name, new RubyClass(name)] as const),
  ["Encoding::UTF_8", "UTF-8"],
  ["Float::INFINITY", Number.POSITIVE_INFINITY],
  ["Math::PI", Math.PI],
]);
/** Functions that are called without parentheses or arguments. */
const BARE_FUNCTIONS = ["rand", "raise", "fail"];

export class Compiler implements Compilation {
  scope = new Scope();
  bounded = true;

  constructor(readonly surroundings: Surroundings) {}

  /** A whole expression, whose variables do not outlast one run. */
  compileWhole(node: Node): Code {
    const code = this.compile(node);
    if (this.scope.variables.size === 0) return code;
    const reset = this.scope.resetter();
    return () => {
      reset();
      return code();
    };
  }

  compile(node: Node): Code {
    switch (node.kind) {
      case "value": {
        const { value } = node;
        return () => value;
      }
      case "name":
        return this.name(node.at, node.name);
      case "constant":
        return this.constant(node.at, node.name);
      case "call":
        return compileCall(this, node);
      case "assign":
        return compileAssignment(this, node);
      case "unpack":
        return this.unpack(node.names, node.value);
      case "text":
        return this.text(node.parts);
      case "regex":
        return this.regex(node.at, node.parts, node.flags.replace(/[ou]/g, ""));
      case "array": {
        const items = this.all(node.items);
        return () => {
          spend(items.length * ITEM_SIZE);
          return items.map((item) => item());
        };
      }
      case "hash": {
        const pairs = node.pairs.map(([key, value]) => [this.compile(key), this.compile(value)] as const);
        return () => {
          spend((pairs.length + 2) * ITEM_SIZE);
          const hash = new Map<Ruby, Ruby>();
          for (const [key, value] of pairs) hash.set(key(), value());
          return hash;
        };
      }
      case "range": {
        const [first, last] = [this.compile(node.first), this.compile(node.last)];
        return () => new Range(first(), last(), node.exclusive);
      }
      case "&&":
      case "||": {
        const [left, right, enough] = [this.compile(node.left), this.compile(node.right), node.kind === "||"];
        return () => {
          const value = left();
          return truthy(value) === enough ? value : right();
        };
      }
      case "if": {
        const [test, yes, no] = [this.compile(node.test), this.compile(node.yes), this.compile(node.no)];
        return () => (truthy(test()) ? yes() : no());
      }
      case "case":
        return this.case(node);
      case "sequence":
        return this.all(node.steps).reduce((first, second) => () => {
          first();
          return second();
        });
      case "rescue":
        return this.rescue(this.compile(node.body), node.rescues);
      case "next":
      case "break": {
        if (!this.scope.outer) throw new Refusal(node.at, `${node.kind} works only in a block`);
        this.scope.jumps = true;
        const value = this.compile(node.value);
        return () => {
          throw new Jump(node.kind, value());
        };
      }
    }
  }

  private all(nodes: readonly Node[]): Code[] {
    return nodes.map((node) => this.compile(node));
  }

  private name(at: number, name: string): Code {
    const variable = this.scope.find(name === "_1" ? "it" : name) ?? this.surroundings.prepared?.get(name);
    if (variable) return () => variable.value;
    if (name === "$~") return () => run.lastMatch;
    const number = Number(name.slice(1)) || 0;
    if (name[0] === "$") return () => run.lastMatch && group(run.lastMatch, number);
    if (BARE_FUNCTIONS.includes(name)) return this.compile(call(at, undefined, name));
    const known = this.surroundings.name(name);
    if (known) return known;
    const hint = this.surroundings.record && name[0] !== "@" ? `a field is written record["${name}"]` : undefined;
    throw new Refusal(at, `nothing is called ${name} here`, hint);
  }

  private constant(at: number, name: string): Code {
    // A copy, as each look into the real environment is a call into C++.
    const value = name === "ENV" ? Object.freeze(new Map(Object.entries(process.env))) : CONSTANTS.get(name);
    if (value !== undefined) return () => value as Ruby;
    const field = this.surroundings.name(name);
    if (field) return field;
    const hint = /^[A-Z\d_]+$/.test(name) ? `an environment variable is written ENV["${name}"]` : undefined;
    throw new Refusal(at, `${name} is outside the Ruby that the router supports`, hint);
  }

  private unpack(names: readonly string[], source: Node): Code {
    const code = this.compile(source);
    const variables = names.map((name) => variableFor(this, name));
    return () => {
      const value = code();
      const items = Array.isArray(value) ? value : [value];
      for (const [index, variable] of variables.entries()) variable.value = items[index] ?? null;
      return value;
    };
  }

  private text(nodes: readonly Node[]): () => string {
    const parts = this.all(nodes);
    return () => {
      let text = "";
      for (const part of parts) text += toS(part());
      spend(text.length);
      return text;
    };
  }

  private regex(at: number, parts: readonly Node[], flags: string): Code {
    const source = constantText(parts);
    if (source === undefined) {
      this.bounded = false;
      const text = this.text(parts);
      return () => regexOf(text(), flags);
    }
    try {
      const regex = new Regex(source, flags);
      this.bounded &&= regex.bounded;
      return () => regex;
    } catch (error) {
      throw new Refusal(at, messageOf(error));
    }
  }

  private case(node: Case): Code {
    const subject = node.subject && this.compile(node.subject);
    const branches = node.branches.map(({ tests, body }) => ({ tests: this.all(tests), body: this.compile(body) }));
    const otherwise = this.compile(node.otherwise);
    return () => {
      const value = subject?.();
      for (const { tests, body } of branches)
        for (const test of tests) if (value === undefined ? truthy(test()) : fits(test(), value)) return body();
      return otherwise();
    };
  }

  private rescue(body: Code, rescues: readonly Rescue[]): Code {
    const handlers = rescues.map((rescue) => ({
      classes: this.all(rescue.classes),
      variable: rescue.name ? variableFor(this, rescue.name) : undefined,
      body: this.compile(rescue.body),
    }));
    return () => {
      try {
        return body();
      } catch (thrown) {
        if (!(thrown instanceof BadInput) || thrown instanceof OutOfMemory) throw thrown;
        const error = thrown instanceof RubyError ? thrown : new RubyError("ArgumentError", thrown.message);
        const handler = handlers.find(
          ({ classes }) => classes.length === 0 || classes.some((named) => fits(named(), error)),
        );
        if (!handler) throw error;
        if (handler.variable) handler.variable.value = error;
        return handler.body();
      }
    };
  }
}
