// Bounds how many files are open. An open file can be read after it is deleted, so as many stay open as may.
import { existsSync, readFileSync } from "node:fs";

export interface Holder {
  /** What closing it puts at stake: 0 if it is read to its end, 1 if not, 2 if it may not be found again. */
  readonly stake: number;
  close(): void;
}

const USUAL_LIMIT = 1024;
const LIMITS = "/proc/self/limits";

export class Descriptors {
  /** The one used longest ago comes first. */
  private readonly holders = new Set<Holder>();
  private static common: Descriptors | undefined;

  constructor(private readonly most: number) {}

  /** Half of what the process may open, for all the sources that state no limit. */
  static shared(): Descriptors {
    const limit = existsSync(LIMITS) ? /^Max open files +(\d+)/m.exec(readFileSync(LIMITS, "utf8"))?.[1] : undefined;
    Descriptors.common ??= new Descriptors(Number(limit ?? USUAL_LIMIT) / 2);
    return Descriptors.common;
  }

  /** Notes that it is open, and closes another if need be. */
  use(holder: Holder): void {
    if (!this.holders.delete(holder) && this.holders.size >= this.most) this.cheapest()?.close();
    this.holders.add(holder);
  }

  release(holder: Holder): void {
    this.holders.delete(holder);
  }

  private cheapest(): Holder | undefined {
    let cheapest: Holder | undefined;
    for (const holder of this.holders) {
      if (holder.stake === 0) return holder;
      if (!cheapest || holder.stake < cheapest.stake) cheapest = holder;
    }
    return cheapest;
  }
}
