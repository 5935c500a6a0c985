// `Time`, and `Date` and `DateTime`, which count in days where it counts in seconds.

import { now } from "../../../event/time.ts";
import { float } from "../../../event/value.ts";
import { Zone } from "../../time/zone.ts";
import { divide, modulo } from "../numbers.ts";
import { DAY, dateOf, formatTime, parseTime, shifted, zoneOf } from "../time.ts";
import { asCount, asNumber, asString, isInteger, Rational, type Ruby, RubyError, Sym, Time } from "../values.ts";
import { shiftedExactly } from "./rational.ts";
import type { Methods } from "./table.ts";

const inZone = ({ seconds, nanoseconds }: Time, zone: Zone, className: Time["className"] = "Time") =>
  new Time(seconds, nanoseconds, zone, className);
const localOr = (offset: Ruby) => (offset === null ? Zone.local : zoneOf(offset));
const unitOf = ({ className }: Time) => (className === "Time" ? 1 : DAY);
const part = (directive: string) => (self: Time) => Number(formatTime(self, directive));

const ISO_FORMATS = Array.from({ length: 10 }, (_, digits) => (digits ? `%FT%T.%${digits}N` : "%FT%T"));

function iso8601(self: Time, digits: Ruby = 0): string {
  if (self.className === "Date") return formatTime(self, "%F");
  const offset = self.zone === Zone.utc && self.className === "Time" ? "Z" : formatTime(self, "%:z");
  return formatTime(self, ISO_FORMATS[asCount(digits)] ?? `%FT%T.%${asCount(digits)}N`) + offset;
}

function rounded(self: Time, digits: Ruby, round: (value: number) => number): Time {
  const step = 10 ** Math.max(0, 9 - asCount(digits));
  return shifted(self, 0, round(self.nanoseconds / step) * step - self.nanoseconds);
}

function moveTo(self: Time, zone: Zone): Time {
  self.zone = zone;
  return self;
}

export const timeMethods: Methods<Time> = {
  "strftime(1)": (self, format) => formatTime(self, asString(format)),
  "iso8601 xmlschema rfc3339(0-1)": iso8601,
  "rfc2822 rfc822": (self) => formatTime(self, `%a, %d %b %Y %T ${self.zone === Zone.utc ? "-0000" : "%z"}`),
  httpdate: (self) => formatTime(inZone(self, Zone.utc), "%a, %d %b %Y %T GMT"),
  "to_i tv_sec": ({ seconds }) => seconds,
  to_f: ({ seconds, nanoseconds }) => float(seconds + nanoseconds / 1e9),
  "nsec tv_nsec": ({ nanoseconds }) => nanoseconds,
  "usec tv_usec": ({ nanoseconds }) => Math.floor(nanoseconds / 1000),
  year: part("%Y"),
  "month mon": part("%m"),
  "day mday": part("%d"),
  hour: part("%H"),
  "min minute": part("%M"),
  "sec second": part("%S"),
  wday: part("%w"),
  yday: part("%j"),
  cweek: part("%V"),
  zone: (self) => formatTime(self, "%Z") || null,
  "utc_offset gmt_offset gmtoff": ({ zone, seconds }) => zone.offsetAt(seconds),
  "utc? gmt?": ({ zone }) => zone === Zone.utc,
  "utc gmtime": (self) => moveTo(self, Zone.utc),
  "localtime(0-1)": (self, offset = null) => moveTo(self, localOr(offset)),
  "getutc getgm": (self) => inZone(self, Zone.utc),
  "getlocal(0-1)": (self, offset = null) => inZone(self, localOr(offset)),
  "new_offset(0-1)": (self, offset = 0) =>
    inZone(self, zoneOf(typeof offset === "string" ? offset : Math.round(asNumber(offset) * DAY)), "DateTime"),
  "dup clone": (self) => inZone(self, self.zone, self.className),
  to_time(self) {
    if (self.className === "Date") return new Time(Zone.local.fromWallClock(self.seconds), 0, Zone.local);
    return self.className === "Time" ? self : inZone(self, zoneOf(self.zone.offsetAt(self.seconds)));
  },
  to_date: dateOf,
  to_datetime: (self) => inZone(self, self.zone, "DateTime"),
  "round(0-1)": (self, digits = 0) => rounded(self, digits, Math.round),
  "floor(0-1)": (self, digits = 0) => rounded(self, digits, Math.floor),
  "+(1)": (self, amount) => shifted(self, asNumber(amount) * unitOf(self)),
  "-(1)"(self, other) {
    if (!(other instanceof Time)) return shifted(self, -asNumber(other) * unitOf(self));
    return float((self.seconds - other.seconds + (self.nanoseconds - other.nanoseconds) / 1e9) / unitOf(self));
  },
};

const NANOSECONDS_IN = new Map(
  Object.entries({ millisecond: 1e6, usec: 1e3, microsecond: 1e3, nsec: 1, nanosecond: 1 }),
);

/** `Time.at(seconds, fraction, unit, in: offset)`, of which only the first is needed. */
function at(_: null, moment: Ruby, ...rest: Ruby[]): Time {
  const offset = rest.find((arg) => arg instanceof Map)?.get(Sym.literal("in")) ?? null;
  if (moment instanceof Time) return inZone(moment, offset === null ? moment.zone : zoneOf(offset));
  if (moment instanceof Rational) return shiftedExactly(new Time(0, 0, localOr(offset)), moment);
  const [fraction = 0, unit = Sym.literal("usec")] = rest.filter((arg) => !(arg instanceof Map));
  const scale = unit instanceof Sym && NANOSECONDS_IN.get(unit.name);
  if (!scale) throw new RubyError("ArgumentError", "unexpected unit");
  // Through whole seconds, as a count of nanoseconds may be too large for a double.
  const [seconds, parts] = isInteger(fraction)
    ? [divide(fraction, 1e9 / scale), modulo(fraction, 1e9 / scale)]
    : [0, fraction];
  return shifted(new Time(asNumber(seconds), 0, localOr(offset)), asNumber(moment), asNumber(parts) * scale);
}

function present(): Time {
  const { seconds, nanoseconds } = now();
  return new Time(seconds, nanoseconds, Zone.local);
}

function fromFields(zone: Zone, fields: readonly Ruby[]): Time {
  const [year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0] = fields.map(asNumber);
  return shifted(
    new Time(0, 0, zone),
    zone.fromWallClock(Date.UTC(year, month - 1, day, hour, minute) / 1000) + second,
  );
}

function readDateTime(_: null, text: Ruby, format: Ruby = ""): Time {
  const time = parseTime(asString(text), asString(format), Zone.utc);
  return inZone(time, time.zone, "DateTime");
}

export const timeFunctions: Methods<null> = {
  "Time.at(1-4)": at,
  "Time.now Time.new": present,
  "Time.utc Time.gm(1-6)": (_, ...fields) => fromFields(Zone.utc, fields),
  "Time.new Time.local Time.mktime(1-6)": (_, ...fields) => fromFields(Zone.local, fields),
  "Time.parse Time.iso8601 Time.xmlschema Time.rfc2822 Time.httpdate(1)": (_, text) =>
    parseTime(asString(text), "", Zone.local),
  "Time.strptime(2)": (_, text, format) => parseTime(asString(text), asString(format), Zone.local),
  "DateTime.now": () => inZone(present(), Zone.local, "DateTime"),
  "DateTime.parse DateTime.iso8601 DateTime.rfc3339(1)": readDateTime,
  "DateTime.strptime(1-2)": readDateTime,
  "Date.today": () => dateOf(present()),
  "Date.parse Date.iso8601(1)": (_, text) => dateOf(readDateTime(_, text)),
  "Date.strptime(1-2)": (_, text, format = "") => dateOf(readDateTime(_, text, format)),
};
