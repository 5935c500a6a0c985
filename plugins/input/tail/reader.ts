// Gives files their turns, and moves their positions as the receipts come.
import { setTimeout as sleep } from "node:timers/promises";
import { type Context, deferred, ignore, messageOf, unlessAborted } from "../../../lib/index.ts";
import { type Source, type TailedFile, TURN_SIZE } from "./file.ts";
import type { Progress } from "./identity.ts";
import { familyOf } from "./paths.ts";
import type { Roster } from "./roster.ts";
import { mayBeCopy } from "./rotation.ts";
import type { Listener, Tracker } from "./tracker.ts";

const MOST_BATCHES_IN_FLIGHT = 8;
/** Opening a file and looking at it costs about as much as this many bytes of it. */
const COST_OF_TURN = 2048;
/** How soon files that are held back by a full buffer or a limit are tried again. */
const RETRY_MS = 20;
const FILES_TRIED_PER_MS = 40;
const RETRY_AFTER_FAILURE_MS = 1000;
const LAST_READ_MS = 5000;

export class Reader implements Listener {
  /** Files that had been read to their end. They do not queue behind a backlog. */
  private readonly woken = new Set<TailedFile>();
  private readonly backlog = new Set<TailedFile>();
  /** What each file's position becomes with the next batch. */
  private reached = new Map<TailedFile, Progress>();
  private readonly inFlight: Promise<void>[] = [];
  /** The files to read again, once a batch has been refused. */
  private readonly failed = new Set<TailedFile>();
  private signal = deferred();

  constructor(
    private readonly source: Source,
    private readonly context: Context,
    private readonly roster: Roster,
    /** Files that need a look at every tick: those that have lately grown, or hold lines back. */
    private readonly active: Set<TailedFile>,
  ) {}

  wake(file: TailedFile): void {
    if (!this.backlog.has(file)) (file.unread > TURN_SIZE ? this.backlog : this.woken).add(file);
    this.signal.resolve();
  }

  isWaiting(file: TailedFile): boolean {
    return this.woken.has(file) || this.backlog.has(file);
  }

  finish(file: TailedFile): void {
    file.finished = true;
    file.behind = false;
    this.flush(file, true);
  }

  /** Sends on the multiline event that the file holds and, with `lastLine`, a line without a newline. */
  flush(file: TailedFile, lastLine = false): void {
    if (lastLine) file.lines.end();
    else file.lines.flush();
    this.reached.set(file, file.checkpoint());
    this.signal.resolve();
  }

  async run(tracker: Tracker): Promise<void> {
    const { closing } = this.context;
    while (!closing.aborted) {
      this.signal = deferred();
      const moved = this.round(tracker);
      await this.submit();
      if (this.failed.size > 0) await this.readAgain();
      else if (!moved) {
        const waiting = this.woken.size + this.backlog.size;
        await unlessAborted(
          waiting > 0 ? sleep(Math.max(RETRY_MS, waiting / FILES_TRIED_PER_MS)) : this.signal.promise,
          closing,
        );
      }
    }
  }

  /** Reads what stopping would lose, and waits for the last receipts. */
  async stop(tracker: Tracker): Promise<void> {
    const { roster, context } = this;
    if (this.failed.size === 0) this.round(tracker);
    const deadline = performance.now() + LAST_READ_MS;
    for (const file of roster.files) {
      const deleted = file.rotated && !file.finished && file.isDeleted;
      // Nothing can open a deleted file again, so its rest goes in even if the buffer is full.
      while (deleted && file.unread > 0 && performance.now() < deadline && this.failed.size === 0) {
        if (!roster.attempt(file.path, () => this.read(file, TURN_SIZE))) break;
        await this.submit();
      }
      if (deleted && file.unread > 0)
        context.log.error("a deleted file was not read to its end", { path: file.path, bytes: file.unread });
      // With more to read, the event in hand is not the last, and is read whole at the next start.
      if (deleted) this.finish(file);
      else if (file.lines.holding && file.unread === 0) roster.attempt(file.path, () => this.flush(file));
    }
    await this.submit();
    await Promise.all(this.inFlight);
  }

  /** Returns whether any file had a turn. */
  private round(tracker: Tracker): boolean {
    const moved = this.serve(this.woken, tracker) + this.serve(this.backlog, tracker) > 0;
    tracker.followDisplaced();
    return moved;
  }

  /** Gives turns until a batch is full, and returns what they cost. */
  private serve(queue: Set<TailedFile>, tracker: Tracker): number {
    let spent = 0;
    let left = queue.size;
    for (const file of queue) {
      if (left-- === 0 || spent >= TURN_SIZE) break;
      queue.delete(file);
      const cost = this.roster.attempt(file.path, () => this.turn(file, tracker));
      // After a failure it leaves the queue, and the next look wakes it again.
      if (cost === 0) this.backlog.add(file);
      spent += cost ?? 0;
    }
    return spent;
  }

  /** Returns its cost, or 0 if the file must wait. */
  private turn(file: TailedFile, tracker: Tracker): number {
    if (file.finished || !this.roster.files.has(file)) return 1;
    const most = Math.min(TURN_SIZE, Math.ceil(file.throttle?.allowance ?? TURN_SIZE));
    if (most < Math.min(TURN_SIZE, file.unread)) this.roster.counts.throttled++;
    if (most <= 0 || file.predecessor?.behind || !this.context.router.admits(file.lines.tag)) return 0;
    file.predecessor = undefined;
    const { offset } = file.progress;
    if (offset === 0 && this.awaitsTruncation(file, tracker)) return 0;
    if (!this.read(file, most)) tracker.displaced.add(file);
    else if (file.unread > 0) this.backlog.add(file);
    else {
      file.behind = false;
      if (this.source.settings.open_on_every_update) file.close();
    }
    if (file.rotated || file.progress.offset > offset) this.active.add(file);
    return COST_OF_TURN + file.progress.offset - offset;
  }

  /** A pattern may match the copy that is made before a truncation, whose lines must not be read twice. */
  private awaitsTruncation(file: TailedFile, tracker: Tracker): boolean {
    const original = this.roster.byPath.get(familyOf(file.path));
    if (!original || original === file || file.rotated) return false;
    if (file.isDeleted) {
      tracker.displaced.add(file);
      return true;
    }
    if (mayBeCopy(file, original)) return true;
    if (original.check()) return false;
    tracker.displaced.add(original);
    return true;
  }

  private read(file: TailedFile, most: number): boolean {
    if (!file.read(most)) return false;
    this.reached.set(file, file.checkpoint());
    return true;
  }

  /** Hands the events in. Resolves when there is room for more, and the rest of the router has had its turn. */
  private async submit(): Promise<void> {
    const { reached, inFlight } = this;
    if (reached.size > 0) {
      this.reached = new Map();
      const ended = [...reached.keys()].filter((file) => file.finished);
      const receipt = this.context.router.submit();
      // Positions move in order, whichever receipt comes first.
      const settled = Promise.allSettled([receipt, inFlight.at(-1)]).then(([result]) => {
        inFlight.shift();
        if (result.status === "rejected") this.warnOfRefusal(result.reason);
        if (result.status === "fulfilled" && this.failed.size === 0) this.move(reached, ended);
        else for (const file of reached.keys()) this.failed.add(file);
      });
      inFlight.push(settled);
    }
    await new Promise(setImmediate);
    if (inFlight.length >= MOST_BATCHES_IN_FLIGHT) await inFlight[0];
  }

  private warnOfRefusal(error: unknown): void {
    this.context.log.warnRarely("events were not taken, and will be read again", { error: messageOf(error) });
    this.signal.resolve();
  }

  private move(reached: Map<TailedFile, Progress>, ended: readonly TailedFile[]): void {
    for (const [file, progress] of reached) {
      file.saved = progress;
      this.roster.save(file);
    }
    for (const file of ended) if (file.finished && this.roster.files.has(file)) this.roster.retire(file);
  }

  private async readAgain(): Promise<void> {
    await sleep(RETRY_AFTER_FAILURE_MS, undefined, { signal: this.context.closing }).catch(ignore);
    await Promise.all(this.inFlight);
    for (const file of [...this.failed, ...this.reached.keys()]) {
      file.restart();
      this.wake(file);
    }
    this.failed.clear();
    this.reached.clear();
  }
}
