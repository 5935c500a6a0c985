import { LRUCache } from "lru-cache";
import {
  addValue,
  defineFilter,
  difference,
  type Event,
  type EventTime,
  float,
  HeldGroups,
  holdingParams,
  keyOf,
  layoutOf,
  type MetricType,
  metricTypeOf,
  metricValueOf,
  numberIn,
  numberOf,
  param,
  toText,
  type ValueMap,
  vectorParam,
  weigh,
} from "../../lib/index.ts";

const MODES = ["Auto", "Sum", "Latest", "Count", "Diff", "Max", "Min", "Mean", "Stdev"] as const;
type Mode = (typeof MODES)[number];

const SERIES_FIELDS = ["name", "namespace", "tags", "kind"];

/** What a mode does with a metric; undefined if it lets it pass. */
function workOf(mode: Mode, kind: unknown, type: MetricType): Mode | undefined {
  if (kind !== "absolute" && kind !== "incremental") return undefined;
  if (mode === "Count") return mode;
  if (kind === "incremental")
    return (mode === "Auto" || mode === "Sum") && type !== "aggregated_summary" ? "Sum" : undefined;
  if (mode === "Auto" || mode === "Latest" || mode === "Diff") return mode === "Auto" ? "Latest" : mode;
  return mode !== "Sum" && type === "gauge" ? mode : undefined;
}

interface Series {
  readonly key: string;
  readonly work: Mode;
  readonly type: MetricType;
  time: EventTime;
  record: ValueMap;
  count: number;
  /** Welford's running mean, and sum of squared distances from it. */
  mean: number;
  squares: number;
  size: number;
}

/** Metrics that state their interval give one that covers them all. Others give the latest `timestamp`. */
function widenTimes(into: ValueMap, from: ValueMap): void {
  const [start, next] = [into, from].map((record) => Date.parse(toText(record.get("timestamp")))) as [number, number];
  const [length, nextLength] = [into, from].map((record) => numberOf(record.get("interval_ms")));
  const spans = length !== undefined && nextLength !== undefined && !Number.isNaN(start + next);
  if (spans) into.set("interval_ms", Math.max(start + length, next + nextLength) - Math.min(start, next));
  if (spans ? next < start : next > start) into.set("timestamp", from.get("timestamp") ?? null);
}

function fold(series: Series, record: ValueMap, time: EventTime): void {
  const { work, type } = series;
  const [held, next] = [series.record.get(type), record.get(type)] as [ValueMap, ValueMap];
  const gain = numberIn(next) - numberIn(held);
  if (work === "Latest" || work === "Diff" || (work === "Max" && gain > 0) || (work === "Min" && gain < 0)) {
    Object.assign(series, { record, time, size: weigh(record) });
  } else if (work !== "Max" && work !== "Min") {
    if (work === "Sum") for (const item of addValue(type, held, next)) series.size += weigh(item);
    if (record.has("timestamp")) widenTimes(series.record, record);
    if ((time.seconds - series.time.seconds || time.nanoseconds - series.time.nanoseconds) > 0) series.time = time;
  }
  series.count++;
  if (type !== "gauge") return;
  const distance = numberIn(next) - series.mean;
  series.mean += distance / series.count;
  series.squares += distance * (numberIn(next) - series.mean);
}

export default defineFilter({
  type: "aggregate",
  summary: "Merges the metrics of each series and interval into one. Other events pass.",
  params: {
    interval_ms: vectorParam.milliseconds("The length of an interval.").default(10_000),
    mode: param
      .choice(
        "`Auto` is `Sum` for incremental metrics and `Latest` for absolute ones. `Diff` takes absolute metrics, `Count` all, and the rest absolute gauges.",
        MODES,
      )
      .default("Auto"),
    ...holdingParams,
  },
  open({ interval_ms, mode, max_held_size }, context) {
    const earlier = new LRUCache<string, ValueMap>({
      maxSize: Math.ceil(max_held_size / 2) || 1,
      sizeCalculation: (value, key) => weigh(value) + weigh(key) + 64,
    });

    function keyFor(event: Event, type: MetricType): string {
      const value = metricValueOf(event, type);
      return keyOf(event, SERIES_FIELDS, `${layoutOf(type, value)} ${event.tag}`);
    }

    function resultOf({ key, work, type, record, count, mean, squares }: Series): ValueMap {
      const valued = (value: number) => new Map([["value", float(value)]]);
      if (work === "Count") return new Map([...record].filter(([name]) => name !== type)).set("counter", valued(count));
      if (work === "Mean" || work === "Stdev")
        return new Map(record).set(type, valued(work === "Mean" ? mean : Math.sqrt(squares / count)));
      if (work !== "Diff") return record;
      const value = record.get(type) as ValueMap;
      const before = earlier.get(key);
      earlier.set(key, value);
      return before ? new Map(record).set(type, difference(type, value, before)) : record;
    }

    const all = new HeldGroups<Series>(
      context,
      { maxHeldSize: max_held_size },
      {
        add(series, event) {
          const { time } = event;
          const record = event.toMap();
          if (series) {
            fold(series, record, time);
            return series;
          }
          const type = metricTypeOf(event) as MetricType;
          const work = workOf(mode, record.get("kind"), type) as Mode;
          const mean = type === "gauge" ? numberIn(record.get(type) as ValueMap) : 0;
          const key = work === "Diff" ? keyFor(event, type) : "";
          return { key, work, type, time, record, count: 1, mean, squares: 0, size: weigh(record) };
        },
        end: (series, tag) => context.router.events.add(tag, series.time, resultOf(series)),
        save: ({ key, work, type, record, time, count, mean, squares }) => [
          ...[key, work, type, record],
          ...[time.seconds, time.nanoseconds, count, mean, squares],
        ],
        load(saved) {
          const [key, work, type, record, ...numbers] = saved as [string, Mode, MetricType, ValueMap, ...number[]];
          const [seconds = 0, nanoseconds = 0, count = 0, mean = 0, squares = 0] = numbers.map(numberOf);
          return { key, work, type, record, time: { seconds, nanoseconds }, count, mean, squares, size: weigh(record) };
        },
      },
    );
    context.every(interval_ms, () => all.endAll("timeout"));

    return {
      start: all.start,
      flush: all.flush,
      bounded: true,
      filter(event) {
        const type = metricTypeOf(event);
        if (!type || !workOf(mode, event.get("kind"), type)) return true;
        all.add(keyFor(event, type), event);
        return false;
      },
    };
  },
});
