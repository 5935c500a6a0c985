// Compiles calls and their blocks.
import { Field } from "../../event/field.ts";
import { placeOf, variableFor } from "./assignments.ts";
import { type Argument, findFunction, findMethod, type Invoke } from "./dispatch.ts";
import { group } from "./matching.ts";
import { run } from "./run-state.ts";
import { type Code, type Compilation, catching, Scope } from "./scope.ts";
import { constantText } from "./syntax/literals.ts";
import { type BlockNode, type Call, call, type Node, type Pattern, Refusal } from "./syntax/tree.ts";
import { type Block, type Ruby, Sym } from "./values.ts";

/** What these do to a string in place, the method without the `!` does to a copy. */
const STRING_CHANGERS =
  /^(?:g?sub|[lr]?strip|chomp|chop|upcase|downcase|capitalize|tr|delete\w*|squeeze|scrub|encode)!$/;
/** These may take a pattern from a string, which nobody has looked at. */
const TAKES_PATTERN = /^(?:match\??|Regexp\.(?:new|compile))$/;
/** What an EventTime knows that its seconds do not. */
const PRECISE = /^(?:to_f|nsec|usec|to_time|strftime|iso8601|utc)$/;
/** Methods of values that a constant may stand for. Any other is looked for among the functions. */
const ON_CONSTANTS = /^(?:===?|!=|name|to_s)$/;

export function compileCall(compilation: Compilation, node: Call): Code {
  const { receiver, name, args } = node;
  const [first] = args;
  if (/^(?:reduce|inject)$/.test(name) && !node.block) return compileCall(compilation, withOperatorBlock(node));
  if (receiver?.kind === "constant" && receiver.name !== "ENV" && !ON_CONSTANTS.test(name))
    return compileCall(compilation, {
      ...node,
      at: receiver.at,
      receiver: undefined,
      name: `${receiver.name}.${name}`,
    });
  if (receiver && (name === "<<" || STRING_CHANGERS.test(name))) {
    const change = compileChange(compilation, node, receiver);
    if (change) return change;
  }
  if (TAKES_PATTERN.test(name) && first?.kind !== "regex" && receiver?.kind !== "regex") compilation.bounded = false;
  const self = receiver ? compileOperand(compilation, receiver, PRECISE.test(name)) : () => null;
  const code = compileSend(compilation, node, self);
  if (name === "=~" && receiver?.kind === "regex") return bindingNames(compilation, receiver.parts, code);
  return withShortcut(compilation, node, code);
}

function compileOperand(compilation: Compilation, node: Node, precise: boolean): Code {
  const isTime = node.kind === "name" && node.name === "time" && !compilation.scope.find("time");
  return (precise && isTime && compilation.surroundings.preciseTime) || compilation.compile(node);
}

function compileSend(compilation: Compilation, node: Call, self: Code): Code {
  const { at, name, safe } = node;
  const shape = { at, name, count: node.args.length, block: node.block !== undefined };
  const invoke = node.receiver ? findMethod(shape) : findFunction(shape);
  const args: (() => Argument)[] = node.args.map((arg) => compileOperand(compilation, arg, name === "Time.at"));
  const block = node.block && compileBlock(compilation, node.block);
  if (block) args.unshift(() => block.run);
  const send = sender(invoke, args);
  const code = !safe
    ? () => send(self())
    : () => {
        const value = self();
        return value === null ? null : send(value);
      };
  return block?.jumps ? catching("break", code) : code;
}

/** Most calls have few arguments, and need no array for them. */
function sender(invoke: Invoke, args: readonly (() => Argument)[]): (self: Ruby) => Ruby {
  const [first, second] = args;
  if (!first) return invoke;
  if (!second) return (self) => invoke(self, first());
  if (args.length === 2) return (self) => invoke(self, first(), second());
  return (self) => invoke(self, ...args.map((arg) => arg()));
}

function compileBlock(compilation: Compilation, { params, body }: BlockNode): { run: Block; jumps: boolean } {
  const outer = compilation.scope;
  const scope = new Scope(outer);
  compilation.scope = scope;
  compilation.bounded = false;
  const [first = "_"] = params;
  const bind = binder(scope, params.length > 1 ? params : first);
  const plain = compilation.compile(body);
  const code = scope.jumps ? catching("next", plain) : plain;
  const reset = scope.resetter();
  compilation.scope = outer;
  return {
    jumps: scope.jumps,
    run(one, two, three = null) {
      reset();
      bind(two === undefined || params.length === 1 ? one : [one, two, three]);
      return code();
    },
  };
}

function binder(scope: Scope, pattern: Pattern): (value: Ruby) => void {
  if (typeof pattern === "string") {
    const variable = scope.declare(pattern);
    return (value) => {
      variable.value = value;
    };
  }
  const binders = pattern.map((inner) => binder(scope, inner));
  return (value) => {
    const items = Array.isArray(value) ? value : [value];
    for (const [index, bind] of binders.entries()) bind(items[index] ?? null);
  };
}

/** `inject(:+)` is `inject { |a, b| a + b }`. */
function withOperatorBlock(node: Call): Call {
  const { at, args } = node;
  const last = args.at(-1);
  if (last?.kind !== "value" || !(last.value instanceof Sym)) throw new Refusal(at, `${node.name} needs a block`);
  const body = call(at, { kind: "name", at, name: "a" }, last.value.name, { kind: "name", at, name: "b" });
  return { ...node, args: args.slice(0, -1), block: { params: ["a", "b"], body } };
}

/** `<<` and methods such as `gsub!`, which put a changed string back where it came from. */
function compileChange(compilation: Compilation, node: Call, receiver: Node): Code | undefined {
  const appends = node.name === "<<";
  // In `text << a << b`, both go to `text`.
  let target: Node | undefined = receiver;
  while (appends && target?.kind === "call" && target.name === "<<") target = target.receiver;
  if (target !== receiver && (target?.kind === "name" || pathOf(target)))
    return compilation.compile({ kind: "sequence", steps: [receiver, { ...node, receiver: target }] });
  const name = node.name.replace("!", "");
  const isVariable = receiver.kind === "name" && compilation.scope.find(receiver.name);
  // A variable may be one of several names for its string, and the others would miss the change.
  const place = receiver.kind !== "name" || (isVariable && appends) ? placeOf(compilation, receiver) : undefined;
  if (!place && appends) return undefined;
  if (!place)
    throw new Refusal(
      node.at,
      `${node.name} works only on an element such as record[key]`,
      `use the result of ${name}`,
    );
  let old: Ruby = null;
  const change = compileSend(compilation, { ...node, name }, () => old);
  return () => {
    place.locate();
    old = place.read();
    const result = change();
    if (typeof old !== "string") return result;
    if (result !== old) place.alter(result);
    return appends || result !== old ? result : null;
  };
}

/** `/(?<name>...)/ =~ text` makes a variable of each name. */
function bindingNames(compilation: Compilation, parts: readonly Node[], code: Code): Code {
  const names = constantText(parts)?.match(/(?<=\(\?<)[a-z_]\w*(?=>)/g) ?? [];
  const variables = names.map((name) => [name, variableFor(compilation, name)] as const);
  return () => {
    const position = code();
    for (const [name, variable] of variables)
      variable.value = position !== null && run.lastMatch ? group(run.lastMatch, name) : null;
    return position;
  };
}

/** The keys of `record["a"]["b"]` or `record.dig("a", 0)`, if they are all constants. */
function pathOf(node: Node | undefined): (string | number)[] | undefined {
  if (node?.kind === "name") return node.name === "record" ? [] : undefined;
  if (node?.kind !== "call" || node.block || !(node.name === "dig" || (node.name === "[]" && node.args.length === 1)))
    return undefined;
  const keys = node.args.map((arg) => (arg.kind === "value" ? arg.value : null));
  const isKey = (key: Ruby): key is string | number => typeof key === "string" || Number.isSafeInteger(key);
  return keys.every(isKey) ? pathOf(node.receiver)?.concat(keys) : undefined;
}

/** Reads a constant path straight from the record's bytes. `code` deals with all but the plain cases. */
function withShortcut({ scope, surroundings: { record } }: Compilation, node: Call, code: Code): Code {
  const [key, ...below] = pathOf(node) ?? [];
  if (!record || scope.find("record") || typeof key !== "string") return code;
  const field = Field.of(key, ...below);
  if (below.length === 0) return () => record.read(key, field) ?? null;
  return () => record.peek(field) ?? code();
}
