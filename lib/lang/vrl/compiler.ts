// Turns the tree of a program into closures, once.
import { messageOf } from "../../event/bad-input.ts";
import { float } from "../../event/value.ts";
import { type Caller, compileCall } from "./calls.ts";
import { Abort, both, type Code, constant, demand, either, orElse, Return, untilReturn } from "./code.ts";
import type { Catalog } from "./functions/catalog.ts";
import { OPERATIONS, resultKinds } from "./operators.ts";
import { valueAt } from "./paths.ts";
import { Pattern } from "./pattern.ts";
import { Scope } from "./scope.ts";
import type { Callback, Environment, Path } from "./signature.ts";
import {
  type Assignment,
  type Block,
  type Closure,
  changesAnything,
  Diagnostic,
  type If,
  type Node,
  type Operation,
  type Query,
} from "./syntax.ts";
import { type Place, placeIn, Target } from "./target.ts";
import { Timestamp } from "./timestamp.ts";
import {
  ANY,
  ARRAY,
  asBoolean,
  asText,
  BOOLEAN,
  type Kinds,
  kindOf,
  NULL,
  OBJECT,
  STRING,
  sortedEntries,
  type Value,
} from "./value.ts";

/** What `ok, err =` leaves in `ok` after an error, if the type is certain. Otherwise it is null. */
const EMPTY_VALUES: Value[] = ["", 0, float(0), false, new Timestamp(0, 0), [], new Map()];

const isRoot = ({ root, steps }: Query) => root === "event" && steps.length === 0;

export class Compiler implements Caller {
  readonly target = new Target();
  readonly scope = new Scope();
  /** Whether the program has no loop, and no regex that could backtrack for long. */
  bounded = true;
  /** What the program's own `return` statements can give. */
  returned: Kinds = 0;
  /**
   * Set at run time by an `abort` or a `return` that stands in nothing but blocks and ifs. Most do, and a throw would
   * cost more than the rest of a short program.
   */
  ending: "abort" | "return" | undefined;
  private inClosure = false;

  constructor(
    readonly text: string,
    readonly environment: Environment,
    private readonly catalog: Catalog,
    private readonly readOnly: boolean,
  ) {}

  value(node: Node): Code {
    return this.compile(node, true, false);
  }

  /** `used` is false if nothing looks at the result. `outermost` allows the use of `ending`. */
  compile(node: Node, used: boolean, outermost: boolean): Code {
    switch (node.type) {
      case "literal":
        if (node.value instanceof Pattern && !node.value.regex.bounded) this.bounded = false;
        return constant(node.value);
      case "array":
        return this.container(node.items, ARRAY, (items) => items);
      case "object": {
        const entries = sortedEntries(node.entries);
        const build = (items: Value[]) => new Map(entries.map(([key], index) => [key, items[index] as Value]));
        return this.container(
          entries.map(([, item]) => item),
          OBJECT,
          build,
        );
      }
      case "query":
        return this.query(node);
      case "not": {
        const { run } = demand(this.value(node.operand), BOOLEAN, node.operand, "non-boolean negation");
        return { run: () => !asBoolean(run()), kinds: BOOLEAN };
      }
      case "operation":
        return this.operation(node);
      case "assignment":
        return this.assignment(node, used);
      case "call":
        return compileCall(this, node, this.catalog.find(node.callee), used);
      case "block":
        return node.scoped
          ? this.scope.inBlock(() => this.block(node, used, outermost))
          : this.block(node, used, false);
      case "if":
        return this.conditional(node, used, outermost);
      default:
        return this.exit(node.type, node.operand, outermost);
    }
  }

  private container(nodes: readonly Node[], kinds: Kinds, build: (items: Value[]) => Value): Code {
    const items = nodes.map((node) => this.value(node));
    const run = () => build(items.map((item) => item.run()));
    return items.every((item) => item.constant !== undefined) ? constant(run()) : { run, kinds };
  }

  private block({ statements }: Block, used: boolean, outermost: boolean): Code {
    const codes = statements.map((node, index) =>
      this.compile(node, used && index === statements.length - 1, outermost),
    );
    const last = codes.at(-1) ?? constant(null);
    if (codes.length <= 1) return last;
    const runs = codes.map(({ run }) => run);
    const run = () => {
      let result: Value = null;
      for (let index = 0; index < runs.length && this.ending === undefined; index++)
        result = (runs[index] as Code["run"])();
      return result;
    };
    return { run, kinds: last.kinds };
  }

  private conditional({ condition, consequent, alternative }: If, used: boolean, outermost: boolean): Code {
    const test = demand(this.value(condition), BOOLEAN, condition, "non-boolean predicate").run;
    const branch = (node: Node) => this.scope.inBranch(() => this.compile(node, used, outermost));
    const [yes, no] = [branch(consequent), alternative ? branch(alternative) : constant(null)];
    return { run: () => (asBoolean(test()) ? yes.run() : no.run()), kinds: yes.kinds | no.kinds };
  }

  private exit(type: "abort" | "return", operand: Node | undefined, outermost: boolean): Code {
    const code = operand ? this.value(operand) : constant("aborted");
    if (type === "return") this.returned |= code.kinds;
    else if (operand) demand(code, STRING, operand, "non-string abort message");
    const run = () => {
      const value = code.run();
      if (!outermost) throw type === "abort" ? new Abort(asText(value)) : new Return(value);
      this.ending = type;
      return value;
    };
    return { run, kinds: 0 };
  }

  private operation({ operator, left: leftNode, right: rightNode }: Operation): Code {
    const operate = OPERATIONS[operator];
    const left = operator === "??" ? this.scope.inBranch(() => this.value(leftNode)) : this.value(leftNode);
    const right = operate ? this.value(rightNode) : this.scope.inBranch(() => this.value(rightNode));
    if (operator === "|") {
      demand(left, OBJECT, leftNode, "only objects can be merged");
      demand(right, OBJECT, rightNode, "only objects can be merged");
    }
    const [first, second] = [left.run, right.run];
    if (operate)
      return { run: () => operate(first(), second()), kinds: resultKinds(operator, left.kinds, right.kinds) };
    if (operator === "&&") return { run: both(first, second), kinds: BOOLEAN };
    if (operator === "||") return { run: either(first, second), kinds: (left.kinds & ~NULL) | right.kinds };
    return { run: orElse(left.runTersely ?? first, second), kinds: left.kinds | right.kinds };
  }

  private query(query: Query): Code {
    const { root, steps } = query;
    if (typeof root !== "string" && root.type === "variable" && steps.length === 0) {
      const variable = this.scope.read(root);
      return { run: () => variable.value, kinds: variable.kinds };
    }
    const { get } = this.place(query, false);
    return { run: () => get() ?? null, kinds: ANY };
  }

  private place(query: Query, changes: boolean): Place {
    const { root, steps } = query;
    if (typeof root === "string") {
      if (changes && this.readOnly)
        throw new Diagnostic(query, "a condition cannot change the event", "to compare, write ==");
      return root === "event" ? this.target.eventPlace(steps, this.inClosure) : this.target.metadataPlace(steps);
    }
    if (root.type === "variable") return placeIn(this.scope.read(root), steps);
    const { run } = this.value(root);
    return { ...placeIn({ value: null }, steps), get: () => valueAt(run(), steps) };
  }

  path(query: Query, changes: boolean): Path {
    return { ...this.place(query, changes), steps: query.steps, root: this.query({ ...query, steps: [] }).run };
  }

  private setter(query: Query, kinds: Kinds): Place["set"] {
    const { root, steps } = query;
    if (typeof root === "string" || root.type !== "variable") return this.place(query, true).set;
    const whole = steps.length === 0 ? kinds : typeof steps[0] === "string" ? OBJECT : ARRAY;
    return placeIn(this.scope.assign(root, whole), steps).set;
  }

  private assignment(node: Assignment, used: boolean): Code {
    const { target, errorTarget, merges, value } = node;
    const source: Node = merges ? { ...node, type: "operation", operator: "|", left: target, right: value } : value;
    if (errorTarget) return this.catching(target, errorTarget, source);
    const editsBytes = isRoot(target) && !(used || this.inClosure || this.readOnly);
    if (editsBytes && merges && !changesAnything(value)) return this.mergeIntoRoot(value);
    const { run, runPacked, kinds } = this.value(source);
    if (editsBytes && runPacked) return { run: () => this.target.replace(runPacked()) ?? null, kinds };
    const set = this.setter(target, kinds);
    const assign = () => {
      const result = run();
      set(result);
      return result;
    };
    return { run: assign, kinds };
  }

  /** `. |= fields`, which need not decode the record. */
  private mergeIntoRoot(value: Node): Code {
    const { run, runPacked = run } = demand(this.value(value), OBJECT, value, "only objects can be merged");
    return { run: () => this.target.merge(runPacked()) ?? null, kinds: OBJECT };
  }

  private catching(target: Query, errorTarget: Query, source: Node): Code {
    const { run, kinds } = this.scope.inBranch(() => this.value(source));
    const empty = EMPTY_VALUES.find((value) => kindOf(value) === kinds) ?? null;
    const setResult = this.setter(target, kinds | kindOf(empty));
    const setError = this.setter(errorTarget, STRING | NULL);
    const attempt = () => {
      let result = empty;
      let message: string | null = null;
      try {
        result = run();
      } catch (error) {
        message = messageOf(error);
      }
      setResult(result);
      setError(message);
      return message ?? result;
    };
    return { run: attempt, kinds: kinds | STRING };
  }

  closure({ variables, body }: Closure, returns: Kinds): Callback {
    const { scope, inClosure, returned } = this;
    this.bounded = false;
    this.inClosure = true;
    this.returned = 0;
    return scope.inBlock(() => {
      const [first, second] = variables.map((name) => Object.assign(scope.declare(name, ANY), { used: true }));
      const code = scope.inBranch(() => this.value(body));
      for (const kinds of [code.kinds, this.returned])
        demand({ ...code, kinds }, returns, body, "type mismatch in closure return type");
      this.inClosure = inClosure;
      this.returned = returned;
      return (key, value = null) => {
        if (first) first.value = key;
        if (second) second.value = value;
        return untilReturn(code.run);
      };
    });
  }
}
