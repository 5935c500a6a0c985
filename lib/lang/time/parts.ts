// What a text says about a moment, field by field, and the moment that follows from that.
import type { EventTime } from "../../event/time.ts";
import type { Zone } from "./zone.ts";

export const YEAR = 0;
export const MONTH = 1;
export const DAY = 2;
export const HOUR = 3;
export const MINUTE = 4;
export const SECOND = 5;
export const NANOSECOND = 6;
export const CENTURY = 7;
export const SHORT_YEAR = 8;
export const DAY_OF_YEAR = 9;
/** From 0 for Sunday; 7 is Sunday too. */
export const WEEKDAY = 10;
export const ISO_WEEK = 11;
export const SUNDAY_WEEK = 12;
export const MONDAY_WEEK = 13;
/** 0 before noon, 1 after. */
export const HALF_DAY = 14;
/** Seconds since 1970, which overrule the rest. */
export const EPOCH = 15;

const DAY_SECONDS = 86_400;
/** A date without a year is taken to be in the past, unless it is this near: clocks and zones differ. */
const NEAR_FUTURE = 31 * DAY_SECONDS;
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const WHOLE_DATE = (1 << YEAR) | (1 << MONTH) | (1 << DAY);

const isLeap = (year: number) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

/** Days since 1970, or NaN for a date that does not exist. */
function dayNumber(year: number, month: number, day: number): number {
  const leapDay = isLeap(year) ? 1 : 0;
  const before = (DAYS_BEFORE_MONTH[month - 1] as number) + (month > 2 ? leapDay : 0);
  const after = (DAYS_BEFORE_MONTH[month] as number) + (month > 1 ? leapDay : 0);
  if (!(day >= 1 && before + day <= after)) return Number.NaN;
  const past = year - 1;
  const centuries = (past / 100) | 0;
  return past * 365 + (past >> 2) - centuries + (centuries >> 2) - 719_163 + before + day;
}

const weekdayOf = (day: number) => ((day % 7) + 11) % 7;

export class Parts {
  /** The `zone` of the time that was resolved last, for those who write it again in that zone. */
  static lastStatedZone: number | Zone | undefined;
  /** Set if the text names its own offset, in seconds east of UTC, or its own zone. */
  zone: number | Zone | undefined;
  private readonly values = new Float64Array(EPOCH + 1);
  /** One bit for each field that is set. */
  private stated = 0;

  reset(): void {
    this.stated = 0;
    this.zone = undefined;
  }

  set(field: number, value: number): void {
    this.values[field] = value;
    this.stated |= 1 << field;
  }

  has(field: number): boolean {
    return (this.stated & (1 << field)) !== 0;
  }

  private get(field: number, otherwise: number): number {
    return this.has(field) ? (this.values[field] as number) : otherwise;
  }

  /** Undefined if there is no such moment, as on 30 February. `usualZone` holds unless the text names one. */
  resolve(usualZone: Zone): EventTime | undefined {
    Parts.lastStatedZone = this.zone;
    const nanoseconds = this.get(NANOSECOND, 0);
    if (this.has(EPOCH)) return { seconds: this.get(EPOCH, 0), nanoseconds };
    const zone = this.zone ?? usualZone;
    const day =
      (this.stated & WHOLE_DATE) === WHOLE_DATE
        ? dayNumber(this.get(YEAR, 0), this.get(MONTH, 0), this.get(DAY, 0))
        : this.impliedDay(zone);
    const wall = day * DAY_SECONDS + this.secondOfDay();
    if (Number.isNaN(wall)) return undefined;
    return { seconds: typeof zone === "number" ? wall - zone : zone.fromWallClock(wall), nanoseconds };
  }

  private secondOfDay(): number {
    const stated = this.get(HOUR, 0);
    const hour = this.has(HALF_DAY) ? (stated % 12) + 12 * this.get(HALF_DAY, 0) : stated;
    const minute = this.get(MINUTE, 0);
    const second = this.get(SECOND, 0);
    const total = hour * 3600 + minute * 60 + second;
    // A leap second and 24:00:00 are real spellings.
    return minute < 60 && second <= 60 && total <= DAY_SECONDS ? total : Number.NaN;
  }

  private impliedDay(zone: number | Zone): number {
    if (this.has(YEAR)) return this.dayIn(this.get(YEAR, 0), 1);
    if (this.has(SHORT_YEAR) || this.has(CENTURY)) {
      const short = this.get(SHORT_YEAR, 0);
      return this.dayIn(this.get(CENTURY, short >= 69 ? 19 : 20) * 100 + short, 1);
    }
    const present = Date.now() / 1000;
    const wall = present + (typeof zone === "number" ? zone : zone.offsetAt(present));
    if (!this.has(MONTH) && !this.has(DAY_OF_YEAR)) {
      const today = new Date(wall * 1000);
      if (!this.has(DAY) && this.week() < 0) return Math.floor(wall / DAY_SECONDS);
      return this.dayIn(today.getUTCFullYear(), today.getUTCMonth() + 1);
    }
    // The latest year that fits, so that December's lines, read in January, are last year's.
    const latest = (wall + NEAR_FUTURE) / DAY_SECONDS;
    const lastYear = 1971 + Math.floor(latest / 365.25);
    for (let year = lastYear; year > lastYear - 10; year--) {
      const day = this.dayIn(year, 1);
      if (day <= latest) return day;
    }
    return Number.NaN;
  }

  private week(): number {
    return this.get(ISO_WEEK, this.get(MONDAY_WEEK, this.get(SUNDAY_WEEK, -1)));
  }

  private dayIn(year: number, usualMonth: number): number {
    if (this.has(MONTH) || this.has(DAY)) return dayNumber(year, this.get(MONTH, usualMonth), this.get(DAY, 1));
    const first = dayNumber(year, 1, 1);
    const ordinal = this.get(DAY_OF_YEAR, 1);
    if (this.has(DAY_OF_YEAR) || this.week() < 0)
      return ordinal > 365 && !isLeap(year) ? Number.NaN : first + ordinal - 1;
    const startsOn = this.has(SUNDAY_WEEK) ? 0 : 1;
    // Week 1 is the one with 4 January in it for ISO, and otherwise the first whole one.
    const inFirstWeek = first + (this.has(ISO_WEEK) ? 3 : 6);
    const firstWeek = inFirstWeek - ((weekdayOf(inFirstWeek) + 7 - startsOn) % 7);
    return firstWeek + (this.week() - 1) * 7 + ((this.get(WEEKDAY, startsOn) + 7 - startsOn) % 7);
  }
}
