import { BadInput } from "./bad-input.ts";

/** A moment: whole seconds since 1970, and the nanoseconds after them. */
export interface EventTime {
  readonly seconds: number;
  readonly nanoseconds: number;
}

/** The forward protocol holds an event's seconds in 32 unsigned bits. */
const LAST_SECOND = 0xffffffff;

let clockOrigin = performance.timeOrigin;

/** The wall clock, to a fraction of a microsecond. */
export function now(): EventTime {
  const elapsed = performance.now();
  const wall = Date.now();
  // The precise clock does not follow when the system's is set.
  if (Math.abs(clockOrigin + elapsed - wall) > 2) clockOrigin = wall - elapsed;
  return timeFromMilliseconds(clockOrigin + elapsed);
}

export function timeFromMilliseconds(milliseconds: number): EventTime {
  const seconds = Math.floor(milliseconds / 1000);
  return { seconds, nanoseconds: Math.floor((milliseconds - seconds * 1000) * 1e6) };
}

export function checkEventSeconds(seconds: number): void {
  if (!(seconds >= 0 && seconds <= LAST_SECOND)) {
    throw new BadInput(`the time ${seconds} is outside the years 1970 to 2106, which an event can carry`);
  }
}

/**
 * Reads a count since 1970, as a number or as decimal text. A count too large to be seconds (13, 16 or 19 digits today)
 * is milliseconds, microseconds or nanoseconds. Undefined if it is no such number.
 */
export function timeFromEpoch(count: number | bigint | string): EventTime | undefined {
  if (typeof count === "number" && count >>> 0 === count) return { seconds: count, nanoseconds: 0 };
  // Through the shortest decimal text, so that .001 stays .001 and not .000999928.
  const parts = /^(\d{1,19})(?:\.(\d*))?$/.exec(String(count).trim());
  if (!parts) return undefined;
  const [, whole = "", fraction = ""] = parts;
  const belowSeconds = whole.length <= 11 ? 0 : Math.ceil((whole.length - 11) / 3) * 3;
  const point = whole.length - belowSeconds;
  return {
    seconds: Number(whole.slice(0, point)),
    nanoseconds: Number((whole.slice(point) + fraction).slice(0, 9).padEnd(9, "0")),
  };
}
