import { setTimeout as sleep } from "node:timers/promises";
import { type Deferred, deferred } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import { Batch } from "../event/batch.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import { skip } from "../event/unpack.ts";
import { Writer } from "../event/writer.ts";
import { FileBody, isMissing, syncToDevice } from "./body.ts";
import type { ChunkKey } from "./chunk-key.ts";
import { writeFrame } from "./frame.ts";
import { type ChunkHome, StoredChunk } from "./stored-chunk.ts";

/** A frame is read whole, and is what damage costs. */
const FRAME_LIMIT = 1 << 20;
const SYNCS_AT_ONCE = 16;
// A sync costs much CPU however little it covers. Once events have arrived during one, there are several senders, and
// for a while each commit waits a moment for the others to join it. A lone sender never waits.
const GATHER_MS = 1;
const CROWDED_MS = 1000;
const STALLED_RETRY_MS = 100;

export interface SpoolOptions extends ChunkHome {
  readonly inMemory: boolean;
  readonly sync: boolean;
  readonly gzip: boolean;
  readonly chunkSize: number;
  readonly chunkRecords: number;
  /** Writes are planned in whole frames, so none may be larger than a write. */
  readonly writeLimit?: number | undefined;
  /** A chunk with this many bytes takes no more. */
  readonly fullAt: number;
  readonly maxOpenChunks: number;
  /** A chunk has got its first events. */
  onCreated(chunk: StoredChunk): void;
  /** A chunk takes no more events. */
  onFull(chunk: StoredChunk): void;
}

/**
 * The writing half of a buffer. All that arrives while one sync is under way shares the next write, the next sync and
 * one receipt. Events that cannot be written yet wait in memory, with their receipt, until they can.
 */
export class Spool {
  /** Oldest first. */
  readonly chunks = new Set<StoredChunk>();
  /** The bytes of all chunks, and of the events waiting to be written. */
  size = 0;
  /** Why writing fails, while it does. */
  trouble: string | undefined;

  private readonly openChunks = new Map<string, StoredChunk>();
  private waiting = new Map<string, { key: ChunkKey; events: BatchWriter }>();
  private receipt: Deferred | undefined;
  private committing: Promise<void> | undefined;
  /** An empty writer that knows how much usually arrives, and so does not grow step by step. */
  private spare: BatchWriter | undefined;
  private closed = false;
  private crowdedUntil = 0;
  private readonly unsynced = new Set<string>();
  private folderUnsynced = false;
  private readonly frames = new Writer();

  constructor(private readonly options: SpoolOptions) {}

  /** Takes over the chunks that are in the folder. They are never added to, so their content and ids stay as they were. */
  recover(): StoredChunk[] {
    const chunks = StoredChunk.recoverAll(this.options);
    for (const chunk of chunks) {
      this.chunks.add(chunk);
      this.size += chunk.body.size;
    }
    return chunks;
  }

  append(key: ChunkKey, batch: Batch): Promise<void> {
    if (this.closed) return Promise.reject(new Error("the buffer is closed"));
    this.queue(key, batch);
    this.receipt ??= deferred();
    this.committing ??= Promise.resolve().then(() => this.commit());
    return this.receipt.promise;
  }

  private queue(key: ChunkKey, batch: Batch): void {
    let waiting = this.waiting.get(key.id);
    if (!waiting) {
      waiting = { key, events: this.spare ?? new BatchWriter() };
      this.spare = undefined;
      this.waiting.set(key.id, waiting);
    }
    waiting.events.addBatch(batch);
    this.size += batch.size;
  }

  private async commit(): Promise<void> {
    while (this.receipt) {
      const { receipt } = this;
      if (performance.now() < this.crowdedUntil) await sleep(GATHER_MS);
      if (!this.writeWaiting() && !this.closed) {
        await sleep(STALLED_RETRY_MS);
        continue;
      }
      this.receipt = undefined;
      try {
        if (this.trouble) throw new Error(this.trouble);
        if (this.unsynced.size > 0) await this.sync();
        if (this.receipt) this.crowdedUntil = performance.now() + CROWDED_MS;
        receipt.resolve();
      } catch (error) {
        this.options.log.error("events could not be stored safely, and are not acknowledged", {
          error: messageOf(error),
        });
        // After a failed sync nobody knows what a file holds, so nothing more is entrusted to these.
        for (const chunk of [...this.openChunks.values()]) this.fill(chunk);
        receipt.reject(error);
      }
    }
    this.committing = undefined;
  }

  private async sync(): Promise<void> {
    const paths = [...this.unsynced];
    const folder = this.folderUnsynced;
    this.unsynced.clear();
    this.folderUnsynced = false;
    const syncFiles = async () => {
      for (let path = paths.pop(); path; path = paths.pop()) await syncToDevice(path, "file");
    };
    const syncs = Array.from({ length: Math.min(paths.length, SYNCS_AT_ONCE) }, syncFiles);
    await Promise.all([...syncs, folder && syncToDevice(this.options.folder.path, "folder")]);
  }

  /** Returns whether all was written. The rest goes on waiting. */
  private writeWaiting(): boolean {
    const { waiting, trouble } = this;
    this.waiting = new Map();
    this.trouble = undefined;
    for (const { key, events } of waiting.values()) {
      this.size -= events.size;
      events.drain((batches) => {
        const left = batches.reverse();
        while (left.length > 0 && !this.trouble) this.writeSome(key, left);
        for (const batch of left.reverse()) this.queue(key, batch);
      });
      this.spare = events;
    }
    this.frames.release();
    const { log } = this.options;
    if (this.trouble)
      log.warnRarely("the buffer cannot be written to, so senders are kept waiting", { error: this.trouble });
    else if (trouble) log.info("the buffer can be written to again");
    return !this.trouble;
  }

  /** Writes as much as one chunk takes from the end of `left`, in one call to the system. */
  private writeSome(key: ChunkKey, left: Batch[]): void {
    const { options, frames } = this;
    const chunk = this.openChunks.get(key.id) ?? StoredChunk.create(key, options, options.inMemory);
    const taken: Batch[] = [];
    let { count, contentSize } = chunk;
    frames.length = 0;
    while (left.length > 0 && frames.length < FRAME_LIMIT) {
      const [head, rest] = cutBatch(
        left.pop() as Batch,
        Math.min(FRAME_LIMIT, options.chunkSize, options.writeLimit ?? FRAME_LIMIT),
        options.chunkRecords - count || 1,
      );
      if (rest) left.push(rest);
      // One event larger than a whole chunk gets a chunk to itself.
      if (count > 0 && (contentSize + head.size > options.chunkSize || count >= options.chunkRecords)) {
        left.push(head);
        break;
      }
      writeFrame(frames, { tag: head.tag, key: key.id, first: count, count: head.count }, head, options.gzip);
      taken.push(head);
      count += head.count;
      contentSize += head.size;
    }
    try {
      if (taken.length > 0) this.store(chunk, count, contentSize);
    } catch (error) {
      this.trouble = messageOf(error);
      if (isMissing(error)) options.folder.restore();
      for (const batch of taken.reverse()) left.push(batch);
      // The fault may be this file's alone.
      if (this.openChunks.has(key.id)) this.fill(chunk);
      return;
    }
    chunk.full = taken.length === 0 || contentSize >= options.fullAt || count >= options.chunkRecords;
    if (chunk.full) this.fill(chunk);
  }

  private store(chunk: StoredChunk, count: number, contentSize: number): void {
    const { options, frames } = this;
    const isNew = chunk.count === 0;
    const size = frames.length;
    chunk.body.append(frames);
    chunk.count = count;
    chunk.contentSize = contentSize;
    this.size += size;
    if (chunk.body instanceof FileBody) {
      options.folder.noteWritten(size);
      if (options.sync) this.unsynced.add(chunk.body.path);
      this.folderUnsynced ||= isNew;
    }
    if (!isNew) return;
    if (this.openChunks.size >= options.maxOpenChunks) this.fill(this.openChunks.values().next().value as StoredChunk);
    this.chunks.add(chunk);
    this.openChunks.set(chunk.key.id, chunk);
    options.onCreated(chunk);
  }

  private fill(chunk: StoredChunk): void {
    this.seal(chunk);
    this.options.onFull(chunk);
  }

  /** From now on, events with this chunk's key go to a new one. */
  seal(chunk: StoredChunk): void {
    if (this.openChunks.get(chunk.key.id) === chunk) this.openChunks.delete(chunk.key.id);
  }

  remove(chunk: StoredChunk): void {
    if (!this.chunks.delete(chunk)) return;
    this.seal(chunk);
    this.size -= chunk.body.size;
    try {
      chunk.remove();
    } catch (error) {
      this.options.log.warnRarely("a finished chunk could not be removed, and will be sent again after a restart", {
        error: messageOf(error),
      });
    }
  }

  /** How many events are in no chunk yet. */
  get unwritten(): number {
    return [...this.waiting.values()].reduce((sum, { events }) => sum + events.count, 0);
  }

  /** Settles when nothing waits to be written or synced. */
  get committed(): Promise<void> | undefined {
    return this.committing;
  }

  /** Gives waiting events one last try. Their receipt fails if that does. */
  async close(): Promise<void> {
    this.closed = true;
    await this.committing;
  }
}

/** The longest start of a batch within both limits, but at least one event; and the rest, if any. */
function cutBatch(batch: Batch, size: number, count: number): [Batch, Batch | undefined] {
  if (batch.size <= size && batch.count <= count) return [batch, undefined];
  const { tag, source, start } = batch;
  let end = skip(source.view, start);
  let taken = 1;
  for (; taken < Math.min(count, batch.count); taken++) {
    const next = skip(source.view, end);
    if (next - start > size) break;
    end = next;
  }
  if (taken === batch.count) return [batch, undefined];
  return [new Batch(tag, source, start, end, taken), new Batch(tag, source, end, batch.end, batch.count - taken)];
}
