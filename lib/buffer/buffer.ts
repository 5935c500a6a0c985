import type { Counters } from "../base/counters.ts";
import type { DeadLetterBox, Origin } from "../base/dead-letter.ts";
import type { Log } from "../base/log.ts";
import type { StateFolder } from "../base/state-folder.ts";
import { milliseconds, unlessAborted, until } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Batch, Receipt } from "../event/batch.ts";
import { FileBody, MemoryBody, syncToDevice } from "./body.ts";
import type { Chunk } from "./chunk.ts";
import { Flusher } from "./flusher.ts";
import type { BufferPlan } from "./settings.ts";
import { Spool } from "./spool.ts";
import type { StoredChunk } from "./stored-chunk.ts";

/** How Fluentd's output of the same name buffers, where its `<buffer>` does not say. For taking over its chunks. */
export interface FluentdHints {
  /** The buffer's `path` if none is stated. */
  readonly bufferPath?: string;
  /** Its chunks hold JSON records, each followed by a comma. */
  readonly jsonArray?: boolean;
}

/** What a buffer drains into. */
export interface ChunkWriter {
  /** Resolves once the destination has the events. Throws to have them tried again: see `WriteFailure`. */
  write(chunk: Chunk): Promise<void> | void;
  /** The most bytes of MessagePack that one write should hold. A larger chunk comes in parts, each tracked by itself. */
  readonly writeLimit?: number;
  readonly fluentd?: FluentdHints;
  /** Set by an output whose writes wait, by design, for later ones: how many may be open, whatever `<buffer>` says. */
  readonly openWrites?: number;
}

export interface BufferOptions {
  readonly plan: BufferPlan;
  readonly folder: StateFolder;
  readonly primary: ChunkWriter;
  readonly secondary?: ChunkWriter | undefined;
  readonly log: Log;
  readonly counters: Counters;
  readonly deadLetters: DeadLetterBox;
  readonly origin: Origin;
  readonly slowSeconds: number;
}

/** Each takes memory and an inode however small it is, so with ever new keys the size limit alone would come too late. */
const MOST_CHUNKS = 250_000;

/** Takes batches, gives a receipt once they are stored, and sees them to an output. */
export class EventBuffer {
  readonly spool: Spool;
  readonly flusher: Flusher;
  /** Chunks that are not due yet, by key. A key has two when one was recovered. */
  private readonly gathering = new Map<string, { chunks: StoredChunk[]; timer?: NodeJS.Timeout }>();
  private readonly inMemory: boolean;
  private stopping = false;

  constructor(private readonly options: BufferOptions) {
    const { plan, folder, log, counters } = options;
    const { settings } = plan;
    this.inMemory = settings["@type"] === "memory";
    this.spool = new Spool({
      folder,
      log,
      fileMode: settings.file_permission,
      inMemory: this.inMemory,
      sync: settings.fsync,
      gzip: settings.compress !== "text",
      chunkSize: plan.chunkSize,
      chunkRecords: settings.chunk_limit_records ?? Number.POSITIVE_INFINITY,
      writeLimit: options.primary.writeLimit,
      fullAt: plan.chunkSize * settings.chunk_full_threshold,
      maxOpenChunks: settings.max_open_chunks,
      onCreated: (chunk) => this.gather(chunk),
      onFull: (chunk) => this.release(chunk.key.id),
      onLost: (count) => counters.drop("damaged", count),
    });
    this.flusher = new Flusher({
      spool: this.spool,
      log,
      counters,
      retry: plan.retryPolicy(options.secondary !== undefined),
      concurrency: options.primary.openWrites ?? settings.flush_thread_count,
      writeLimit: options.primary.writeLimit ?? Number.POSITIVE_INFINITY,
      slowSeconds: options.primary.openWrites ? Number.POSITIVE_INFINITY : options.slowSeconds,
      write: async (chunk) =>
        chunk.key.scheme === plan.keys.scheme ? options.primary.write(chunk) : this.sortAgain(chunk),
      giveUp: (open, reasonOf) => this.giveUp(open, reasonOf),
    });
  }

  /** Lets writes begin. */
  start(): void {
    this.flusher.start();
  }

  /** Opens the folder and takes over what an earlier run left in it. */
  open(): void {
    const { folder, plan, log } = this.options;
    if (this.inMemory && !folder.exists) return;
    folder.open();
    const recovered = this.spool.recover();
    for (const chunk of recovered) {
      // Only the newest chunk of a time window that is still open can have been gathering.
      this.release(chunk.key.id);
      if (plan.mode === "lazy" && chunk.key.time !== null && chunk.key.scheme === plan.keys.scheme) this.gather(chunk);
      else this.flusher.add(chunk);
    }
    if (recovered.length > 0)
      log.info("resuming with chunks from an earlier run", { chunks: recovered.length, bytes: this.spool.size });
  }

  private gather(chunk: StoredChunk): void {
    const { id, time } = chunk.key;
    const known = this.gathering.get(id);
    const seconds = this.stopping ? 0 : this.options.plan.secondsUntilDue(time);
    if (known) known.chunks.push(chunk);
    else if (seconds === 0) this.flusher.add(chunk);
    else this.gathering.set(id, { chunks: [chunk], timer: setTimeout(() => this.release(id), milliseconds(seconds)) });
  }

  private release(id: string): void {
    const gathering = this.gathering.get(id);
    this.gathering.delete(id);
    clearTimeout(gathering?.timer);
    for (const chunk of gathering?.chunks ?? []) if (this.spool.chunks.has(chunk)) this.flusher.add(chunk);
  }

  private releaseAll(): void {
    for (const id of this.gathering.keys()) this.release(id);
  }

  /** Flushes everything now, whatever its schedule or backoff. */
  flush(): void {
    this.releaseAll();
    this.flusher.retryNow();
  }

  /** Why the buffer takes no more, if that is so. */
  get fullness(): string | undefined {
    if (this.spool.size >= this.options.plan.totalSize) return "it holds total_limit_size";
    if (this.spool.chunks.size >= MOST_CHUNKS) return `it holds ${MOST_CHUNKS} chunks`;
    return (
      this.spool.trouble ?? (!this.inMemory && this.options.folder.diskIsLow ? "its disk is nearly full" : undefined)
    );
  }

  admits(): boolean {
    let reason = this.fullness;
    if (reason === undefined) return true;
    // Only flushing makes room, so nothing waits for its schedule any more.
    this.releaseAll();
    if (this.options.plan.settings.overflow_action === "drop_oldest_chunk") {
      this.dropOldest();
      reason = this.fullness;
    }
    if (reason !== undefined) this.options.log.warnRarely("the buffer is full", { reason });
    return reason === undefined;
  }

  private dropOldest(): void {
    for (const chunk of this.spool.chunks) {
      const count = this.flusher.discard(chunk);
      if (count === undefined) continue;
      this.options.counters.drop("overflow", count);
      this.options.log.warnRarely("the buffer is full, and overflow_action drops its oldest chunk", { events: count });
      // Whether a disk has room again is known only at its next measurement.
      if (this.spool.size < this.options.plan.totalSize) return;
    }
  }

  emit(batches: readonly Batch[]): Receipt {
    let receipt: Receipt;
    for (const batch of batches) {
      this.options.plan.keys.sort(batch, (key, events) => {
        receipt = this.spool.append(key, events);
      });
    }
    return receipt;
  }

  /** A chunk made under other chunk keys may mix what must now go to different places. */
  private async sortAgain(chunk: Chunk): Promise<void> {
    for (const batch of chunk.batches()) await this.emit([batch]);
    // They are counted when they leave their new chunks.
    this.options.counters.eventsOut -= chunk.count;
  }

  private async giveUp(open: () => Chunk, reasonOf: (number: number) => string): Promise<void> {
    const { secondary, log } = this.options;
    if (!secondary) return this.bury(open(), reasonOf);
    const chunk = open();
    try {
      await secondary.write(chunk);
    } catch (error) {
      chunk.signal.throwIfAborted();
      log.warnRarely("the secondary output failed too", { error: messageOf(error) });
      return this.bury(open(), reasonOf);
    }
    this.options.counters.writes.secondary++;
    this.options.counters.eventsOut += chunk.count - chunk.refused.size - chunk.toRetry.size;
    if (chunk.refused.size + chunk.toRetry.size === 0) return;
    return this.bury(open(), (number) => chunk.refused.get(number) ?? chunk.toRetry.get(number));
  }

  /** Makes a dead letter of each event that has a reason. */
  private async bury(chunk: Chunk, reasonOf: (number: number) => string | undefined): Promise<void> {
    const { deadLetters, origin, counters, log } = this.options;
    if (deadLetters.full) throw new Error("events were refused for good, but the dead letters are at their quota");
    for (const batch of chunk.batches()) {
      let receipt: Receipt;
      batch.forEach(({ tag, time, packed }, index) => {
        const reason = reasonOf(batch.first + index);
        if (reason === undefined) return;
        counters.deadLetters++;
        log.warnRarely("an event was not delivered, and is kept as a dead letter", { tag, reason });
        receipt = deadLetters.add({ tag, time, origin, reason, content: { record: packed }, acknowledged: true });
      });
      await receipt;
    }
  }

  /** Writes until `deadline`, or only ends the writes under way if `flush` is false. */
  async drain(flush: boolean, deadline: AbortSignal): Promise<void> {
    const { spool, flusher } = this;
    await unlessAborted(spool.committed, deadline);
    // What is in memory may have no disk to go to.
    if ((flush || this.inMemory) && this.options.plan.settings.flush_at_shutdown) {
      this.stopping = true;
      this.releaseAll();
      flusher.finish();
    } else {
      flusher.halt();
    }
    await until(() => deadline.aborted || (flusher.idle && (!spool.committed || spool.trouble !== undefined)));
  }

  /** Leaves whatever is undelivered on disk, from memory too. */
  async close(): Promise<void> {
    const { spool, flusher } = this;
    const { folder, log, counters } = this.options;
    flusher.abort();
    await spool.close();
    for (const { timer } of this.gathering.values()) clearTimeout(timer);
    for (const chunk of spool.chunks) {
      chunk.body.cool();
      if (!(chunk.body instanceof MemoryBody)) continue;
      try {
        await this.save(chunk);
      } catch (error) {
        counters.drop("stopped", chunk.count);
        log.error("a chunk in memory could not be saved, and its events are lost", {
          events: chunk.count,
          error: messageOf(error),
        });
      }
    }
    if (spool.chunks.size > 0)
      log.info("undelivered chunks stay on disk", { chunks: spool.chunks.size, folder: folder.path });
    folder.close();
  }

  private async save(chunk: StoredChunk): Promise<void> {
    chunk.moveToDisk();
    this.flusher.saveProgress(chunk);
    if (chunk.body instanceof FileBody) await syncToDevice(chunk.body.path, "file");
    await syncToDevice(this.options.folder.path, "folder");
  }
}
