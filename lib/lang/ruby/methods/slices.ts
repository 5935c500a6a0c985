import { asIndex, Range, type Ruby } from "../values.ts";

/** Where `[range]` or `[start, count]` starts and ends among `length` items. Null if it starts outside them. */
export function sliceOf(length: number, which: Ruby, count: Ruby = null): [start: number, end: number] | null {
  const position = (index: Ruby) => (asIndex(index) < 0 ? asIndex(index) + length : asIndex(index));
  const start = position(which instanceof Range ? (which.first ?? 0) : which);
  if (start < 0 || start > length) return null;
  if (!(which instanceof Range)) return asIndex(count) < 0 ? null : [start, start + asIndex(count)];
  const end = which.last === null ? length : position(which.last) + (which.exclusive ? 0 : 1);
  return [start, Math.max(start, end)];
}
