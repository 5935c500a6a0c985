import {
  addValue,
  defineFilter,
  keyOf,
  layoutOf,
  loadMetrics,
  metricTypeOf,
  metricValueOf,
  param,
  type ValueMap,
  vectorParam,
  weigh,
} from "../../lib/index.ts";

const SERIES_FIELDS = ["name", "namespace", "tags"];

/** Each event carries the whole of its set or distribution, so one that grew for ever would cost more and more. */
const MOST_ITEMS = 1000;

interface Total {
  readonly value: ValueMap;
  readonly size: number;
}

function isFull({ value }: Total): boolean {
  const items = value.get("values") ?? value.get("samples");
  return Array.isArray(items) && items.length >= MOST_ITEMS;
}

export default defineFilter({
  type: "incremental_to_absolute",
  summary: "Turns each incremental metric into the total of its series so far. Other events pass.",
  params: {
    cache: vectorParam.options("What is remembered. A series that was forgotten starts again from zero.", {
      max_bytes: param.size("About how much memory the totals may take.").default("64m"),
      max_events: param.integer("How many series.", 1, 10_000_000).optional(),
      time_to_live: param.duration("How long a series is kept after its last metric; 0 for ever.").default(300),
    }),
  },
  async open({ cache: { max_bytes: bytes, max_events: count, time_to_live: seconds } }, context) {
    const { seriesCache } = await loadMetrics();
    const totals = seriesCache<Total>(context, { bytes, count, seconds, setting: "<cache>" });
    return {
      bounded: true,
      filter(event) {
        const type = metricTypeOf(event);
        if (!type || type === "aggregated_summary" || event.get("kind") !== "incremental") return;
        const value = metricValueOf(event, type);
        const key = keyOf(event, SERIES_FIELDS, `${layoutOf(type, value)} ${event.tag}`);
        let total = totals.get(key);
        if (total && isFull(total)) {
          context.log.warnRarely(`a ${type} has reached ${MOST_ITEMS} items, and starts again`);
          total = undefined;
        }
        total = total
          ? {
              ...total,
              size: addValue(type, total.value, value).reduce<number>((sum, item) => sum + 2 * weigh(item), total.size),
            }
          : { value, size: weigh(value) };
        totals.set(key, total);
        event.set("kind", "absolute");
        event.set(type, total.value);
      },
    };
  },
});
