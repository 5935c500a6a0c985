// The parameters that say how times are spelled, shared by `<inject>`, `<format>`, `<parse>` and `<extract>`.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import { messageOf } from "../event/bad-input.ts";
import type { EventTime } from "../event/time.ts";
import { float, integer, type Value } from "../event/value.ts";
import { freeForm } from "../lang/time/free-form.ts";
import { strftime } from "../lang/time/strftime.ts";
import { strptime, type TimeSpelling } from "../lang/time/strptime.ts";
import { ANY_TIME, epoch, TimeReader } from "../lang/time/time-reader.ts";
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

export const timeReadingParams = {
  time_type: param
    .choice("How the time is written. By default `string` if there is a `time_format`.", [...TIME_TYPES, "mixed"])
    .optional(),
  ...timeParams,
  time_format: param.string("A strptime pattern, or `%iso8601`. Without one, common spellings are read.").optional(),
  time_format_fallbacks: param.list("Patterns to try next, in order; or `unixtime` or `float`.").optional(),
};

export type TimeReadingSettings = Settings<typeof timeReadingParams>;

function spellingOf(format: string, zone: Zone): TimeSpelling {
  if (format === "float" || format.startsWith("unixtime")) return epoch(format === "unixtime");
  try {
    return strptime(format, zone);
  } catch (error) {
    throw new SettingError("time_format", messageOf(error), `in ${format}`);
  }
}

/** Makes the reader that the settings describe. `usualType` holds if they state neither a type nor a format. */
export function timeReader(settings: Partial<TimeReadingSettings>, usualType: TimeType = "string"): TimeReader {
  const { time_format, time_format_fallbacks = [], timezone, localtime, utc } = settings;
  const zone = zoneOf({ time_format, timezone, localtime, utc });
  const type = settings.time_type ?? (time_format ? "string" : usualType);
  const formats = [...(time_format ? [time_format] : []), ...time_format_fallbacks];
  if (type === "mixed" && formats.length === 0)
    throw new SettingError("time_type", "time_type mixed needs a time_format or time_format_fallbacks");
  const stated = formats.map((format) => spellingOf(format, zone));
  if (type === "mixed" || (type === "string" && time_format))
    return new TimeReader(stated, `a real date and time in the format ${formats.join(" or ")}`);
  if (type === "string") return new TimeReader([...stated, compactDate(zone), longCount, freeForm(zone)], ANY_TIME);
  return new TimeReader([epoch(type === "unixtime"), ...stated, freeForm(zone)], ANY_TIME, true);
}

/** `20230405`, `202304050607` and `20230405060708` are dates, as no count since 1970 has that many digits in our times. */
function compactDate(zone: Zone): TimeSpelling {
  const read = freeForm(zone);
  return (source, start, end) => ([8, 12, 14].includes(end - start) ? read(source, start, end) : undefined);
}

const anyCount = epoch(false);

/** Where a date is expected, a small number is a duration or a spreadsheet's day, not a moment in the early 1970s. */
const longCount: TimeSpelling = (source, start, end) => {
  const time = anyCount(source, start, end);
  return time && time.seconds >= 1e8 ? time : undefined;
};
