// A metric in Vector's shape: a record with `name`, `kind`, and one key that names its type and holds its value.
import { addUnique, type Event, float, numberOf, spell, type Value, type ValueMap } from "../../../lib/index.ts";

const TYPES = ["counter", "gauge", "set", "distribution", "aggregated_histogram", "aggregated_summary"] as const;
export type MetricType = (typeof TYPES)[number];

export function metricTypeOf(event: Event): MetricType | undefined {
  return event.has("name") ? TYPES.find((type) => event.has(type)) : undefined;
}

const listIn = (value: ValueMap, key: string) => value.get(key) as Value[];
const bucketsOf = (value: ValueMap) => listIn(value, "buckets") as ValueMap[];
export const numberIn = (value: ValueMap, key = "value"): number => numberOf(value.get(key)) ?? Number.NaN;

/** Whether the value has all that its type needs. */
export function isSound(type: MetricType, value: Value | undefined): value is ValueMap {
  const has = (map: Value, ...keys: string[]) =>
    map instanceof Map && keys.every((key) => numberOf(map.get(key)) !== undefined);
  if (!(value instanceof Map)) return false;
  if (type === "counter" || type === "gauge") return has(value, "value");
  if (type === "set" || type === "distribution") return Array.isArray(value.get(type === "set" ? "values" : "samples"));
  if (type === "aggregated_summary") return has(value, "count", "sum");
  const buckets = value.get("buckets");
  return has(value, "count", "sum") && Array.isArray(buckets) && buckets.every((bucket) => has(bucket, "count"));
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
