import { BadInput } from "../../event/bad-input.ts";

/** Offsets change on quarter hours, so one look-up serves each quarter. */
const QUARTER = 900;
const DAY = 86_400;

export class Zone {
  private readonly offsets = new Map<number, number>();

  private constructor(
    private readonly lookUp: (seconds: number) => number,
    /** What `%Z` writes. */
    readonly abbreviationAt: (seconds: number) => string,
  ) {}

  static readonly utc = new Zone(
    () => 0,
    () => "UTC",
  );

  /** Follows `TZ`, daylight saving included. */
  static readonly local = new Zone(
    (seconds) => 0 - Math.round(new Date(seconds * 1000).getTimezoneOffset() * 60),
    (seconds) => zoneName(undefined, "short", seconds),
  );

  static fixed(offset: number): Zone {
    return new Zone(
      () => offset,
      () => "",
    );
  }

  /** Reads `+09:00`, `-0330`, `+02`, `UTC` or a region such as `Asia/Tokyo`. */
  static named(name: string): Zone {
    if (/^(?:UTC|Z)$/i.test(name)) return Zone.utc;
    const offset = readOffset(name);
    if (offset !== undefined) return Zone.fixed(offset);
    try {
      zoneName(name, "longOffset", 0);
    } catch {
      throw new BadInput(`${name} is not a time zone: write an offset such as +09:00, or a region such as Asia/Tokyo`);
    }
    return new Zone(
      (seconds) => readOffset(zoneName(name, "longOffset", seconds).slice("GMT".length)) ?? 0,
      (seconds) => zoneName(name, "short", seconds),
    );
  }

  /** Seconds east of UTC at that moment. */
  offsetAt(seconds: number): number {
    const quarter = Math.floor(seconds / QUARTER);
    let offset = this.offsets.get(quarter);
    if (offset === undefined) {
      if (this.offsets.size >= 10_000) this.offsets.clear();
      offset = this.lookUp(quarter * QUARTER);
      this.offsets.set(quarter, offset);
    }
    return offset;
  }

  /** The moment at which this zone's clocks show `wallSeconds`: the earlier of two, or as if a skipped hour had run. */
  fromWallClock(wallSeconds: number): number {
    const before = this.offsetAt(wallSeconds - DAY);
    if (this.offsetAt(wallSeconds - before) === before) return wallSeconds - before;
    const after = this.offsetAt(wallSeconds + DAY);
    return wallSeconds - (this.offsetAt(wallSeconds - after) === after ? after : before);
  }
}

/** Seconds east of UTC, from `+09`, `+0900`, `+09:00` or `+09:00:00`. */
export function readOffset(text: string): number | undefined {
  const parts = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d)(?::?([0-5]\d))?)?$/.exec(text);
  if (!parts) return undefined;
  const seconds = Number(parts[2]) * 3600 + Number(parts[3] ?? 0) * 60 + Number(parts[4] ?? 0);
  return parts[1] === "-" ? 0 - seconds : seconds;
}

const namers = new Map<string, Intl.DateTimeFormat>();

function zoneName(timeZone: string | undefined, timeZoneName: "short" | "longOffset", seconds: number): string {
  const key = `${timeZone} ${timeZoneName}`;
  const namer = namers.get(key) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName });
  if (namers.size < 2000) namers.set(key, namer);
  return namer.formatToParts(seconds * 1000).find((part) => part.type === "timeZoneName")?.value ?? "";
}
