import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../base/log.ts";
import type { StateFolder } from "../base/state-folder.ts";
import { ignore } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Receipt } from "../event/batch.ts";
import { packValue } from "../event/pack.ts";
import { skip, unpack } from "../event/unpack.ts";
import type { Packable, Value } from "../event/value.ts";
import { Writer } from "../event/writer.ts";
import { appendToFile, FileBody, isMissing, syncToDevice } from "./body.ts";
import { framesOf, writeFrame } from "./frame.ts";

export interface JournalOptions<State> {
  /** Tells the journals of one plugin apart. */
  readonly name?: string;
  save(state: State): Packable;
  load(saved: Value): State;
  /** Whether receipts wait for the device. Turn it off for state whose loss costs only duplicates, such as positions. */
  readonly sync?: boolean;
  /** For state that is only nice to have. Its folder is made at the first change, and failing to write it is only logged. */
  readonly optional?: boolean;
}

const FRAME_SIZE = 64 << 10;
const LEAST_REWRITTEN = 1 << 20;
const MOST_STRANDED = 10_000;
/** A saved state may wrap a record of the greatest depth in this many levels of its own. */
export const WRAPPING = 8;

/**
 * A map that outlives a crash: for the events that a filter holds back, and for any other state of a plugin.
 *
 * Changes are written when the plugin's batch, timer or turn is done, and only after the events that it emitted have
 * their receipt. The sender's receipt waits for that write. So a held event is always in one safe place or the other.
 */
export class Journal<State> implements Iterable<[string, State]> {
  private readonly states = new Map<string, State>();
  /** Keys changed since the last commit, with whether the file has them. */
  private readonly changed = new Map<string, boolean>();
  /** What has been deleted from the file since the last commit. */
  private readonly removed: [string, State][] = [];
  /** Deleted states whose events never got their receipt. They stay in the file, for the next start. */
  private readonly stranded = new Map<string, State>();
  private file: FileBody | undefined;
  private folder: StateFolder | undefined;
  /** The file's size once all commits so far are written, and its size after the last rewrite. */
  private size = 0;
  private freshSize = 0;
  private mustRewrite = false;
  private writes: Promise<unknown> = Promise.resolve();
  private syncs: Promise<unknown> = Promise.resolve();
  private nextSync: Promise<unknown> | undefined;
  private closed = false;

  constructor(
    private readonly options: JournalOptions<State>,
    private readonly log: Log,
  ) {}

  /** @internal */
  get optional(): boolean {
    return this.options.optional ?? false;
  }

  get count(): number {
    return this.states.size;
  }

  get(key: string): State | undefined {
    return this.states.get(key);
  }

  /** Call it again after changing a state in place. */
  set(key: string, state: State): void {
    if (!this.changed.has(key)) this.changed.set(key, this.states.has(key));
    this.states.set(key, state);
  }

  delete(key: string): void {
    const state = this.states.get(key) as State;
    if (!this.states.delete(key)) return;
    if (this.changed.get(key) === false) {
      this.changed.delete(key);
      return;
    }
    this.changed.set(key, true);
    this.removed.push([key, state]);
  }

  /** In the order in which the keys were added. */
  [Symbol.iterator](): Iterator<[string, State]> {
    return this.states.entries();
  }

  /** Restores what an earlier run left, here and in the folders of workers that no longer run. @internal */
  async open(folder: StateFolder, leftovers: readonly string[] = []): Promise<void> {
    const name = `${this.options.name ?? "held"}.journal`;
    const path = (this.optional && !folder.exists ? folder : folder.open()).file(name);
    this.folder = folder;
    this.file = new FileBody(path, statSync(path, { throwIfNoEntry: false })?.size ?? 0);
    this.size = this.freshSize = this.file.size;
    this.mustRewrite = true;
    for (const [key, state] of this.read(this.file)) this.states.set(key, this.options.load(state));
    for (const other of leftovers.map((leftover) => join(leftover, name)).filter((file) => existsSync(file))) {
      for (let [key, state] of this.read(new FileBody(other, statSync(other).size))) {
        // Two workers may each have held events under one key, and both must come out.
        while (this.states.has(key)) key += " ";
        this.set(key, this.options.load(state));
      }
      await this.commit(undefined);
      rmSync(other);
    }
  }

  private read(file: FileBody): Map<string, Value> {
    const saved = new Map<string, Value>();
    const onDamage = (start: number, end: number) =>
      this.log.error("part of a journal is damaged or was cut short by a crash", {
        path: file.path,
        bytes: end - start,
      });
    for (const { source, start, end } of file.size === 0 ? [] : framesOf(file, onDamage)) {
      for (let at = start; at < end; at = skip(source.view, at)) {
        const [key, state] = unpack(source, at) as [string, Value?];
        if (state === undefined) saved.delete(key);
        else saved.set(key, state);
      }
    }
    return saved;
  }

  /** Takes a snapshot of the changes now, and writes it once `after` has come. @internal */
  commit(after: Receipt): Receipt {
    if (this.changed.size === 0 || !this.file) return after;
    const rewrite = this.mustRewrite || this.size > 2 * this.freshSize + LEAST_REWRITTEN;
    const frames = this.snapshot(rewrite ? [...this.stranded.keys(), ...this.states.keys()] : this.changed.keys());
    const removed = this.removed.splice(0);
    this.changed.clear();
    this.mustRewrite = false;
    this.size = (rewrite ? 0 : this.size) + frames.length;
    if (rewrite) this.freshSize = this.size;
    const written = this.writes.then(() => after).then(() => this.write(frames, rewrite));
    this.writes = written.catch(() => {
      this.mustRewrite = true;
      for (const [key, state] of removed) if (this.stranded.size < MOST_STRANDED) this.stranded.set(key, state);
    });
    return this.options.sync === false ? written : written.then(() => this.sync());
  }

  private snapshot(keys: Iterable<string>): Buffer {
    const frames = new Writer();
    const changes = new Writer();
    let count = 0;
    const endFrame = () => {
      writeFrame(
        frames,
        { tag: "", key: "", first: 0, count },
        { source: changes.bytes, start: 0, end: changes.length },
      );
      changes.length = count = 0;
    };
    for (const key of keys) {
      const holder = this.states.has(key) ? this.states : this.stranded;
      packValue(changes, holder.has(key) ? [key, this.options.save(holder.get(key) as State)] : [key], -WRAPPING);
      count++;
      if (changes.length >= FRAME_SIZE) endFrame();
    }
    if (count > 0) endFrame();
    changes.release();
    return frames.finish();
  }

  private async write(frames: Buffer, rewrite: boolean): Promise<void> {
    for (;;) {
      try {
        if (rewrite) await this.rewrite(frames);
        else this.append(frames);
        return;
      } catch (error) {
        if (isMissing(error)) {
          // Something else has removed the file. These changes begin a new one, and the next commit completes it.
          this.folder?.restore();
          this.mustRewrite = rewrite = true;
        }
        if (this.optional) {
          this.mustRewrite = true;
          this.log.warnRarely("a journal cannot be written to, and is kept in memory only", {
            error: messageOf(error),
          });
          return;
        }
        if (this.closed) throw error;
        this.log.warnRarely("a journal cannot be written to, so senders are kept waiting", { error: messageOf(error) });
        await sleep(100);
      }
    }
  }

  private append(frames: Buffer): void {
    const file = this.file as FileBody;
    appendToFile(file.path, file.size, frames);
    file.size += frames.length;
  }

  private async rewrite(frames: Buffer): Promise<void> {
    const { path } = this.file as FileBody;
    this.folder?.open();
    appendToFile(`${path}.new`, 0, frames);
    await syncToDevice(`${path}.new`, "file");
    renameSync(`${path}.new`, path);
    this.file = new FileBody(path, frames.length);
    await syncToDevice((this.folder as StateFolder).path, "folder");
  }

  /** Writes that end while one sync is under way share the next. */
  private sync(): Promise<unknown> {
    this.nextSync ??= this.syncs.then(() => {
      this.nextSync = undefined;
      return syncToDevice((this.file as FileBody).path, "file");
    });
    this.syncs = this.nextSync.catch(ignore);
    return this.nextSync;
  }

  /** @internal */
  async close(): Promise<void> {
    this.closed = true;
    await this.writes;
    await this.syncs;
  }
}
