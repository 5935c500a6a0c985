// For state that is kept as decoded values.
import { type Value, WholeFloat } from "../event/value.ts";
import { spell } from "./kept.ts";

/** About how much memory the value takes. */
export function weigh(value: Value | undefined): number {
  if (typeof value === "string" || value instanceof Uint8Array) return 32 + value.length;
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + weigh(item), 48);
  if (!(value instanceof Map)) return value === undefined ? 0 : 16;
  let size = 256;
  for (const [key, item] of value) size += weigh(key) + weigh(item);
  return size;
}

export function numberOf(value: Value | undefined): number | undefined {
  if (value instanceof WholeFloat) return value.value;
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
}

/** Below this, looking through a list costs less than an index of it would. */
const LEAST_INDEXED = 16;
const indexes = new WeakMap<Value[], Set<string>>();

/** Appends the items that `list` does not hold yet. Nothing else may change the list. */
export function addUnique(list: Value[], items: Iterable<Value>): Value[] {
  const known = indexes.get(list) ?? new Set(list.map(spell));
  for (const item of items) if (known.size < known.add(spell(item)).size) list.push(item);
  if (list.length >= LEAST_INDEXED) indexes.set(list, known);
  return list;
}
