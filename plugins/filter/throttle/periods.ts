// The Fluentd plugin's limit: so many events in each period of the clock.
import { LRUCache } from "lru-cache";
import { type Event, Field, keyOf, type Log, param, SettingError, type Settings, toJson } from "../../../lib/index.ts";

const dottedField = (path: string) => Field.of(...(path.split(".") as [string, ...string[]]));

export const periodParams = {
  group_key: param
    .list("The fields, with dots between nested keys, whose values make a group. Each group has its own limit.")
    .map((paths) => paths.map(dottedField))
    .default("kubernetes.container_name"),
  group_bucket_period_s: param.integer("The length of a period, in seconds.", 1).default(60),
  group_bucket_limit: param.integer("How many events of a group pass in one period.", 1).default(6000),
  group_drop_logs: param.boolean("Whether the rest are dropped, or only warned about.").default(true),
  group_reset_rate_s: param
    .integer(
      "A group that went over stays shut until it sends fewer events a second than this; -1 opens it with the next period. By default, the limit's own rate.",
      -1,
    )
    .optional(),
  group_warning_delay_s: param.integer("Seconds between warnings about one group.", 1).default(10),
};

class Group {
  passed = 0;
  shut = false;
  warnedAt = Number.NEGATIVE_INFINITY;
  /** Events a second, as last measured. */
  rate = 0;
  private seen = 0;

  constructor(
    public period: number,
    private measuredAt: number,
  ) {}

  count(now: number): void {
    this.seen++;
    if (now - this.measuredAt < 1) return;
    this.rate = this.seen / (now - this.measuredAt);
    this.seen = 0;
    this.measuredAt = now;
  }
}

export function periodLimiter(settings: Settings<typeof periodParams>, mostGroups: number, log: Log) {
  const { group_key, group_bucket_period_s: length, group_bucket_limit: limit, group_warning_delay_s } = settings;
  const resetRate = settings.group_reset_rate_s ?? limit / length;
  if (resetRate > limit / length)
    throw new SettingError("group_reset_rate_s", "group_reset_rate_s must be at most the limit divided by the period");
  const groups = new LRUCache<string, Group>({ max: mostGroups });
  const describe = (event: Event, { rate }: Group) => ({
    group_key: toJson(group_key.map((field) => event.get(field))),
    rate_s: Math.round(rate),
    period_s: length,
    limit,
  });

  return (event: Event): boolean => {
    const now = Date.now() / 1000;
    const period = Math.floor(now / length);
    const key = keyOf(event, group_key);
    let group = groups.get(key);
    if (!group) {
      group = new Group(period, now);
      groups.set(key, group);
    }
    group.count(now);
    if (period !== group.period && (!group.shut || resetRate < 0 || group.rate < resetRate)) {
      if (group.shut) log.info("rate back down", describe(event, group));
      Object.assign(group, { period, passed: 0, shut: false });
    }
    group.shut ||= ++group.passed > limit;
    if (group.shut && now - group.warnedAt >= group_warning_delay_s) {
      group.warnedAt = now;
      log.warn("rate exceeded", describe(event, group));
    }
    return !group.shut || !settings.group_drop_logs;
  };
}
