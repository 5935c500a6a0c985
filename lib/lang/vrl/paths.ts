// Reading and changing a place inside a value. A change copies the containers on its way, and shares the rest.
import { BadInput, MAX_DEPTH, tooDeep } from "../../event/bad-input.ts";
import type { Value } from "./value.ts";

/** A key, or an index, which counts from the end when negative. */
export type Step = string | number;

/** An index may come from an event, and must not be able to ask for gigabytes. */
const MOST_PADDING = 65_536;

function child(value: Value | undefined, step: Step): Value | undefined {
  if (typeof step === "string") return value instanceof Map ? value.get(step) : undefined;
  return Array.isArray(value) ? value.at(step) : undefined;
}

export function valueAt(root: Value | undefined, steps: readonly Step[], from = 0): Value | undefined {
  let value = root;
  for (let depth = from; depth < steps.length; depth++) value = child(value, steps[depth] as Step);
  return value;
}

/** Whatever is in the way is replaced, and an array that is too short is padded with nulls. */
export function withValueAt(root: Value | undefined, steps: readonly Step[], value: Value, from = 0): Value {
  const step = steps[from];
  if (step === undefined) return value;
  if (from >= MAX_DEPTH) throw tooDeep();
  const member = withValueAt(child(root, step), steps, value, from + 1);
  if (typeof step === "string") return new Map(root instanceof Map ? root : []).set(step, member);
  const items = Array.isArray(root) ? root : [];
  const missing = (step < 0 ? -step : step + 1) - items.length;
  if (missing > MOST_PADDING) throw new BadInput(`index ${step} is too far outside an array of ${items.length}`);
  const padding = new Array<Value>(Math.max(0, missing)).fill(null);
  return (step < 0 ? padding.concat(items) : items.concat(padding)).with(step, member);
}

export const isEmptyCollection = (value: Value): boolean =>
  value instanceof Map ? value.size === 0 : Array.isArray(value) && value.length === 0;

/** With `compact`, containers that this leaves empty go as well. */
export function withoutValueAt(root: Value, steps: readonly Step[], compact: boolean, from = 0): Value {
  const step = steps[from];
  if (step === undefined) return root instanceof Map ? new Map() : Array.isArray(root) ? [] : null;
  const member = child(root, step);
  if (member === undefined) return root;
  if (from < steps.length - 1) {
    const rest = withoutValueAt(member, steps, compact, from + 1);
    if (rest === member) return root;
    if (!compact || !isEmptyCollection(rest)) return withValueAt(root, [step], rest);
  }
  if (Array.isArray(root)) return root.toSpliced(step as number, 1);
  const copy = new Map(root as Map<string, Value>);
  copy.delete(step as string);
  return copy;
}
