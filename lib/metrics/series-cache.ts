import { LRUCache } from "lru-cache";
import type { Context } from "../plugin/context.ts";
import type { Sized } from "../state/groups.ts";

/** What the cache itself spends on an entry. */
const ENTRY_SIZE = 160;

export interface SeriesLimits<Series> {
  readonly bytes: number;
  /** The setting that a warning about `bytes` or `count` points to. */
  readonly setting: string;
  readonly count?: number | undefined;
  /** How long a series lives after its last `set`; 0 for ever. */
  readonly seconds: number;
  /** Hears of each series that leaves, and whether that was for lack of room. */
  readonly left?: (series: Series, evicted: boolean) => void;
}

/** The state of each series, bounded in size and age. It notes a new size only when `set` gets a new object. */
export function seriesCache<Series extends Sized>(context: Context, limits: SeriesLimits<Series>) {
  const cache = new LRUCache<string, Series>({
    max: limits.count ?? 0,
    maxSize: Math.max(1, limits.bytes),
    sizeCalculation: ({ size }, key) => size + key.length + ENTRY_SIZE,
    ttl: Math.ceil(limits.seconds * 1000),
    ttlResolution: 0,
    dispose(series, _key, reason) {
      if (reason === "evict")
        context.log.warnRarely(`the oldest series are forgotten; ${limits.setting} sets the room`);
      limits.left?.(series, reason === "evict");
    },
  });
  if (limits.seconds > 0) context.every(Math.max(1, limits.seconds), () => cache.purgeStale());
  return cache;
}
