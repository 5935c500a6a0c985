import { setMaxListeners } from "node:events";
import type { Counters } from "../base/counters.ts";
import type { Log } from "../base/log.ts";
import { CLOSING, milliseconds } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import { Backoff, type RetryPolicy } from "./backoff.ts";
import { isMissing } from "./body.ts";
import { Chunk, WriteFailure } from "./chunk.ts";
import { Delivery, type Part } from "./delivery.ts";
import { Lane } from "./lane.ts";
import type { Spool } from "./spool.ts";
import type { StoredChunk } from "./stored-chunk.ts";

export interface FlusherOptions {
  readonly spool: Spool;
  readonly log: Log;
  readonly counters: Counters;
  readonly retry: RetryPolicy;
  readonly concurrency: number;
  /** A larger chunk is written in parts. */
  readonly writeLimit: number;
  readonly slowSeconds: number;
  write(chunk: Chunk): Promise<void>;
  /** Puts events that the destination will not get somewhere safe. `open` gives a fresh view of them. */
  giveUp(open: () => Chunk, reasonOf: (number: number) => string): Promise<void>;
}

/** The reading half of a buffer: takes chunks to the output, and decides what each failure means. */
export class Flusher {
  readonly lanes = new Map<string, Lane>();
  /** Lanes that may have work, in the order of their turns. */
  private readonly ready = new Set<Lane>();
  private readonly deliveries = new Map<StoredChunk, Delivery>();
  private readonly aborter = new AbortController();
  private writing = 0;
  private accepted = 0;
  private pumping = false;
  /** While finishing, a lane ends at its first failure. */
  private mode: "running" | "finishing" | "halted" = "halted";

  constructor(private readonly options: FlusherOptions) {
    setMaxListeners(0, this.aborter.signal);
  }

  /** The chunk goes on taking events until its turn comes, so an outage makes few large chunks, not many small ones. */
  add(chunk: StoredChunk): void {
    if (this.deliveries.has(chunk)) return;
    const lane = this.lanes.get(chunk.key.id) ?? new Lane(chunk.key.id);
    const delivery = new Delivery(chunk);
    this.lanes.set(lane.id, lane);
    this.deliveries.set(chunk, delivery);
    lane.deliveries.add(delivery);
    this.wake(lane);
  }

  /** Removes a chunk undelivered, unless it is being written. Returns how many events it still held. */
  discard(chunk: StoredChunk): number | undefined {
    const delivery = this.deliveries.get(chunk) ?? new Delivery(chunk);
    if (delivery.busy) return undefined;
    if (!delivery.started) this.prepare(delivery);
    this.forget(delivery);
    return delivery.parts.reduce((sum, part) => sum + part.events.count, 0);
  }

  private forget(delivery: Delivery): void {
    const { chunk } = delivery;
    this.deliveries.delete(chunk);
    this.lanes.get(chunk.key.id)?.deliveries.delete(delivery);
    this.options.spool.remove(chunk);
  }

  private wake(lane: Lane): void {
    this.ready.add(lane);
    if (this.pumping) return;
    this.pumping = true;
    // Through the event loop, so that an output which never waits cannot keep inputs from their turn.
    setImmediate(() => this.pump());
  }

  private pump(): void {
    this.pumping = false;
    for (const lane of this.ready) {
      if (this.writing >= this.options.concurrency || this.mode === "halted") return;
      this.ready.delete(lane);
      if (lane.blocked) continue;
      try {
        this.serve(lane);
      } catch (error) {
        this.pause(lane, error, true);
      }
    }
  }

  private serve(lane: Lane): void {
    const next = lane.next(this.accepted, (delivery) => this.prepare(delivery));
    if (next) {
      this.ready.add(lane);
      void this.attempt(lane, ...next);
    } else if (lane.deliveries.size === 0) {
      clearTimeout(lane.timer);
      this.lanes.delete(lane.id);
    } else if (lane.writing === 0) {
      this.pause(lane, lane.lastError, false);
    }
  }

  private prepare(delivery: Delivery): void {
    this.options.spool.seal(delivery.chunk);
    try {
      delivery.plan(this.options.writeLimit);
    } catch (error) {
      if (!isMissing(error)) throw error;
      this.reportVanished(delivery.chunk);
    }
    if (delivery.parts.length === 0) this.forget(delivery);
  }

  private reportVanished(chunk: StoredChunk): void {
    this.options.log.error("a chunk's file was removed by something else, and its events are lost", {
      chunk: chunk.id,
    });
    this.options.counters.drop("damaged", chunk.count);
  }

  private async attempt(lane: Lane, delivery: Delivery, part: Part): Promise<void> {
    const open = () => new Chunk(delivery.chunk, part.events, this.aborter.signal);
    delivery.busy = true;
    lane.writing++;
    this.writing++;
    try {
      if (part.givenUp) {
        await this.options.giveUp(open, part.givenUp);
        if (!this.aborter.signal.aborted) delivery.replace(part, []);
      } else {
        await this.write(lane, delivery, part, open());
      }
      if (delivery.parts.length === 0) this.forget(delivery);
    } catch (error) {
      if (!this.aborter.signal.aborted) this.failed(lane, delivery, part, error);
    }
    delivery.busy = false;
    lane.writing--;
    this.writing--;
    this.wake(lane);
  }

  private async write(lane: Lane, delivery: Delivery, part: Part, chunk: Chunk): Promise<void> {
    const { log, counters, slowSeconds } = this.options;
    const started = performance.now();
    const { writes } = counters;
    writes.tried++;
    writes.events += chunk.count;
    await this.options.write(chunk);
    // The folder may have another owner by now.
    this.aborter.signal.throwIfAborted();
    const seconds = (performance.now() - started) / 1000;
    writes.done++;
    writes.seconds += seconds;
    if (delivery.chunk.full) writes.full++;
    if (seconds > slowSeconds) writes.slow++;
    if (seconds > slowSeconds)
      log.warnRarely("a flush took longer than slow_flush_log_threshold", { seconds: seconds.toFixed(1) });
    const taken = chunk.count - chunk.refused.size - chunk.toRetry.size - chunk.unreadable;
    if (chunk.unreadable > 0) counters.drop("damaged", chunk.unreadable);
    counters.eventsOut += taken;
    counters.bytesOut += Math.round((chunk.size * taken) / chunk.count);
    delivery.keep(part, chunk.refused, chunk.toRetry);
    if (taken > 0) {
      if (lane.backoff) log.info("retry succeeded", { chunk: chunk.id, retries: lane.backoff.failures });
      if (lane.backoff || this.accepted === 0) writes.runs++;
      this.accepted++;
      lane.refusalsInARow = 0;
      lane.backoff = undefined;
    }
    const [reason] = chunk.toRetry.values();
    if (reason !== undefined) this.pause(lane, reason, true);
  }

  private failed(lane: Lane, delivery: Delivery, part: Part, error: unknown): void {
    const kind = error instanceof WriteFailure && !part.givenUp ? error.kind : "retry";
    const reason = messageOf(error);
    const { count } = part.events;
    lane.lastError = reason;
    delivery.chunk.body.cool();
    if (isMissing(error) && !delivery.chunk.exists) {
      this.reportVanished(delivery.chunk);
      this.forget(delivery);
    } else if (kind === "retry") {
      this.pause(lane, error, true);
    } else if (kind === "hopeless" || (part.refusedAt !== undefined && part.refusedAt < this.accepted)) {
      part.givenUp = () => reason;
    } else {
      if (count === 1) part.refusedAt = this.accepted;
      else delivery.split(part, count >> 1);
      // Only a part of many events tells how large a write may be. A few may be large through one of them.
      if (kind === "too-large" && count > 64)
        lane.tooLargeFrom = (delivery.chunk.contentSize * count) / delivery.chunk.count;
      lane.refusalsInARow++;
      if (lane.refusesEverything) this.pause(lane, error, true);
    }
  }

  /** Waits before the next try: of anything in the lane if `blocked`, else of its suspects. */
  private pause(lane: Lane, error: unknown, blocked: boolean): void {
    if (lane.blocked || (lane.timer && !blocked)) return;
    const { log, counters, retry } = this.options;
    clearTimeout(lane.timer);
    lane.timer = undefined;
    lane.lastError = messageOf(error);
    if (this.mode !== "running") {
      lane.blocked = true;
      log.warnRarely("failed to flush the buffer while stopping", { error: lane.lastError });
      return;
    }
    lane.backoff ??= new Backoff(retry);
    const wait = lane.backoff.fail(error instanceof WriteFailure ? error.retryAfter : 0);
    const { failures } = lane.backoff;
    if (wait === undefined) {
      log.error("the retry limit is reached", { retries: failures - 1, error: lane.lastError });
      for (const delivery of lane.deliveries) delivery.giveUp(`gave up after ${failures} tries: ${lane.lastError}`);
      lane.backoff = undefined;
      lane.refusalsInARow = 0;
    } else {
      counters.retries++;
      log.warnRarely("failed to flush the buffer", {
        retry_times: failures,
        next_retry_seconds: wait.toFixed(1),
        error: lane.lastError,
      });
    }
    lane.blocked = blocked;
    lane.timer = setTimeout(() => this.resume(lane), milliseconds(wait ?? 0.05));
  }

  private resume(lane: Lane): void {
    clearTimeout(lane.timer);
    if (!lane.blocked) lane.pardon(this.accepted);
    lane.timer = undefined;
    lane.blocked = false;
    this.wake(lane);
  }

  start(): void {
    this.mode = "running";
    this.retryNow();
  }

  /** Cuts every wait short. */
  retryNow(): void {
    for (const lane of this.lanes.values()) this.resume(lane);
  }

  /** From now on, writes only for as long as the destination answers. */
  finish(): void {
    if (this.mode === "halted") return;
    this.mode = "finishing";
    this.retryNow();
  }

  /** Starts no more writes. */
  halt(): void {
    this.mode = "halted";
  }

  get idle(): boolean {
    return this.writing === 0 && (this.mode === "halted" || this.ready.size === 0);
  }

  /** Abandons the writes under way. */
  abort(): void {
    this.halt();
    this.aborter.abort(CLOSING);
    for (const lane of this.lanes.values()) clearTimeout(lane.timer);
  }

  saveProgress(chunk: StoredChunk): void {
    this.deliveries.get(chunk)?.saveProgress();
  }
}
