// How a field's next value joins what the group has so far.
import { addUnique, float, numberOf, type Value, WholeFloat } from "../../../lib/index.ts";

/** Gives the new value, which may be `held` with items appended; undefined if `next` is of a kind that does not fit. */
export type Strategy = (held: Value | undefined, next: Value) => Value | undefined;

const isInteger = (value: Value) => typeof value === "bigint" || Number.isSafeInteger(value);

function add(held: Value, next: Value): Value {
  const sum = (numberOf(held) ?? 0) + (numberOf(next) ?? 0);
  if (held instanceof WholeFloat || !isInteger(held) || !isInteger(next)) return float(sum);
  if (typeof held === "number" && typeof next === "number" && Number.isSafeInteger(sum)) return sum;
  const exact = BigInt(held as number) + BigInt(next as number);
  return exact === BigInt.asIntN(64, exact) ? exact : float(sum);
}

const numeric =
  (join: (held: Value, next: Value) => Value): Strategy =>
  (held, next) => {
    if (numberOf(next) === undefined) return undefined;
    return held === undefined || numberOf(held) === undefined ? next : join(held, next);
  };

/** Integers past 2^53 are compared as they are. */
const size = (value: Value) => (typeof value === "bigint" ? value : (numberOf(value) as number));

const joinedBy =
  (separator: string): Strategy =>
  (held, next) => {
    if (typeof next !== "string") return undefined;
    return typeof held === "string" ? held + separator + next : next;
  };

const bySpace = joinedBy(" ");

function append(held: Value | undefined, items: readonly Value[]): Value[] {
  const list = Array.isArray(held) ? held : [];
  for (const item of items) list.push(item);
  return list;
}

const arrayThat =
  (beats: (next: number, held: number) => boolean): Strategy =>
  (held, next) => {
    if (!Array.isArray(next)) return undefined;
    return Array.isArray(held) && !beats(next.length, held.length) ? held : next;
  };

const discard: Strategy = (held, next) => (held === undefined ? next : held);
const sum = numeric(add);

export const STRATEGIES = {
  array: (held, next) => append(held, [next]),
  concat: (held, next) => (Array.isArray(held ?? next) ? append(held, [next].flat()) : bySpace(held, next)),
  concat_newline: joinedBy("\n"),
  concat_raw: joinedBy(""),
  discard,
  flat_unique: (held, next) => addUnique(append(held, []), next instanceof Map ? next.values() : [next].flat()),
  longest_array: arrayThat((next, held) => next > held),
  max: numeric((held, next) => (size(next) > size(held) ? next : held)),
  min: numeric((held, next) => (size(next) < size(held) ? next : held)),
  retain: (held, next) => next ?? held ?? null,
  shortest_array: arrayThat((next, held) => next < held),
  sum,
} as const satisfies Record<string, Strategy>;

/** For a field without a strategy: numbers are summed, and of anything else the first is kept. */
export const usual: Strategy = (held, next) => (numberOf(held) === undefined ? discard : sum)(held, next);
