// What is kept of a series, and how a metric changes it.
import {
  BadInput,
  bucketsOf,
  type FamilyType,
  listIn,
  type Metric,
  numberIn,
  spell,
  type Totals,
  type Value,
  type ValueMap,
} from "../../../lib/index.ts";

export interface Folding {
  /** In rising order, as are the quantiles. */
  readonly buckets: readonly number[];
  readonly quantiles: readonly number[];
  readonly distributions_as_summaries: boolean;
}

type Point = Totals["points"][number];

/** A summary's quantiles are those of this many of its latest samples. */
const WINDOW = 1024;

/** A set, which is exposed as its size. */
export class Members {
  readonly known = new Set<string>();
  size = 200;

  add(values: Value[]): this {
    for (const text of values.map(spell))
      if (this.known.size < this.known.add(text).size) this.size += 80 + text.length;
    return this;
  }
}

/** A distribution that is exposed as a summary. */
export class Samples {
  readonly latest: Point[] = [];
  count = 0;
  sum = 0;
  min = Number.POSITIVE_INFINITY;
  max = Number.NEGATIVE_INFINITY;

  get size(): number {
    return 400 + this.latest.length * 80;
  }

  add(samples: Point[]): this {
    for (const [value, rate] of samples) {
      if (this.latest.push([value, rate]) > WINDOW) this.latest.shift();
      this.count += rate;
      this.sum += value * rate;
      this.min = Math.min(this.min, value);
      this.max = Math.max(this.max, value);
    }
    return this;
  }

  totals(quantiles: readonly number[]): Totals {
    const sorted = this.latest.toSorted(([a], [b]) => a - b);
    const weight = sorted.reduce((sum, [, rate]) => sum + rate, 0);
    const points = quantiles.map((quantile): Point => {
      let left = Math.round(quantile * weight);
      const found = sorted.find(([, rate]) => {
        left -= rate;
        return left <= 0;
      });
      return [quantile, (found ?? sorted.at(-1))?.[0] ?? Number.NaN];
    });
    return { count: this.count, sum: this.sum, points };
  }
}

export type Reading = number | Totals | Members | Samples;

/** The lines that a series takes on the page, and the memory that it takes beside them. */
export function costOf(reading: Reading, { quantiles }: Folding): { lines: number; size: number } {
  if (typeof reading === "number") return { lines: 1, size: 16 };
  if (reading instanceof Members) return { lines: 1, size: reading.size };
  if (reading instanceof Samples) return { lines: quantiles.length + 5, size: reading.size };
  return { lines: reading.points.length + 3, size: 120 + reading.points.length * 80 };
}

export function familyTypeOf({ type, value }: Metric, folding: Folding): FamilyType {
  if (type === "counter") return type;
  if (type === "gauge" || type === "set") return "gauge";
  if (type !== "distribution") return type === "aggregated_summary" ? "summary" : "histogram";
  return folding.distributions_as_summaries || value.get("statistic") === "summary" ? "summary" : "histogram";
}

function pointsIn(value: ValueMap, list: string, read: (item: ValueMap) => Point): Point[] {
  const items = value.get(list) ?? [];
  const points = Array.isArray(items) && items.every((item) => item instanceof Map) ? items.map(read) : undefined;
  if (points?.every(([at]) => !Number.isNaN(at))) return points;
  throw new BadInput(`one of the metric's ${list} lacks its number`);
}

function samplesIn(value: ValueMap): Point[] {
  const samples = pointsIn(value, "samples", (item) => [numberIn(item), item.has("rate") ? numberIn(item, "rate") : 1]);
  if (!samples.every(([, rate]) => rate >= 0)) throw new BadInput("a sample's rate must be a count");
  return samples.filter(([, rate]) => rate > 0);
}

/** JSON has no infinity, so a limit that is no number stands for it. */
function limitOf(bucket: ValueMap): number {
  const limit = numberIn(bucket, "upper_limit");
  return Number.isNaN(limit) ? Number.POSITIVE_INFINITY : limit;
}

const rising = (points: Map<number, number>) => [...points].sort(([a], [b]) => a - b);

/** Buckets are matched by their limits, as an exponential histogram's change from one metric to the next. */
function addBuckets(earlier: Totals | undefined, buckets: Point[], count: number, sum: number): Totals {
  const counts = new Map(earlier?.points);
  for (const [limit, number] of buckets) counts.set(limit, (counts.get(limit) ?? 0) + number);
  return { count: (earlier?.count ?? 0) + count, sum: (earlier?.sum ?? 0) + sum, points: rising(counts) };
}

/** The reading after the metric. If it throws, `held` is as it was. */
export function fold(held: Reading | undefined, metric: Metric, folding: Folding): Reading {
  const { type, value } = metric;
  const earlier = metric.incremental ? held : undefined;
  if (type === "counter" || type === "gauge") return numberIn(value) + (typeof earlier === "number" ? earlier : 0);
  if (type === "set") return (earlier instanceof Members ? earlier : new Members()).add(listIn(value, "values"));
  const totals = typeof earlier === "object" && "points" in earlier ? earlier : undefined;
  if (type === "distribution") {
    const samples = samplesIn(value);
    if (familyTypeOf(metric, folding) === "summary")
      return (earlier instanceof Samples ? earlier : new Samples()).add(samples);
    const buckets = folding.buckets.map((limit): Point => [limit, 0]);
    let [count, sum] = [0, 0];
    for (const [sample, rate] of samples) {
      buckets.push([folding.buckets.find((limit) => sample <= limit) ?? Number.POSITIVE_INFINITY, rate]);
      count += rate;
      sum += sample * rate;
    }
    return addBuckets(totals, buckets, count, sum);
  }
  const [count, sum] = [numberIn(value, "count"), numberIn(value, "sum")];
  if (type === "aggregated_histogram")
    return addBuckets(
      totals,
      bucketsOf(value).map((bucket) => [limitOf(bucket), numberIn(bucket, "count")]),
      count,
      sum,
    );
  const quantiles = pointsIn(value, "quantiles", (item) => [numberIn(item, "quantile"), numberIn(item)]);
  return { count: count + (totals?.count ?? 0), sum: sum + (totals?.sum ?? 0), points: rising(new Map(quantiles)) };
}
