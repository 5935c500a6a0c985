import { LRUCache } from "lru-cache";
import { defineFilter, HeldEvents, HeldGroups, holdingParams, param, vrlParam } from "../../lib/index.ts";

const MOST_OPEN_TAGS = 10_000;

export default defineFilter({
  type: "window",
  summary: "Keeps only the events around one that meets a condition, for each tag.",
  params: {
    flush_when: vrlParam.condition("Lets this event pass, with those before and after it."),
    forward_when: vrlParam.condition("Lets this event pass at once, ahead of those that are held.").optional(),
    num_events_before: param.integer("How many events are held. An older one is dropped.", 0).default(100),
    num_events_after: param.integer("How many events pass afterwards.", 0).default(0),
    ...holdingParams,
  },
  open({ flush_when, forward_when, num_events_before, num_events_after, max_held_size }, context) {
    const stillToPass = new LRUCache<string, number>({ max: MOST_OPEN_TAGS });
    const windows = new HeldGroups<HeldEvents>(
      context,
      { maxHeldSize: max_held_size, maxGroupSize: max_held_size },
      {
        add(held = new HeldEvents(), event) {
          held.add(event);
          while (held.count > num_events_before) held.dropOldest();
          return held;
        },
        end: (held, tag) => held.emit(tag, context.router.events),
        save: (held) => held.save(),
        load: HeldEvents.load,
      },
    );
    return {
      start: windows.start,
      flush: windows.flush,
      bounded: flush_when.bounded && (forward_when?.bounded ?? true),
      filter(event) {
        const { tag } = event;
        if (forward_when?.test(event)) return true;
        const left = flush_when.test(event) ? num_events_after + 1 : (stillToPass.get(tag) ?? 0);
        if (left > 0) {
          windows.end(tag);
          stillToPass.set(tag, left - 1);
        } else if (num_events_before > 0) windows.add(tag, event);
        return left > 0;
      },
    };
  },
});
