// A metric in Vector's shape: a record with `name`, `kind`, and one key that names its type and holds its value.
import { BadInput } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { float, type Value, type ValueMap } from "../event/value.ts";
import { spell } from "../state/kept.ts";
import { addUnique, numberOf } from "../state/values.ts";

const TYPES = ["counter", "gauge", "set", "distribution", "aggregated_histogram", "aggregated_summary"] as const;
export type MetricType = (typeof TYPES)[number];

export function metricTypeOf(event: Event): MetricType | undefined {
  return event.has("name") ? TYPES.find((type) => event.has(type)) : undefined;
}

export const listIn = (value: ValueMap, key: string) => value.get(key) as Value[];
export const bucketsOf = (value: ValueMap) => listIn(value, "buckets") as ValueMap[];
export const numberIn = (value: ValueMap, key = "value"): number => numberOf(value.get(key)) ?? Number.NaN;

/** Whether the value has all that its type needs. */
function isSound(type: MetricType, value: Value | undefined): value is ValueMap {
  const has = (map: Value, ...keys: string[]) =>
    map instanceof Map && keys.every((key) => numberOf(map.get(key)) !== undefined);
  if (!(value instanceof Map)) return false;
  if (type === "counter" || type === "gauge") return has(value, "value");
  if (type === "set" || type === "distribution") return Array.isArray(value.get(type === "set" ? "values" : "samples"));
  if (type === "aggregated_summary") return has(value, "count", "sum");
  const buckets = value.get("buckets");
  return has(value, "count", "sum") && Array.isArray(buckets) && buckets.every((bucket) => has(bucket, "count"));
}

/** What the metric holds under the name of its type. */
export function metricValueOf(event: Event, type: MetricType): ValueMap {
  const value = event.get(type);
  if (!isSound(type, value)) throw new BadInput(`the metric's ${type} lacks a part, or has one of the wrong kind`);
  return value;
}

export interface Metric {
  readonly name: string;
  readonly incremental: boolean;
  readonly type: MetricType;
  readonly value: ValueMap;
}

/** For an event that has to be a metric. Says why if it is none. */
export function readMetric(event: Event): Metric {
  const [name, kind, type] = [event.get("name"), event.get("kind"), metricTypeOf(event)];
  if (typeof name !== "string" || name === "") throw new BadInput("a metric needs a name");
  if (kind !== "incremental" && kind !== "absolute") throw new BadInput("a metric's kind is incremental or absolute");
  if (!type) throw new BadInput(`a metric needs one of ${TYPES.join(", ")}`);
  return { name, incremental: kind === "incremental", type, value: metricValueOf(event, type) };
}

/** A tag may have several values, or none. Where only one fits, it is the last that is not null. */
export function singleValue(tag: Value): Value {
  return Array.isArray(tag) ? (tag.findLast((value) => value !== null) ?? null) : tag;
}

/** Equal for two values that can be added. */
export function layoutOf(type: MetricType, value: ValueMap): string {
  if (type !== "aggregated_histogram") return type + spell(value.get("statistic"));
  const limits = bucketsOf(value).map((bucket) => bucket.get("upper_limit"));
  return type + limits.map((limit) => numberOf(limit) ?? spell(limit)).join();
}

function shift(into: ValueMap, from: ValueMap, key: string, sign: number): void {
  const result = numberIn(into, key) + sign * numberIn(from, key);
  into.set(key, key === "count" ? result : float(result));
}

function shiftNumbers(type: MetricType, into: ValueMap, from: ValueMap, sign: number): void {
  const isHistogram = type === "aggregated_histogram";
  for (const key of isHistogram ? ["count", "sum"] : ["value"]) shift(into, from, key, sign);
  if (isHistogram)
    bucketsOf(into).forEach((bucket, index) => shift(bucket, bucketsOf(from)[index] as ValueMap, "count", sign));
}

/** Both must have one layout, and be no summaries, which cannot be added. Returns the items that `into` has gained. */
export function addValue(type: MetricType, into: ValueMap, from: ValueMap): Value[] {
  if (type !== "set" && type !== "distribution") {
    shiftNumbers(type, into, from, 1);
    return [];
  }
  const key = type === "set" ? "values" : "samples";
  const list = listIn(into, key);
  const { length } = list;
  if (type === "set") addUnique(list, listIn(from, key));
  else for (const sample of listIn(from, key)) list.push(sample);
  return list.slice(length);
}

/** A new value. One that has fallen where it can only rise was reset, and stays as it is, as does a summary. */
export function difference(type: MetricType, value: ValueMap, earlier: ValueMap): ValueMap {
  const fell = (now: ValueMap, then: ValueMap | undefined, key: string) =>
    then && numberIn(now, key) < numberIn(then, key);
  if (type === "aggregated_summary" || (type === "counter" && fell(value, earlier, "value"))) return value;
  const result = new Map(value);
  if (type === "set" || type === "distribution") {
    const key = type === "set" ? "values" : "samples";
    const known = new Set(listIn(earlier, key).map(spell));
    return result.set(
      key,
      listIn(value, key).filter((item) => !known.has(spell(item))),
    );
  }
  if (type === "aggregated_histogram") {
    const buckets = bucketsOf(value).map((bucket) => new Map(bucket));
    if (buckets.some((bucket, index) => fell(bucket, bucketsOf(earlier)[index], "count"))) return value;
    result.set("buckets", buckets);
  }
  shiftNumbers(type, result, earlier, -1);
  return result;
}
