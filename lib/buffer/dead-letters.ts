// Events that cannot go on, kept with the reason. They are stored as chunks, whose records docs/formats.md describes.
import { join } from "node:path";
import type { Counters } from "../base/counters.ts";
import type { DeadLetter, DeadLetterBox } from "../base/dead-letter.ts";
import type { Log } from "../base/log.ts";
import { StateFolder } from "../base/state-folder.ts";
import { ignore } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Receipt } from "../event/batch.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import { now } from "../event/time.ts";
import { NO_KEY } from "./chunk-key.ts";
import { moveChunks } from "./leftovers.ts";
import { Spool } from "./spool.ts";

export interface DeadLetterLimits {
  /** For events that a sender was told are safe. */
  readonly quota: number;
  /** Whether the oldest of those make way at the quota. */
  readonly evict: boolean;
  /** For input that was never acknowledged. The oldest always makes way. */
  readonly unparsedQuota: number;
}

/** One folder of letters. */
export class Shelf {
  readonly spool: Spool;
  private readonly folder: StateFolder;
  private recovered = false;

  constructor(
    path: string,
    readonly quota: number,
    sync: boolean,
    log: Log,
  ) {
    // Eviction takes whole chunks, so each is a small share of the quota.
    const chunkSize = Math.min(4 << 20, Math.ceil(quota / 16));
    this.folder = new StateFolder(path);
    this.spool = new Spool({
      folder: this.folder,
      log,
      inMemory: false,
      sync,
      gzip: false,
      chunkSize,
      chunkRecords: Number.POSITIVE_INFINITY,
      fullAt: chunkSize,
      maxOpenChunks: 1,
      onCreated: (chunk) => chunk.body.cool(),
      onFull: ignore,
    });
  }

  get exists(): boolean {
    return this.folder.exists;
  }

  open(): Spool {
    this.folder.open();
    if (!this.recovered) this.spool.recover();
    this.recovered = true;
    return this.spool;
  }

  /** Only before `open`. */
  adopt(leftover: string): void {
    moveChunks(leftover, this.folder);
  }

  get diskIsFull(): boolean {
    return this.spool.trouble !== undefined || this.folder.diskIsLow;
  }

  /** Returns how many letters it took to get under the quota. */
  evict(): number {
    let evicted = 0;
    for (const chunk of this.spool.chunks) {
      if (this.spool.size <= this.quota) break;
      // Letters that somebody has moved away are not lost.
      if (chunk.exists) evicted += chunk.plan(Number.POSITIVE_INFINITY)[0]?.count ?? 0;
      this.spool.remove(chunk);
    }
    return evicted;
  }

  async close(): Promise<void> {
    await this.spool.close();
    this.folder.close();
  }
}

const LONGEST_REASON = 2000;

export class DeadLetterStore implements DeadLetterBox {
  readonly events: Shelf;
  readonly unparsed: Shelf;
  private readonly letter = new BatchWriter();

  constructor(
    private readonly path: string,
    private readonly limits: DeadLetterLimits,
    private readonly log: Log,
    private readonly counters: Counters,
  ) {
    this.events = new Shelf(join(path, "events"), limits.quota, true, log);
    this.unparsed = new Shelf(join(path, "unparsed"), limits.unparsedQuota, false, log);
  }

  /** `leftovers` are the dead-letter folders of workers that no longer run. */
  start(leftovers: readonly string[]): void {
    for (const leftover of leftovers) {
      this.events.adopt(join(leftover, "events"));
      this.unparsed.adopt(join(leftover, "unparsed"));
    }
    for (const shelf of [this.events, this.unparsed]) if (shelf.exists) shelf.open();
    const { size } = this.events.spool;
    if (size > 0) this.log.warn("dead letters are waiting", { bytes: size, folder: this.path });
  }

  get full(): boolean {
    const { events, limits } = this;
    const full = events.diskIsFull || (!limits.evict && events.spool.size >= limits.quota);
    if (full) {
      const message = "dead letters have no more room, so routes that make them push back";
      this.log.warnRarely(message, {
        folder: this.path,
        way_out:
          "raise total_limit_size or set evict_oldest in <system><dead_letters>, or move the files away while stopped",
      });
    }
    return full;
  }

  add({ tag, time, origin, reason, content, acknowledged }: DeadLetter): Receipt {
    const shelf = acknowledged ? this.events : this.unparsed;
    let spool: Spool;
    try {
      spool = shelf.open();
      if (!acknowledged && shelf.diskIsFull) throw new Error("the disk is full");
    } catch (error) {
      return this.cannotKeep(acknowledged, reason, error);
    }
    const kept =
      "record" in content
        ? content
        : { bytes: content.bytes.source.buffer.subarray(content.bytes.start, content.bytes.end) };
    this.letter.add(tag, time, {
      ...origin,
      reason: reason.slice(0, LONGEST_REASON),
      failed_at: now().seconds,
      ...kept,
    });
    const receipt = this.letter.drain(([batch]) => batch && spool.append(NO_KEY, batch));
    if ((!acknowledged || this.limits.evict) && spool.size > shelf.quota)
      this.counters.drop("dead_letter_evicted", shelf.evict());
    if (acknowledged && spool.size > shelf.quota / 2)
      this.log.warnRarely("dead letters fill more than half of their quota", { folder: this.path });
    return receipt;
  }

  private cannotKeep(acknowledged: boolean, reason: string, error: unknown): Receipt {
    this.log.warnRarely("a dead letter cannot be stored; set root_dir to a folder with room that can be written", {
      reason,
      error: messageOf(error),
    });
    if (!acknowledged) {
      this.counters.drop("unparsed", 1);
      return undefined;
    }
    const failure = Promise.reject(error);
    failure.catch(ignore);
    return failure;
  }

  async close(): Promise<void> {
    await Promise.all([this.events.close(), this.unparsed.close()]);
  }
}
