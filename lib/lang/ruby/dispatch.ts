// Finds, once for each call in the code, the method of each class that could be meant.
import { didYouMean } from "../../config/problems.ts";
import { FUNCTIONS, TABLES, tableIndex } from "./methods/index.ts";
import type { Table } from "./methods/table.ts";
import { ITEM_SIZE, spend } from "./run-state.ts";
import { Refusal } from "./syntax/tree.ts";
import { asString, type Block, classOf, type Ruby, RubyError } from "./values.ts";

export type Argument = Ruby | Block;
export type Invoke = (self: Ruby, ...args: Argument[]) => Ruby;

/** A call, as far as the choice of its method goes. */
export interface Shape {
  readonly at: number;
  readonly name: string;
  readonly count: number;
  readonly block: boolean;
}

const OUTSIDE_WORLD = /^(?:(?:File|Dir|IO|Kernel|Process|Open3|\w*Socket|Resolv)\.|(?:system|exec|spawn|open|eval)$)/;

function refusal({ at, name, count, block }: Shape, tables: readonly Table[]): Refusal {
  const known = tables.flatMap((table) => table.names);
  if (known.includes(name)) {
    const form = `${count} argument${count === 1 ? "" : "s"} and ${block ? "a" : "no"} block`;
    return new Refusal(at, `${name} is not supported with ${form}`);
  }
  const hint = OUTSIDE_WORLD.test(name)
    ? "an expression cannot reach files, processes or the network: pass the value in ENV"
    : didYouMean(name, known);
  return new Refusal(at, `${name} is outside the Ruby that the router supports`, hint);
}

/** These mostly hand back what was there before, and count for themselves whatever they do make. */
const UNCOUNTED = /^(?:\[\]=?|slice|at|dig|fetch|store|\+|<<)$/;

/** Counts what a method made. */
function counted(result: Ruby | undefined, self: Ruby): Ruby {
  if (typeof result === "string") spend(result.length);
  else if (typeof result !== "object" || result === self) return result ?? null;
  else if (Array.isArray(result)) spend(result.length * ITEM_SIZE);
  else if (result instanceof Map) spend(result.size * ITEM_SIZE);
  return result;
}

export function findMethod(shape: Shape): Invoke {
  const { name, count, block } = shape;
  const methods = TABLES.map((table) => table.find(name, count, block));
  if (!methods.some(Boolean)) throw refusal(shape, TABLES);
  const counts = !UNCOUNTED.test(name);
  return (receiver, ...args) => {
    // Bytes that are not UTF-8 are a string too.
    const self = typeof receiver === "object" && receiver instanceof Uint8Array ? asString(receiver) : receiver;
    const method = methods[tableIndex(self)];
    if (method) return counts ? counted(method(self, ...args), self) : (method(self, ...args) ?? null);
    const owner = self === null ? "nil" : `an instance of ${classOf(self)}`;
    throw new RubyError("NoMethodError", `undefined method '${name}' for ${owner}`);
  };
}

export function findFunction(shape: Shape): Invoke {
  const method = FUNCTIONS.find(shape.name, shape.count, shape.block);
  if (!method) throw refusal(shape, [FUNCTIONS]);
  return (_, ...args) => counted(method(null, ...args), null);
}
