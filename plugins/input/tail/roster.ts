import type { BigIntStats } from "node:fs";
import { type Log, messageOf } from "../../../lib/index.ts";
import type { TailedFile } from "./file.ts";
import { idOf, isSameInode, type Position } from "./identity.ts";
import type { Positions } from "./positions.ts";

/** So many files are remembered after they are let go, in case they come back under another name, or compressed. */
const MOST_GONE = 1000;
const MOST_WARNED = 10_000;

/** The files that a source follows, and those that it has lately let go. The saved positions mirror it. */
export class Roster {
  readonly files = new Set<TailedFile>();
  /** The file that is at each matched path. */
  readonly byPath = new Map<string, TailedFile>();
  readonly gone = new Set<Position>();
  /** Counts the times that a file has come or moved. */
  changes = 0;
  readonly counts = { opened: 0, closed: 0, rotated: 0, throttled: 0 };
  private readonly byId = new Map<string, TailedFile>();
  private readonly goneByInode = new Map<bigint, Position>();
  private readonly warned = new Set<string>();

  constructor(
    readonly positions: Positions,
    private readonly log: Log,
    private readonly warnsOnce: boolean,
  ) {}

  fileWith(stats: BigIntStats): TailedFile | undefined {
    return this.byId.get(idOf(stats));
  }

  goneWith(stats: BigIntStats): Position | undefined {
    const position = this.goneByInode.get(stats.ino);
    return position && isSameInode(position, stats) ? position : undefined;
  }

  /** Adds the file, or notes its new place. Returns false if another has its inode. */
  enter(file: TailedFile): boolean {
    if ((this.byId.get(file.id) ?? file) !== file) return false;
    if (!this.files.has(file)) this.counts.opened++;
    this.files.add(file);
    this.changes++;
    if (file.id !== "") this.byId.set(file.id, file);
    if (!file.rotated) this.byPath.set(file.path, file);
    this.save(file);
    return true;
  }

  save(file: TailedFile): void {
    if (this.files.has(file)) this.positions.set(file, file.position);
  }

  leavePath(file: TailedFile): void {
    if (this.byPath.get(file.path) === file) this.byPath.delete(file.path);
    file.rotated = true;
  }

  /** Its inode now holds something else, or nothing. */
  leaveInode(file: TailedFile): void {
    if (this.byId.get(file.id) === file) this.byId.delete(file.id);
    file.id = "";
    file.close();
  }

  remove(file: TailedFile): void {
    if (this.files.has(file)) this.counts.closed++;
    if (this.files.delete(file)) file.throttle?.release();
    this.leavePath(file);
    this.leaveInode(file);
    file.behind = false;
    this.positions.delete(file);
  }

  /** Removes a file that is done with, and remembers it. */
  retire(file: TailedFile): void {
    this.remember({ ...file.position, state: "gone", inode: file.isDeleted ? 0n : file.inode });
    this.remove(file);
  }

  remember(position: Position): void {
    this.gone.add(position);
    this.goneByInode.set(position.inode, position);
    this.positions.set(position, position);
  }

  forget(position: Position): void {
    this.gone.delete(position);
    if (this.goneByInode.get(position.inode) === position) this.goneByInode.delete(position.inode);
    this.positions.delete(position);
  }

  /** Call it after a search, which may have found some of them again. */
  forgetOldest(): void {
    for (const position of this.gone) if (this.gone.size > MOST_GONE) this.forget(position);
  }

  /** Trouble with one file is reported, and costs no other. Returns undefined after it. */
  attempt<Result>(path: string, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      this.report(path, error);
      return undefined;
    }
  }

  report(path: string, error: unknown): void {
    const message = "a file cannot be read, and will be tried again";
    const fields = { path, error: messageOf(error) };
    if (!this.warned.has(path) && this.warned.size < MOST_WARNED) this.log.warn(message, fields);
    else if (!this.warnsOnce) this.log.warnRarely(message, fields);
    if (this.warned.size < MOST_WARNED) this.warned.add(path);
  }
}
