import { LRUCache } from "lru-cache";
import {
  boundedKey,
  defineFilter,
  type Event,
  keyOf,
  param,
  SettingError,
  spell,
  vectorParam,
} from "../../lib/index.ts";

const USUAL_FIELDS = ["timestamp", "host", "message"];

/** Records without a `message` would all look alike, so those are compared whole. */
function usualKey(event: Event): string {
  const time = event.has("timestamp") ? "" : `${event.seconds}.${event.nanoseconds}`;
  return event.has("message") ? keyOf(event, USUAL_FIELDS, time) : boundedKey(time + spell(event.toMap()));
}

export default defineFilter({
  type: "dedupe",
  summary: "Drops events that are like one seen lately.",
  params: {
    fields: vectorParam.options(
      "What is compared. By default `timestamp` (or else the event's time), `host` and `message` (or else the whole record).",
      {
        match: vectorParam.paths("Compares only these fields. A missing one differs from null.").optional(),
        ignore: vectorParam.paths("Compares all fields but these.").optional(),
      },
    ),
    cache: vectorParam.options("What is remembered.", {
      num_events: param.integer("How many events. The one seen longest ago is forgotten.", 1, 10_000_000).default(5000),
    }),
    time_settings: vectorParam.options("For how long.", {
      max_age_ms: vectorParam.milliseconds("After this, a like event passes again.").optional(),
      refresh_on_drop: param.boolean("Counts that time from the last like event, even a dropped one.").default(false),
    }),
  },
  open({ fields: { match, ignore }, cache, time_settings: { max_age_ms: age, refresh_on_drop } }) {
    if (match && ignore) throw new SettingError("fields", "match and ignore cannot both be set");
    if (match?.length === 0) throw new SettingError("fields", "match needs a field, or all events would be alike");
    const seenAt = new LRUCache<string, number>({ max: cache.num_events });

    function keyFor(event: Event): string {
      if (!ignore) return match ? keyOf(event, match) : usualKey(event);
      for (const field of ignore) event.delete(field);
      const key = boundedKey(spell(event.toMap()));
      event.rollback();
      return key;
    }

    return {
      bounded: true,
      filter(event) {
        const key = keyFor(event);
        const now = age ? performance.now() / 1000 : 0;
        const before = seenAt.get(key);
        const isNew = before === undefined || (age !== undefined && now - before >= age);
        if (isNew || refresh_on_drop) seenAt.set(key, now);
        return isNew;
      },
      forget: () => seenAt.clear(),
    };
  },
});
