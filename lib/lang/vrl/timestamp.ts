import { BadInput } from "../../event/bad-input.ts";
import type { EventTime } from "../../event/time.ts";
import { readOffset } from "../time/zone.ts";

const BILLION = 1_000_000_000n;
/** About 260,000 years from 1970, which both VRL and `Date` can hold. */
const MOST_SECONDS = 8.2e12;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(?:\.(\d+))? ?([Zz]|UTC|[+-]\d\d:?\d\d)$/;

export class Timestamp implements EventTime {
  constructor(
    readonly seconds: number,
    readonly nanoseconds: number,
  ) {
    if (!(Math.abs(seconds) <= MOST_SECONDS)) throw new BadInput(`unable to coerce ${seconds} into timestamp`);
  }

  static of({ seconds, nanoseconds }: EventTime): Timestamp {
    return new Timestamp(seconds, nanoseconds);
  }

  static fromNanoseconds(count: bigint): Timestamp {
    const fraction = ((count % BILLION) + BILLION) % BILLION;
    return new Timestamp(Number((count - fraction) / BILLION), Number(fraction));
  }

  /** Reads RFC 3339, and nothing looser. */
  static parse(text: string): Timestamp {
    const [, date, time, fraction = "", zone = ""] = RFC_3339.exec(text.trim()) ?? [];
    const wall = new Date(`${date}T${time}Z`);
    const offset = /^[+-]/.test(zone) ? readOffset(zone) : 0;
    // `Date` lets 30 February run over into March.
    if (offset === undefined || !wall.toJSON()?.startsWith(`${date}T${time}`))
      throw new BadInput(`invalid timestamp ${JSON.stringify(text)}: write it as in 2021-02-11T10:32:50.553Z`);
    return new Timestamp(wall.getTime() / 1000 - offset, Number(fraction.slice(0, 9).padEnd(9, "0")));
  }

  /** Empty, or a point and 3, 6 or 9 digits: as few as are exact. */
  get fraction(): string {
    const digits = String(1e9 + this.nanoseconds).slice(1);
    return this.nanoseconds === 0 ? "" : `.${digits.replace(/(?:000)+$/, "")}`;
  }

  toString(): string {
    return `${new Date(this.seconds * 1000).toISOString().slice(0, -".000Z".length)}${this.fraction}Z`;
  }
}
