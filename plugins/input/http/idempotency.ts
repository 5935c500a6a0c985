import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Context, Journal } from "../../../lib/index.ts";

const MOST_KEYS = 100_000;

/** Remembers requests by their `Idempotency-Key`, so that one whose answer came too late is not taken twice. */
export class TakenRequests {
  /** Oldest first. */
  private readonly taken: Journal<true>;
  private readonly storing = new Map<string, Promise<unknown>>();

  constructor(context: Context) {
    this.taken = context.journal({ name: "requests", save: () => true, load: () => true, sync: false, optional: true });
  }

  /**
   * Calls `take`, unless the same request has been taken before, and waits for its events to be safe either way. A key
   * that comes again with another body is another request: to drop that would lose events.
   */
  async once(key: string, url: string, body: Buffer, take: () => Promise<unknown>): Promise<unknown> {
    const { taken, storing } = this;
    const id = createHash("sha256")
      .update(`${key}\n${url}\n${body.length} ${crc32(body)}`)
      .digest("base64")
      .slice(0, 24);
    if (taken.get(id)) return storing.get(id);
    const receipt = take();
    // In the same turn as the events, so the key is written right after they are safe, and before the answer.
    taken.set(id, true);
    storing.set(id, receipt);
    for (const [oldest] of taken.count > MOST_KEYS ? taken : []) {
      if (taken.count <= MOST_KEYS * 0.9) break;
      taken.delete(oldest);
    }
    try {
      return await receipt;
    } catch (error) {
      taken.delete(id);
      throw error;
    } finally {
      storing.delete(id);
    }
  }
}
