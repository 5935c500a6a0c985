// Making, reading and writing `Time`s.
import { LRUCache } from "lru-cache";
import { Bytes } from "../../event/bytes.ts";
import { freeForm } from "../time/free-form.ts";
import { Parts } from "../time/parts.ts";
import { strftime, type TimeWriter } from "../time/strftime.ts";
import { strptime, type TimeSpelling } from "../time/strptime.ts";
import { readOffset, Zone } from "../time/zone.ts";
import { asIndex, asString, isNumeric, type Ruby, RubyError, Time } from "./values.ts";

export const DAY = 86_400;
/** As far as JavaScript's dates reach. */
const MOST_SECONDS = 8.6e12;

const fixedZones = new LRUCache<number, Zone>({ max: 256, memoMethod: (offset) => Zone.fixed(offset) });

/** Remembers what `compile` makes of each format and zone. Formats are nearly always constants. */
function remembered<Compiled>(compile: (format: string, zone: Zone) => Compiled) {
  const byZone = new WeakMap<Zone, Map<string, Compiled>>();
  return (format: string, zone: Zone): Compiled => {
    const known = byZone.get(zone)?.get(format);
    if (known) return known;
    const formats = byZone.get(zone) ?? new Map<string, Compiled>();
    if (formats.size >= 256) formats.clear();
    const compiled = compile(format, zone);
    if (format.length <= 256) byZone.set(zone, formats.set(format, compiled));
    return compiled;
  };
}

const writerFor = remembered<TimeWriter>(strftime);
const spellingFor = remembered<TimeSpelling>((format, zone) => (format ? strptime(format, zone) : freeForm(zone)));

export const formatTime = (time: Time, format: string): string => writerFor(format, time.zone)(time);

/** From an offset in seconds, or as text. */
export function zoneOf(offset: Ruby): Zone {
  if (offset === "UTC" || offset === "Z") return Zone.utc;
  const seconds = isNumeric(offset) ? asIndex(offset) : readOffset(asString(offset));
  if (seconds !== undefined && Math.abs(seconds) < DAY) return fixedZones.memo(seconds);
  throw new RubyError("ArgumentError", '"+HH:MM", "-HH:MM" or "UTC" expected for utc_offset');
}

/** `time`, moved by seconds that may have a fraction and then by nanoseconds. */
export function shifted(time: Time, seconds: number, moreNanoseconds = 0): Time {
  const whole = Math.floor(seconds);
  const nanoseconds = time.nanoseconds + Math.floor((seconds - whole) * 1e9 + moreNanoseconds);
  const carried = Math.floor(nanoseconds / 1e9);
  const total = time.seconds + whole + carried;
  if (!(Math.abs(total) < MOST_SECONDS)) throw new RubyError("ArgumentError", "time out of range");
  return new Time(total, nanoseconds - carried * 1e9, time.zone, time.className);
}

/** The day that `time`'s clock shows, as a `Date`. */
export function dateOf({ seconds, zone }: Time): Time {
  return new Time(Math.floor((seconds + zone.offsetAt(seconds)) / DAY) * DAY, 0, Zone.utc, "Date");
}

/** Reads any common spelling if there is no `format`. The time keeps the offset that its text names. */
export function parseTime(text: string, format: string, usualZone: Zone): Time {
  const bytes = Bytes.of(text);
  const time = spellingFor(format, usualZone)(bytes, 0, bytes.buffer.length);
  if (!time) throw new RubyError("ArgumentError", `${JSON.stringify(text.slice(0, 60))} is not a time`);
  const stated = Parts.lastStatedZone ?? usualZone;
  const saysUtc = stated === 0 && /(?:Z|UTC|-00:?00)\s*$/i.test(text);
  const zone = saysUtc ? Zone.utc : typeof stated === "number" ? fixedZones.memo(stated) : stated;
  return new Time(time.seconds, time.nanoseconds, zone);
}
