// Keeps the positions on disk. With several workers, each has state files of its own beside the pos_file.

import { createHash } from "node:crypto";
import { closeSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Context, lockFile, messageOf, PRIVATE_FILE, PRIVATE_FOLDER, until } from "../../../lib/index.ts";
import type { Position } from "./identity.ts";
import { familyOf } from "./paths.ts";
import { FINGERPRINTS, fingerprintLine, fluentdLine, headerLine, readSaved, type Saved } from "./position-format.ts";
import { SlotFile } from "./slot-file.ts";
import { Soon } from "./soon.ts";

const SHARE = /^(?:\.worker\d+-of-\d+)?$/;
const STATE_SUFFIX = /^(?:\.worker\d+-of-\d+)?(?:\.fingerprints)?(?:\.new|\.lock|\.sharing)?$/;
const SHARING_MS = 10_000;

type Entries = readonly (readonly [object, Position])[];

/** A pos_file and its fingerprints. */
class StateFiles {
  private readonly plain: SlotFile<object>;
  private readonly fingerprints: SlotFile<object>;

  constructor(path: string, mode: number) {
    this.plain = new SlotFile(path, mode);
    this.fingerprints = new SlotFile(path + FINGERPRINTS, mode);
  }

  update(key: object, position: Position): boolean {
    return this.plain.update(key, fluentdLine(position)) && this.fingerprints.update(key, fingerprintLine(position));
  }

  rewrite(entries: Entries, since: number): void {
    // Fluentd goes by the last line for a path.
    const isCurrent = ([, { state }]: Entries[number]) => Number(state === "current");
    const sorted = [...entries].sort((a, b) => isCurrent(a) - isCurrent(b));
    const lines = (write: (position: Position) => string) => sorted.map(([key, one]) => [key, write(one)] as const);
    this.plain.rewrite("", lines(fluentdLine));
    this.fingerprints.rewrite(headerLine(since), lines(fingerprintLine));
  }

  close(): void {
    this.plain.close();
    this.fingerprints.close();
  }
}

export class Positions {
  private readonly posFile: string;
  private readonly files: StateFiles;
  private readonly entries = new Map<object, Position>();
  private readonly changed = new Set<object>();
  private readonly saving = new Soon(() => this.save());
  private mustRewrite = true;
  private lock: number | undefined;
  /** File times come from a coarser clock, which lags by up to a tick. */
  private readonly since = Date.now() - 10;

  constructor(
    posFile: string,
    private readonly byInode: boolean,
    private readonly context: Context,
  ) {
    this.posFile = resolve(posFile);
    this.files = this.filesOf(context.workerIndex);
  }

  private shareOf(worker: number): string {
    const { workerCount } = this.context;
    return workerCount === 1 ? this.posFile : `${this.posFile}.worker${worker}-of-${workerCount}`;
  }

  private filesOf(worker: number): StateFiles {
    return new StateFiles(this.shareOf(worker), this.context.fileMode ?? PRIVATE_FILE);
  }

  private get shares(): string[] {
    return Array.from({ length: this.context.workerCount }, (_, worker) => this.shareOf(worker));
  }

  /** A log and its rotated files go to one worker, which keeps them in order. */
  workerFor(path: string): number {
    if (this.context.workerCount === 1) return 0;
    return createHash("sha256").update(familyOf(path)).digest().readUInt32BE() % this.context.workerCount;
  }

  /** A wide pattern may match these. */
  isStateFile(path: string): boolean {
    if (!path.includes(basename(this.posFile))) return false;
    const whole = resolve(path);
    return whole.startsWith(this.posFile) && STATE_SUFFIX.test(whole.slice(this.posFile.length));
  }

  /** Takes the lock, and returns what the last run left. */
  async open(): Promise<Saved | undefined> {
    const { workerIndex, folderMode = PRIVATE_FOLDER, log } = this.context;
    const own = this.shareOf(workerIndex);
    mkdirSync(dirname(own), { recursive: true, mode: folderMode });
    if (this.otherLayouts().length > 0) await this.shareOutAlone();
    this.lock = lockFile(`${own}.lock`, own);
    const saved = readSaved(own, this.byInode);
    if (saved?.damaged) log.error("saved positions are damaged, so some lines may be read again", { path: own });
    return saved;
  }

  /** The pos_files of runs with another number of workers. */
  private otherLayouts(): string[] {
    const { posFile, shares } = this;
    return readdirSync(dirname(posFile))
      .map((name) => join(dirname(posFile), name))
      .filter((path) => path.startsWith(posFile) && SHARE.test(path.slice(posFile.length)) && !shares.includes(path));
  }

  /** Whichever worker comes first does it, while the others wait. */
  private async shareOutAlone(): Promise<void> {
    const locks: number[] = [];
    const deadline = performance.now() + SHARING_MS;
    try {
      await until(() => {
        try {
          return locks.push(lockFile(`${this.posFile}.sharing`, this.posFile)) > 0;
        } catch (error) {
          if (performance.now() > deadline) throw error;
          return false;
        }
      });
      const old = this.otherLayouts();
      for (const path of old) locks.push(lockFile(`${path}.lock`, path));
      if (old.length > 0) this.shareOut(old);
    } finally {
      for (const lock of locks) closeSync(lock);
    }
  }

  /** The old files go only once all the new ones are written, so a crash in between loses nothing. */
  private shareOut(old: readonly string[]): void {
    const saved = [...old, ...this.shares].flatMap((path) => readSaved(path, this.byInode) ?? []);
    const positions = saved.flatMap((one) => one.positions);
    const since = Math.min(this.since, ...saved.map((one) => one.since));
    for (let worker = 0; worker < this.context.workerCount; worker++) {
      const files = this.filesOf(worker);
      const share = positions.filter(({ path }) => this.workerFor(path) === worker);
      files.rewrite(
        share.map((position) => [position, position]),
        since,
      );
      files.close();
    }
    for (const path of old) for (const suffix of ["", FINGERPRINTS, ".lock"]) rmSync(path + suffix, { force: true });
  }

  /** What the other workers follow, or have followed. */
  ofOtherWorkers(): Position[] {
    return this.shares
      .filter((_, worker) => worker !== this.context.workerIndex)
      .flatMap((path) => readSaved(path, this.byInode)?.positions ?? []);
  }

  set(key: object, position: Position): void {
    this.mustRewrite ||= this.entries.get(key)?.state !== position.state;
    this.entries.set(key, position);
    this.changed.add(key);
    this.saving.ask();
  }

  delete(key: object): void {
    if (!this.entries.delete(key)) return;
    this.mustRewrite = true;
    this.saving.ask();
  }

  /** Throws if the files cannot be written. */
  write(): void {
    const { files, entries, changed } = this;
    this.mustRewrite ||= ![...changed].every((key) => files.update(key, entries.get(key) as Position));
    if (this.mustRewrite) files.rewrite([...entries], this.since);
    this.mustRewrite = false;
    changed.clear();
  }

  save(): void {
    try {
      this.write();
    } catch (error) {
      this.context.log.warnRarely("positions cannot be saved, so a restart would read lines again", {
        error: messageOf(error),
      });
      this.saving.ask();
    }
  }

  close(): void {
    this.saving.stop();
    this.files.close();
    if (this.lock !== undefined) closeSync(this.lock);
    this.lock = undefined;
  }
}
