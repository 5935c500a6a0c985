import {
  addValue,
  Bytes,
  defineFilter,
  type Kept,
  keep,
  keyOf,
  layoutOf,
  loadMetrics,
  metricTypeOf,
  metricValueOf,
  type Packed,
  param,
  saveKept,
  unpack,
  type ValueMap,
  vectorParam,
} from "../../lib/index.ts";

const SERIES_FIELDS = ["name", "namespace", "tags"];

/** Each event carries the whole of its set or distribution, so one that grew for ever would cost more and more. */
const MOST_ITEMS = 1000;

interface Total {
  /** Packed, which takes a fraction of the memory that the decoded value would. */
  readonly kept: Kept;
  readonly size: number;
}

const revive = ({ kept }: Total) => unpack.unpack(Bytes.of(saveKept(kept)), 0) as ValueMap;

function isFull(value: ValueMap): boolean {
  const items = value.get("values") ?? value.get("samples");
  return Array.isArray(items) && items.length >= MOST_ITEMS;
}

export default defineFilter({
  type: "incremental_to_absolute",
  summary: "Turns each incremental metric into the total of its series so far. Other events pass.",
  params: {
    cache: vectorParam.options("What is remembered. A series that was forgotten starts again from zero.", {
      max_bytes: param.size("About how much memory the totals may take.").default("32m"),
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
        const held = totals.get(key);
        let total = held && revive(held);
        if (total && isFull(total)) {
          context.log.warnRarely(`a ${type} has reached ${MOST_ITEMS} items, and starts again`);
          total = undefined;
        }
        if (total) {
          addValue(type, total, value);
          event.set(type, total);
        }
        event.set("kind", "absolute");
        const kept = keep(event.getPacked(type) as Packed);
        totals.set(key, { kept, size: 64 + kept.length });
      },
    };
  },
});
