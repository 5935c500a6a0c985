import type { Log } from "../base/log.ts";
import { type Family, type FamilyType, labelText, namesOf, type Series, type Totals } from "../metrics/exposition.ts";

export type Labels = Readonly<Record<string, string>>;
/** A series without a value is left out. */
export type Sample = readonly [labels: Labels, value: number | undefined];

/** A gauge that several plugins set has the value that was set last. */
export interface TimedSeries extends Series {
  readonly turn?: number;
}

export function family(name: string, type: FamilyType, help: string, samples: readonly Sample[]): Family {
  const series = samples.flatMap(([labels, value]) =>
    value === undefined ? [] : { labels: labelText(Object.entries(labels), type), value },
  );
  return { name, type, help, series };
}

function addTotals(a: Totals, b: Totals): Totals {
  const counts = new Map(b.points);
  const points = a.points.map(([limit, count]) => [limit, count + (counts.get(limit) ?? 0)] as const);
  return { count: a.count + b.count, sum: a.sum + b.sum, points };
}

function combine(type: FamilyType, a: TimedSeries, b: TimedSeries): TimedSeries {
  if (type === "gauge") return (a.turn ?? 0) > (b.turn ?? 0) ? a : b;
  const value = typeof a.value === "number" ? a.value + (b.value as number) : addTotals(a.value, b.value as Totals);
  return { ...a, value };
}

/** Several plugins, and workers, may feed one metric. A page must have each name and each series once. */
export function mergeFamilies(families: readonly Family[], log: Log): Family[] {
  const owners = new Map<string, Family>();
  const merged = new Map<Family, Map<string, Series>>();
  for (const next of families) {
    const names = namesOf(next.name, next.type);
    const owner = names.map((name) => owners.get(name)).find(Boolean) ?? next;
    if (owner.name !== next.name || owner.type !== next.type) {
      log.warnRarely("a metric is left out, as another of a different type has its name", { name: next.name });
      continue;
    }
    for (const name of names) owners.set(name, owner);
    const all = merged.get(owner) ?? new Map<string, Series>();
    merged.set(owner, all);
    for (const series of next.series) {
      const known = all.get(series.labels);
      all.set(series.labels, known ? combine(owner.type, known, series) : series);
    }
  }
  return [...merged].flatMap(([owner, all]) => (all.size > 0 ? { ...owner, series: all.values() } : []));
}
