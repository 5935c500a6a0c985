import { Batch } from "../event/batch.ts";
import { Field } from "../event/field.ts";
import { toText } from "../event/json-writer.ts";
import type { Zone } from "../lang/time/zone.ts";

/** What the events of a chunk have in common. Each part is null unless the buffer is keyed by it. */
export interface ChunkKey {
  /** The whole key as text, as it is stored. */
  readonly id: string;
  /** Which chunk keys the buffer had when the chunk was made. */
  readonly scheme: string;
  readonly tag: string | null;
  /** The start of the time window, in seconds. */
  readonly time: number | null;
  /** One for each record key, as text; null where the record lacks it. */
  readonly values: readonly (string | null)[];
}

export function chunkKey(scheme: string, tag: string | null, time: number | null, values: (string | null)[]): ChunkKey {
  return { id: JSON.stringify([scheme, tag, time, values]), scheme, tag, time, values };
}

export function parseChunkKey(id: string): ChunkKey {
  const [scheme, tag, time, values] = JSON.parse(id);
  return { id, scheme, tag, time, values };
}

export const NO_KEY = chunkKey("", null, null, []);

export interface TimeWindow {
  readonly seconds: number;
  readonly zone: Zone;
}

/** The argument of `<buffer>`: how events are sorted into chunks. */
export class ChunkKeys {
  readonly byTag: boolean;
  readonly fields: readonly Field[];
  readonly scheme: string;
  private last = NO_KEY;

  /** `window` must be given when `names` has `time`. */
  constructor(
    names: readonly string[],
    readonly window?: TimeWindow,
  ) {
    this.byTag = names.includes("tag");
    this.fields = names.filter((name) => name !== "tag" && name !== "time").map(Field.parse);
    this.scheme = names.map((name) => (name === "time" ? `time/${window?.seconds}` : name)).join(",");
  }

  private keyOf(tag: string | null, time: number | null, values: (string | null)[]): ChunkKey {
    const { last } = this;
    const same =
      last.scheme === this.scheme &&
      last.tag === tag &&
      last.time === time &&
      values.every((value, i) => value === last.values[i]);
    if (!same) this.last = chunkKey(this.scheme, tag, time, values);
    return this.last;
  }

  /** Hands each stretch of events that share a key to `take`, in order. */
  sort(batch: Batch, take: (key: ChunkKey, events: Batch) => void): void {
    const tag = this.byTag ? batch.tag : null;
    const { window, fields } = this;
    if (!window && fields.length === 0) {
      take(this.keyOf(tag, null, []), batch);
      return;
    }
    let key: ChunkKey | undefined;
    let start = batch.start;
    let end = start;
    let first = 0;
    batch.forEach((event, index) => {
      const values = fields.map((field) => {
        const value = event.get(field);
        return value === undefined || value === null ? null : toText(value);
      });
      const own = this.keyOf(tag, window ? windowStart(event.seconds, window) : null, values);
      if (key && own !== key) {
        take(key, new Batch(batch.tag, batch.source, start, end, index - first));
        start = end;
        first = index;
      }
      key = own;
      end = event.end;
    });
    if (key) take(key, new Batch(batch.tag, batch.source, start, end, batch.count - first));
  }
}

/** Windows follow the zone's clocks, so a day starts at its midnight even when daylight saving changes within it. */
function windowStart(time: number, { seconds, zone }: TimeWindow): number {
  const offset = zone.offsetAt(time);
  const start = Math.floor((time + offset) / seconds) * seconds;
  return zone.offsetAt(start - offset) === offset ? start - offset : zone.fromWallClock(start);
}
