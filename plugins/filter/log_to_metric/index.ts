import {
  BadInput,
  defineFilter,
  type Event,
  float,
  numberOf,
  type Packable,
  param,
  quoted,
  readMetric,
  readPath,
  readTemplate,
  SettingError,
  type Settings,
  toText,
  type Value,
  vectorParam,
} from "../../../lib/index.ts";
import { tagMaker } from "./tags.ts";

const metricParams = {
  type: param.choice("What is made.", ["counter", "gauge", "histogram", "summary", "set"]),
  field: param.name("The path of the field that is counted or measured."),
  name: vectorParam.template("The metric's name. By default, `field`.").optional(),
  namespace: vectorParam.template("The metric's namespace.").optional(),
  increment_by_value: param.boolean("A counter rises by the field's value, and not by 1.").default(false),
  kind: param.choice("A counter's kind.", ["incremental", "absolute"]).default("incremental"),
  tags: vectorParam.freeOptions("Tags, as `NAME TEMPLATE`. A name that ends in `*` expands a map."),
};

type MetricSettings = Settings<typeof metricParams>;

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

function measure(value: Value, field: string) {
  const number = typeof value === "string" && DECIMAL.test(value.trim()) ? Number(value) : numberOf(value);
  if (number !== undefined && Number.isFinite(number)) return float(number);
  throw new BadInput(`${field} is ${quoted(toText(value))}, which is not a number`);
}

function valueMaker({
  type,
  field,
  increment_by_value,
  kind,
}: MetricSettings): [kind: string, key: string, make: (value: Value) => Packable] {
  if (type === "gauge") return ["absolute", type, (value) => ({ value: measure(value, field) })];
  if (type === "set") return ["incremental", type, (value) => ({ values: [toText(value)] })];
  if (type === "counter")
    return [kind, type, (value) => ({ value: increment_by_value ? measure(value, field) : float(1) })];
  return [
    "incremental",
    "distribution",
    (value) => ({ samples: [{ value: measure(value, field), rate: 1 }], statistic: type }),
  ];
}

/** The function gives undefined for an event that lacks the field, or one that the name or the namespace needs. */
function metricMaker(settings: MetricSettings): (event: Event) => Packable {
  const field = readPath(settings.field);
  const nameOf = settings.name ?? readTemplate(settings.field);
  const tagsOf = tagMaker(settings.tags);
  const [kind, key, make] = valueMaker(settings);
  return (event) => {
    const value = event.get(field) ?? undefined;
    const name = nameOf(event);
    const namespace = settings.namespace ? settings.namespace(event) : "";
    if (value === undefined || name === undefined || namespace === undefined) return undefined;
    const metric = new Map<string, Packable>().set("name", name);
    const tags = tagsOf(event);
    if (namespace) metric.set("namespace", namespace);
    if (tags.size > 0) metric.set("tags", tags);
    return metric.set("kind", kind).set(key, make(value));
  };
}

export default defineFilter({
  type: "log_to_metric",
  summary: "Replaces each event by the metrics that are derived from it.",
  params: {
    metrics: vectorParam.list(
      "A metric to derive. `<metric>` is the same, and so is an item of the JSON array `metrics`.",
      "metric",
      metricParams,
    ),
    all_metrics: param
      .boolean("Takes records that have a metric's shape already, and ignores `metrics`.")
      .default(false),
  },
  open({ metrics, all_metrics }, { router, counters, log }) {
    if (all_metrics) return { bounded: true, filter: (event) => void readMetric(event) };
    if (metrics.length === 0)
      throw new SettingError("metrics", "log_to_metric needs a <metric> section, or all_metrics");
    const makers = metrics.map(metricMaker);
    return {
      bounded: true,
      filter(event) {
        const made = makers.map((make) => make(event));
        const lacking = made.indexOf(undefined);
        if (lacking >= 0) {
          counters.drop("lacks a field of its metric", 1);
          log.warnRarely("an event lacks a field, and gives no metrics", { metric: metrics[lacking]?.field });
          return false;
        }
        // The last takes the event's place, so a single metric needs no pass of its own.
        const last = made.pop();
        for (const metric of made) router.events.add(event.tag, event.time, metric);
        event.replace(last);
        return true;
      },
    };
  },
});
