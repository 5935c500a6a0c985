import type { Backoff } from "./backoff.ts";
import type { Delivery, Part } from "./delivery.ts";

/** Halving finds one guilty event among millions in fewer refusals than this. More in a row look like an outage. */
const OUTAGE_REFUSALS = 32;

/** The chunks of one chunk key. Order and backoff are kept for each lane, so that one bad key holds up no other. */
export class Lane {
  /** Oldest first. */
  readonly deliveries = new Set<Delivery>();
  backoff: Backoff | undefined;
  timer: NodeJS.Timeout | undefined;
  /** Whether `timer` holds up the whole lane, and not only its suspects. */
  blocked = false;
  writing = 0;
  refusalsInARow = 0;
  /** Writes of this many bytes have been too large. */
  tooLargeFrom = Number.POSITIVE_INFINITY;
  lastError = "";

  constructor(readonly id: string) {}

  get refusesEverything(): boolean {
    return this.refusalsInARow >= OUTAGE_REFUSALS;
  }

  /**
   * What to write next, given how many writes the destination has accepted so far. A suspect, which is a lone event that
   * was refused, waits until another write has been accepted: only then does a second refusal prove it guilty.
   */
  next(accepted: number, prepare: (delivery: Delivery) => void): [Delivery, Part] | undefined {
    const isDue = ({ refusedAt, givenUp }: Part) => givenUp || refusedAt === undefined || refusedAt < accepted;
    // In a long run of bad events, only one from far away can show that the destination works.
    const probing = this.refusesEverything;
    for (const delivery of probing ? [...this.deliveries].reverse() : this.deliveries) {
      if (delivery.busy) continue;
      if (!delivery.started) prepare(delivery);
      const part = probing ? delivery.parts.findLast(isDue) : delivery.parts.find(isDue);
      if (!part) continue;
      if (part.givenUp || part.events.count === 1) return [delivery, part];
      return [delivery, probing ? delivery.split(part, part.events.count - 1)[1] : this.trim(delivery, part)];
    }
    return undefined;
  }

  private trim(delivery: Delivery, part: Part): Part {
    const { count, contentSize } = delivery.chunk;
    const tooMany = (this.tooLargeFrom * count) / contentSize;
    return part.events.count < tooMany ? part : delivery.split(part, Math.max(1, Math.floor(tooMany / 2)))[0];
  }

  /** Lets suspects be tried again, though nothing has been accepted since they were refused. */
  pardon(accepted: number): void {
    for (const { parts } of this.deliveries)
      for (const part of parts) if (part.refusedAt === accepted) part.refusedAt = undefined;
  }
}
