// Assignments, and the changes to strings that act as one: strings cannot change in place here.
import { findMethod } from "./dispatch.ts";
import { RecordHash } from "./record.ts";
import { run } from "./run-state.ts";
import type { Code, Compilation, Variable } from "./scope.ts";
import { type Assignment, type Node, Refusal } from "./syntax/tree.ts";
import { type Ruby, truthy } from "./values.ts";

/** A variable or an element. `locate` works out which element, and comes before the others. */
export interface Place {
  locate(): void;
  read(): Ruby;
  write(value: Ruby): void;
  /** Puts a changed string where the old one was, as if that had itself been changed. */
  alter(value: Ruby): void;
}

export function variableFor({ scope }: Compilation, name: string): Variable {
  return scope.find(name) ?? scope.declare(name);
}

function variablePlace(compilation: Compilation, at: number, name: string): Place {
  const { prepared, record } = compilation.surroundings;
  if (name[0] === "$" || (name[0] === "@" && !prepared))
    throw new Refusal(at, `${name} cannot be assigned to here`, "nothing is kept from one event to the next");
  if (name === "record" && record) throw new Refusal(at, "record cannot be assigned to", "use record.replace(...)");
  if (name[0] === "@" && !prepared?.has(name)) prepared?.set(name, { value: null });
  const variable = prepared?.get(name) ?? variableFor(compilation, name);
  const write = (value: Ruby) => {
    variable.value = value;
  };
  return { locate() {}, read: () => variable.value, write, alter: write };
}

function elementPlace(compilation: Compilation, at: number, receiver: Node, index: Node): Place {
  const [findContainer, findKey] = [compilation.compile(receiver), compilation.compile(index)];
  const get = findMethod({ at, name: "[]", count: 1, block: false });
  const set = findMethod({ at, name: "[]=", count: 2, block: false });
  let container: Ruby = null;
  let key: Ruby = null;
  return {
    locate() {
      container = findContainer();
      key = findKey();
    },
    read: () => get(container, key),
    write: (value) => set(container, key, value),
    alter(value) {
      if (container instanceof RecordHash) container.lend(String(key), value);
      else if (typeof container !== "string") set(container, key, value);
      run.edited = true;
    },
  };
}

/** Undefined if the node names no place. */
export function placeOf(compilation: Compilation, node: Node): Place | undefined {
  if (node.kind === "name") return variablePlace(compilation, node.at, node.name);
  if (node.kind !== "call" || node.name !== "[]" || !node.receiver || node.safe) return undefined;
  const [index, extra] = node.args;
  return index && !extra ? elementPlace(compilation, node.at, node.receiver, index) : undefined;
}

export function compileAssignment(compilation: Compilation, { at, target, operator, value }: Assignment): Code {
  // In `tag = tag + "x"` the second is still the event's.
  const outer =
    target.kind === "name" && !compilation.scope.find(target.name) && compilation.surroundings.name(target.name);
  const early = outer ? compilation.compile(value) : undefined;
  const place = placeOf(compilation, target);
  if (!place) throw new Refusal(at, "this cannot be assigned to");
  const compute = early ?? compilation.compile(value);
  const read = (operator && outer) || place.read;
  const logical = operator === "||" || operator === "&&";
  const combine = operator && !logical ? findMethod({ at, name: operator, count: 1, block: false }) : undefined;
  return () => {
    place.locate();
    const old = operator ? read() : null;
    const keeps = logical && truthy(old) === (operator === "||");
    const result = keeps ? old : combine ? combine(old, compute()) : compute();
    if (!keeps || outer) place.write(result);
    return result;
  };
}
