// Matches a call with its function's declaration.
import { BadInput, messageOf } from "../../event/bad-input.ts";
import { Packed } from "../../event/value.ts";
import { Abort, type Code, demand } from "./code.ts";
import {
  type Callback,
  type Definition,
  type Environment,
  type Input,
  LIKE_ARGUMENT,
  type Parameter,
  type Path,
} from "./signature.ts";
import { type Call, type Closure, Diagnostic, type Node, type Query, type Span } from "./syntax.ts";
import { ANY, type Kinds } from "./value.ts";

/** What a call needs of the compiler. */
export interface Caller {
  readonly text: string;
  readonly environment: Environment;
  value(node: Node): Code;
  path(query: Query, changes: boolean): Path;
  closure(closure: Closure, returns: Kinds): Callback;
}

const namedInputs = ({ inputs }: Definition) => inputs.filter((input) => "name" in input);

function usage(name: string, definition: Definition): string {
  const names = namedInputs(definition).map((input) => (input.required ? input.name : `[${input.name}]`));
  const closure = definition.inputs.find((input) => input.role === "closure");
  const tail = closure ? ` -> |${closure.variables === 1 ? "item" : "key, value"}| { ... }` : "";
  return `it is called as ${name}(${names.join(", ")})${tail}`;
}

/** Arguments with a keyword take their places first, and the others fill the gaps in order. */
function matchArguments(call: Call, definition: Definition, hint: string): Map<Input, Node> {
  const inputs = namedInputs(definition);
  const matched = new Map<Input, Node>();
  for (const { keyword, value } of call.arguments) {
    if (!keyword) continue;
    const input = inputs.find(({ name }) => name === keyword.name);
    if (!input) throw new Diagnostic(keyword, `unknown function argument keyword ${keyword.name}`, hint);
    if (matched.has(input)) throw new Diagnostic(keyword, `the argument ${keyword.name} is given twice`, hint);
    matched.set(input, value);
  }
  for (const { keyword, value } of call.arguments) {
    if (keyword) continue;
    const input = inputs.find((candidate) => !matched.has(candidate));
    if (!input) throw new Diagnostic(value, "too many function arguments", hint);
    matched.set(input, value);
  }
  const missing = inputs.find((input) => input.required && !matched.has(input));
  if (missing) throw new Diagnostic(call, `missing function argument ${missing.name}`, hint);
  return matched;
}

/** Gives an argument as the function wants it. */
type Supply = (() => unknown) & { readonly isConstant?: true };

const always = (value: unknown): Supply => Object.assign(() => value, { isConstant: true as const });

function atStart<Result>(span: Span, problem: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Diagnostic(span, `${problem}: ${messageOf(error)}`);
  }
}

function compileArgument({ name, kinds, read }: Parameter<unknown>, code: Code, node: Node): Supply {
  const { run, constant } = demand(code, kinds, node, `invalid argument type for ${name}`);
  // What a function works on may be bad without the program being so: it can handle the error.
  if (constant === undefined || name === "value") return () => read(run());
  return always(atStart(node, `invalid argument ${name}`, () => read(constant)));
}

/** The short forms spare an array for each call. */
function invoker<Result>(run: (...values: unknown[]) => Result, inputs: readonly Supply[]): () => Result {
  const [a, b, c, d] = inputs;
  if (!a) return run;
  if (!b) return () => run(a());
  if (!c) return () => run(a(), b());
  if (!d) return () => run(a(), b(), c());
  return () => run(...inputs.map((input) => input()));
}

export function compileCall(caller: Caller, call: Call, definition: Definition, used: boolean): Code {
  const { name } = call.callee;
  const { text, environment } = caller;
  const hint = usage(name, definition);
  const matched = matchArguments(call, definition, hint);
  if (call.closure && !definition.inputs.some(({ role }) => role === "closure"))
    throw new Diagnostic(call.closure, `${name} takes no closure`, hint);
  let first: Code | undefined;
  let firstKinds: Kinds | undefined;
  const inputs = definition.inputs.map((input): Supply => {
    const node = matched.get(input);
    if (input.role === "site") {
      const [span] = matched.values();
      return always({ environment, used, firstArgument: text.slice(span?.start ?? 0, span?.end ?? 0) });
    }
    if (input.role === "closure") {
      if (call.closure?.variables.length === input.variables)
        return always(caller.closure(call.closure, input.returns));
      throw new Diagnostic(call.closure ?? call, `${name} needs a closure with ${input.variables} variables`, hint);
    }
    if (input.role === "path") {
      if (node?.type === "query") return always(caller.path(node, input.changes));
      throw new Diagnostic(node ?? call, `${name} needs a path, such as .field`, hint);
    }
    if (!node) return always(input.fallback === undefined ? undefined : input.read(input.fallback));
    const code = caller.value(node);
    first ??= code;
    firstKinds ??= code.kinds & input.kinds;
    return compileArgument(input, code, node);
  });
  const options = inputs.slice(1);
  if (definition.check && options.every(({ isConstant }) => isConstant))
    atStart(call, `invalid arguments for ${name}`, () => definition.check?.(...options.map((option) => option())));
  const explain = explainer(call, text);
  const runTersely = invoker(definition.run, inputs);
  const packed = packedInvoker(name, definition, inputs, first);
  const kinds = definition.returns === LIKE_ARGUMENT ? (firstKinds ?? ANY) : definition.returns;
  return { run: explain(runTersely), runTersely, runPacked: packed && explain(packed), kinds };
}

/** Has errors say which call they come from, in Vector's words, as a program can store them. */
function explainer({ callee, start, end }: Call, text: string) {
  let place: string | undefined;
  return <Result>(invoke: () => Result) =>
    () => {
      try {
        return invoke();
      } catch (error) {
        if (error instanceof Abort) throw error;
        place ??= [start, end].map((at) => Buffer.byteLength(text.slice(0, at))).join(":");
        throw new BadInput(`function call error for "${callee.name}" at (${place}): ${messageOf(error)}`);
      }
    };
}

function packedInvoker(name: string, { run, pack }: Definition, inputs: readonly Supply[], first: Code | undefined) {
  if (pack) return invoker((...values) => pack(...values) ?? run(...values), inputs);
  // Vector's type checker makes programs wrap what they parse in `object!`.
  const inner = name === "object" ? first?.runPacked : undefined;
  return inner && invoker((value) => (value instanceof Packed ? value : run(value)), [inner]);
}
