import {
  defineFilter,
  type EventTime,
  HeldGroups,
  holdingParams,
  keyOf,
  type Log,
  param,
  readPath,
  type Section,
  SettingError,
  type Value,
  type ValueMap,
  vectorParam,
  vrlParam,
  weigh,
} from "../../../lib/index.ts";
import { STRATEGIES, type Strategy, usual } from "./strategies.ts";

/** By key: a field's strategy, or those of the fields inside it. */
type Plan = Map<string, Strategy | Plan>;

function planOf({ settings }: Section): Plan {
  const plan: Plan = new Map();
  for (const [path, { text }] of settings) {
    const refuse = (why: string, hint?: string) => new SettingError("merge_strategies", `${path} ${why}`, hint);
    const strategy = Object.entries(STRATEGIES).find(([name]) => name === text)?.[1];
    if (!strategy)
      throw refuse(`cannot be merged by ${text}`, `the strategies are ${Object.keys(STRATEGIES).join(", ")}`);
    const { key, below } = readPath(path);
    let level = plan;
    let name = key.name;
    for (const step of below) {
      if (typeof step === "number") throw refuse("holds an index, and arrays are merged whole");
      const inner: Plan | Strategy = level.get(name) ?? new Map();
      if (!(inner instanceof Map)) throw refuse("lies inside a field that has a strategy");
      level.set(name, inner);
      [level, name] = [inner, step.name];
    }
    if (level.has(name)) throw refuse("overlaps another field that has a strategy");
    level.set(name, strategy);
  }
  return plan;
}

/** Returns about how much memory `into` has gained. */
function merge(into: ValueMap, from: ValueMap, plan: Plan | undefined, log: Log): number {
  let gain = 0;
  for (const [key, next] of from) {
    const held = into.get(key);
    const way = plan?.get(key);
    if (held === undefined) gain += weigh(key);
    if (typeof way !== "function" && next instanceof Map && (held === undefined || held instanceof Map)) {
      const inner: ValueMap = held ?? new Map();
      if (!held) gain += weigh(inner);
      into.set(key, inner);
      gain += merge(inner, next, way, log);
      continue;
    }
    const length = Array.isArray(held) ? held.length : 0;
    const merged = (typeof way === "function" ? way : usual)(held, next);
    if (merged === undefined) {
      if (next !== null) log.warnRarely("a value does not fit its field's merge strategy, and is left out", { key });
    } else if (merged !== held) {
      into.set(key, merged);
      gain += weigh(merged) - weigh(held);
    } else if (Array.isArray(held)) for (const item of held.slice(length)) gain += weigh(item);
  }
  return gain;
}

interface Reduced {
  readonly time: EventTime;
  readonly record: ValueMap;
  count: number;
  size: number;
}

export default defineFilter({
  type: "reduce",
  summary: "Merges the events of a group, such as a request's, into one.",
  params: {
    group_by: vectorParam.paths("The fields whose values, with the tag, make a group.").default(""),
    merge_strategies: vectorParam.freeOptions(
      `For each field, one of ${Object.keys(STRATEGIES).join(", ")}. By default numbers are summed, and otherwise the first value is kept.`,
    ),
    starts_when: vrlParam.condition("Holds for a group's first event, which ends the group before it.").optional(),
    ends_when: vrlParam.condition("Holds for a group's last event.").optional(),
    max_events: param.integer("Ends a group at this many events.", 1).optional(),
    expire_after_ms: vectorParam.milliseconds("Ends a group that has had no event for this long.").default(30_000),
    end_every_period_ms: vectorParam.milliseconds("Ends a group this long after its first event.").optional(),
    flush_period_ms: vectorParam.milliseconds("How often those two are checked.").default(1000),
    ...holdingParams,
  },
  open(settings, context) {
    const { group_by, starts_when, ends_when, max_events = Number.POSITIVE_INFINITY } = settings;
    if (starts_when && ends_when) throw new SettingError("ends_when", "starts_when and ends_when cannot both be set");
    const plan = planOf(settings.merge_strategies);
    const groups = new HeldGroups<Reduced>(
      context,
      {
        maxHeldSize: settings.max_held_size,
        idle: settings.expire_after_ms,
        life: settings.end_every_period_ms,
        period: settings.flush_period_ms,
      },
      {
        add(held, event) {
          const group = held ?? { time: event.time, record: new Map(), count: 0, size: weigh(new Map()) };
          group.size += merge(group.record, event.toMap(), plan, context.log);
          group.count++;
          return group;
        },
        end: ({ time, record }, tag) => context.router.events.add(tag, time, record),
        save: ({ time, record, count }) => [time.seconds, time.nanoseconds, record, count],
        load(saved: Value) {
          const [seconds, nanoseconds, record, count] = saved as [number, number, ValueMap, number];
          return { time: { seconds, nanoseconds }, record, count, size: weigh(record) };
        },
      },
    );
    return {
      start: groups.start,
      flush: groups.flush,
      bounded: (starts_when ?? ends_when)?.bounded ?? true,
      filter(event) {
        const key = keyOf(event, group_by, event.tag);
        if (starts_when?.test(event)) groups.end(key);
        if (ends_when?.test(event) || (groups.get(key)?.count ?? 0) + 1 >= max_events) groups.endWith(key, event);
        else groups.add(key, event);
        return false;
      },
    };
  },
});
