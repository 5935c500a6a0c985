// Adds up the snapshots of several workers.
import type { BufferSnapshot, PluginSnapshot, Snapshot } from "./snapshot.ts";

export function sumOf<Item>(items: readonly Item[], figure: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + figure(item), 0);
}

/** Numbers are added, lists joined and objects added key by key. Of anything else, the first that is set stays. */
export function add<Figures>(a: Figures, b: Figures): Figures {
  if (typeof a === "number" && typeof b === "number") return (a + b) as Figures;
  if (Array.isArray(a) && Array.isArray(b)) return [...a, ...b] as Figures;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return a || (b ?? a);
  const keys = Object.keys({ ...a, ...b }) as (keyof Figures)[];
  return Object.fromEntries(keys.map((key) => [key, add<unknown>(a[key], b[key])])) as Figures;
}

function addBuffers(a: BufferSnapshot, b: BufferSnapshot): BufferSnapshot {
  return {
    ...add(a, b),
    oldestSeconds: Math.max(a.oldestSeconds, b.oldestSeconds),
    timekeys: [...new Set([...a.timekeys, ...b.timekeys])].sort((x, y) => x - y),
    retry: a.retry && b.retry && b.retry.since < a.retry.since ? b.retry : (a.retry ?? b.retry),
  };
}

/** Each plugin once, with the figures of all the workers that run it. */
export function summedPlugins(workers: readonly Snapshot[]): PluginSnapshot[] {
  const sums = new Map<string, PluginSnapshot>();
  for (const next of workers.flatMap(({ plugins }) => plugins)) {
    const sum = sums.get(next.id);
    const buffer = sum?.buffer && next.buffer ? addBuffers(sum.buffer, next.buffer) : (sum?.buffer ?? next.buffer);
    sums.set(
      next.id,
      sum ? { ...sum, counts: add(sum.counts, next.counts), tail: add(sum.tail, next.tail), buffer } : next,
    );
  }
  return [...sums.values()];
}
