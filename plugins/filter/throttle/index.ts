import { LRUCache } from "lru-cache";
import {
  boundedKey,
  defineFilter,
  type Event,
  type EventTemplate,
  keyLimitParams,
  param,
  SettingError,
  vectorParam,
  vrlParam,
} from "../../../lib/index.ts";
import { periodLimiter, periodParams } from "./periods.ts";

/** Vector's limit: a bucket of `threshold` tokens for each key, which fills evenly over `seconds`. */
function bucketLimiter(threshold: number, seconds: number, keyOf: EventTemplate | undefined, mostKeys: number) {
  const buckets = new LRUCache<string, { tokens: number; countedAt: number }>({ max: mostKeys });
  return (event: Event): boolean => {
    const key = boundedKey(keyOf?.(event) ?? "");
    const now = performance.now() / 1000;
    let bucket = buckets.get(key);
    if (!bucket) {
      bucket = { tokens: threshold, countedAt: now };
      buckets.set(key, bucket);
    }
    bucket.tokens = Math.min(threshold, bucket.tokens + ((now - bucket.countedAt) * threshold) / seconds);
    bucket.countedAt = now;
    if (bucket.tokens < 1) return false;
    bucket.tokens--;
    return true;
  };
}

export default defineFilter({
  type: "throttle",
  summary: "Drops the events of a group that come faster than a limit.",
  params: {
    threshold: param
      .integer("Vector's form, in place of the `group_` parameters: how many events pass in `window_secs`.", 1)
      .optional(),
    window_secs: param.duration("The time over which that allowance is renewed, evenly.").optional(),
    key_field: vectorParam.template("Each text that this gives has its own allowance.").optional(),
    internal_metrics: vectorParam.options("Vector's own metrics.", {
      emit_events_discarded_per_key: param.ignored("Dropped events are counted for the whole filter."),
    }),
    ...periodParams,
    exclude: vrlParam.condition("Events for which this holds always pass, and do not count.").optional(),
    ...keyLimitParams,
  },
  open(settings, { log }) {
    const { threshold, window_secs, key_field, exclude, max_keys } = settings;
    if ((threshold ?? window_secs ?? key_field) !== undefined && !(threshold && window_secs))
      throw new SettingError("threshold", "Vector's form needs both threshold and window_secs, above 0");
    const passes =
      threshold && window_secs
        ? bucketLimiter(threshold, window_secs, key_field, max_keys)
        : periodLimiter(settings, max_keys, log);
    return { bounded: exclude?.bounded ?? true, filter: (event) => exclude?.test(event) || passes(event) };
  },
});
