// The parameters that say how times are spelled, shared by `<inject>`, `<format>`, `<parse>` and `<extract>`.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import type { EventTime } from "../event/time.ts";
import { float, integer, type Value } from "../event/value.ts";
import { strftime } from "../lang/time/strftime.ts";
import { Zone } from "../lang/time/zone.ts";

export const timeParams = {
  time_format: param.string("A strftime pattern, or `%iso8601`.").optional(),
  timezone: param.zone("An offset such as +09:00, or a region such as Asia/Tokyo.").optional(),
  localtime: param.boolean("Uses the local zone, which is the default.").optional(),
  utc: param.boolean("Uses UTC.").optional(),
};

export type TimeSettings = Settings<typeof timeParams>;

export function zoneOf({ timezone, localtime, utc }: TimeSettings): Zone {
  if (utc !== undefined && utc === localtime)
    throw new SettingError("utc", "utc and localtime contradict each other", "keep one of them");
  return timezone ?? (utc || localtime === false ? Zone.utc : Zone.local);
}

export const TIME_TYPES = [
  "string",
  "float",
  "unixtime",
  "unixtime_millis",
  "unixtime_micros",
  "unixtime_nanos",
] as const;
export type TimeType = (typeof TIME_TYPES)[number];

/** Makes the function that turns a time into a record's value. */
export function timeWriter(type: TimeType, settings: TimeSettings): (time: EventTime) => Value {
  switch (type) {
    case "string":
      return strftime(settings.time_format ?? "%iso8601", zoneOf(settings));
    case "float":
      // A double has no room for more than microseconds.
      return (time) => float(microseconds(time) / 1e6);
    case "unixtime":
      return (time) => time.seconds;
    case "unixtime_millis":
      return (time) => Math.floor(microseconds(time) / 1000);
    case "unixtime_micros":
      return microseconds;
    case "unixtime_nanos":
      return (time) => integer(BigInt(time.seconds) * 1_000_000_000n + BigInt(time.nanoseconds));
  }
}

function microseconds({ seconds, nanoseconds }: EventTime): number {
  return seconds * 1e6 + Math.floor(nanoseconds / 1000);
}
