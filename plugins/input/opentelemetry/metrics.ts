// Each data point, as a metric in Vector's shape.
import { BadInput, float, loadOtlp, type MetricType, type Otlp, type Packable, toText } from "../../../lib/index.ts";
import { type Sink, timeOf, timeText, valueOfAny } from "./values.ts";

const { toNumber } = await loadOtlp();

const DELTA = 1;
const NO_RECORDED_VALUE = 1;

type Tag = readonly [name: string, value: string];

const tagsOf = (pairs: readonly Otlp.KeyValue[] = [], prefix = "") =>
  pairs.map(({ key, value }): Tag => [prefix + key, toText(valueOfAny(value))]);

function scopeTags(scope: Otlp.Scope | null): Tag[] {
  if (!scope) return [];
  const own: Tag[] = [
    ["scope.name", scope.name],
    ["scope.version", scope.version],
  ];
  return [...own.filter(([, value]) => value), ...tagsOf(scope.attributes, "scope.")];
}

const number = (point: Otlp.NumberPoint) => ({
  value: float(Object.hasOwn(point, "asInt") ? toNumber(point.asInt) : point.asDouble),
});

const totals = ({ count, sum }: Otlp.TotalsPoint) => ({ count: toNumber(count), sum: float(sum) });

const bucket = (limit: number, count: Otlp.Int64) => ({ upper_limit: float(limit), count: toNumber(count) });

function histogram(point: Otlp.HistogramPoint) {
  const { bucketCounts: counts, explicitBounds: limits } = point;
  if (counts.length > limits.length + 1)
    throw new BadInput(`a histogram has ${counts.length} buckets and only ${limits.length} bounds`);
  return {
    buckets: counts.map((count, index) => bucket(limits[index] ?? Number.POSITIVE_INFINITY, count)),
    ...totals(point),
  };
}

/** Bucket `i` holds the sizes above `base ** i`, up to `base ** (i + 1)`. */
function exponentialHistogram(point: Otlp.ExponentialPoint) {
  const { negative, positive, scale, zeroCount } = point;
  const edge = (index: number) => 2 ** (index * 2 ** -scale);
  const buckets = [
    ...(negative?.bucketCounts.map((count, index) => bucket(-edge(negative.offset + index), count)).reverse() ?? []),
    ...(toNumber(zeroCount) > 0 ? [bucket(point.zeroThreshold, zeroCount)] : []),
    ...(positive?.bucketCounts.map((count, index) => bucket(edge(positive.offset + index + 1), count)) ?? []),
  ];
  return { buckets, ...totals(point) };
}

const summary = (point: Otlp.SummaryPoint) => ({
  quantiles: point.quantileValues.map(({ quantile, value }) => ({ quantile: float(quantile), value: float(value) })),
  ...totals(point),
});

function addMetric(metric: Otlp.Metric, inherited: readonly Tag[][], sink: Sink): void {
  function add<Point extends Otlp.Point>(
    data: Otlp.Points<Point> | null,
    type: MetricType,
    read: (point: Point) => Packable,
  ) {
    const kind = data?.aggregationTemporality === DELTA ? "incremental" : "absolute";
    for (const point of data?.dataPoints ?? []) {
      if (point.flags & NO_RECORDED_VALUE) {
        sink.skip("a data point has no recorded value");
        continue;
      }
      const time = timeOf(point.timeUnixNano) ?? sink.now;
      const tags = new Map<string, string>();
      for (const list of [...inherited, tagsOf(point.attributes)])
        for (const [name, value] of list) tags.set(name, value);
      sink.add(time, { name: metric.name, tags, timestamp: timeText(time), kind, [type]: read(point) });
    }
  }
  add(metric.gauge, "gauge", number);
  add(metric.sum, metric.sum?.isMonotonic ? "counter" : "gauge", number);
  add(metric.histogram, "aggregated_histogram", histogram);
  add(metric.exponentialHistogram, "aggregated_histogram", exponentialHistogram);
  add(metric.summary, "aggregated_summary", summary);
}

export function addMetrics({ resourceMetrics }: Otlp.Messages["MetricsRequest"], sink: Sink): void {
  for (const { resource, scopeMetrics } of resourceMetrics) {
    // Without repeats, the work for a point is no more than its record's size, which is limited.
    const resourceTags = [...new Map(tagsOf(resource?.attributes, "resource."))];
    for (const { scope, metrics } of scopeMetrics) {
      const inherited = [resourceTags, [...new Map(scopeTags(scope))]];
      for (const metric of metrics) addMetric(metric, inherited, sink);
    }
  }
}
