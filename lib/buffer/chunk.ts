// A chunk as an output sees it, and the ways in which writing it can fail.
import { createHash } from "node:crypto";
import { messageOf } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import type { Writer } from "../event/writer.ts";
import type { ChunkKey } from "./chunk-key.ts";
import type { Selection } from "./selection.ts";
import type { NumberedBatch, StoredChunk } from "./stored-chunk.ts";

/**
 * - `retry`: the destination is in trouble. Any other error means this too.
 * - `refused`: it objects to something in the request. The request is halved until the guilty events are alone.
 * - `too-large`: the request is halved, and later ones are kept smaller.
 * - `hopeless`: trying again is pointless, so the events go to `<secondary>` or become dead letters.
 */
export type FailureKind = "retry" | "refused" | "too-large" | "hopeless";

/** Thrown by an output's `write`, to say what the router should do next. */
export class WriteFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The least that the destination asked us to wait, in seconds. */
    readonly retryAfter?: number,
  ) {
    super(message);
  }
}

/** The events of one write: a whole stored chunk, or a part of one. They are read from the disk as they are asked for. */
export class Chunk {
  /** By event number, with the reason. @internal */
  readonly refused = new Map<number, string>();
  /** @internal */
  readonly toRetry = new Map<number, string>();
  /** How many events reading found to be damaged. @internal */
  unreadable = 0;

  constructor(
    private readonly stored: StoredChunk,
    private readonly selection: Selection,
    /** Aborts when the router will not wait for this write any longer. */
    readonly signal: AbortSignal,
  ) {}

  /** 32 hexadecimal digits that name these very events, the same on every retry and after a restart. */
  get id(): string {
    const { stored, selection } = this;
    if (this.isWhole) return stored.id;
    return createHash("sha256").update(`${stored.id} ${selection.ranges}`).digest("hex").slice(0, 32);
  }

  /** False for a part of a stored chunk. The parts are written one after another. */
  get isWhole(): boolean {
    return this.selection.count === this.stored.count;
  }

  /** Names one event for good, however its chunk is split. */
  eventId(number: number): string {
    return `${this.stored.id}-${number.toString(36)}`;
  }

  get key(): ChunkKey {
    return this.stored.key;
  }

  /** When its first event arrived, in seconds. The same after a restart. */
  get createdAt(): number {
    return this.stored.createdAt / 1000;
  }

  get count(): number {
    return this.selection.count;
  }

  /** About how many bytes the events take as MessagePack. */
  get size(): number {
    return Math.ceil((this.stored.contentSize * this.count) / this.stored.count);
  }

  /** Each batch, of about 1 MiB at most, is lent until the next is asked for. It is fine to `await` in between. */
  *batches(): Iterable<NumberedBatch> {
    let left = this.count;
    for (const batch of this.stored.read(this.selection)) {
      left -= batch.count;
      yield batch;
    }
    this.unreadable = left;
  }

  /**
   * Visits every event, with the number that `refuse`, `retry` and `eventId` know it by. If `visit` throws, that event
   * is refused, and what was written to `out` for it is taken back.
   */
  forEach(visit: (event: Event, number: number) => void, out?: Writer): void {
    for (const batch of this.batches()) this.forEachIn(batch, visit, out);
  }

  /** `forEach` for one batch, for an output that streams. */
  forEachIn(batch: NumberedBatch, visit: (event: Event, number: number) => void, out?: Writer): void {
    batch.forEach((event, index) => {
      const length = out?.length ?? 0;
      try {
        visit(event, batch.first + index);
      } catch (error) {
        if (out) out.length = length;
        this.refuse(batch.first + index, messageOf(error));
      }
    });
  }

  /** Once `write` has resolved, this event goes to `<secondary>` or becomes a dead letter. */
  refuse(number: number, reason: string): void {
    this.refused.set(number, reason);
  }

  /** Once `write` has resolved, this event is tried again later, without those that were taken. */
  retry(number: number, reason: string): void {
    this.toRetry.set(number, reason);
  }
}
