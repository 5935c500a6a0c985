import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync, realpathSync } from "node:fs";
import { crc32 } from "node:zlib";
import { Bytes, type LineFeed } from "../../../lib/index.ts";
import type { Descriptors, Holder } from "./descriptors.ts";
import { FileLines } from "./file-lines.ts";
import {
  birthOf,
  bytesBefore,
  firstBytes,
  idOf,
  isSameInode,
  type Position,
  type Progress,
  startsAlike,
  TAIL_SIZE,
  tailAt,
} from "./identity.ts";
import type { TailSettings } from "./params.ts";
import type { Throttle } from "./throttle.ts";

/** What the files of one source share. */
export interface Source {
  readonly settings: TailSettings;
  readonly feed: LineFeed;
  readonly descriptors: Descriptors;
  /** What ends a line. Empty for a format that has no lines. */
  readonly newline: Buffer;
  throttleFor(path: string): Throttle | undefined;
}

/** The most that is read of one file before the next has its turn. */
export const TURN_SIZE = 512 << 10;
const block = new Bytes(Buffer.allocUnsafeSlow(TAIL_SIZE + TURN_SIZE));

function openToRead(path: string): number | undefined {
  try {
    // Without O_NONBLOCK, a named pipe that has taken the file's place would hang the process.
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/** Undefined for a file on NFS that another machine has deleted, which being open does not prevent. */
function statOpen(descriptor: number): BigIntStats | undefined {
  try {
    return fstatSync(descriptor, { bigint: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESTALE") return undefined;
    throw error;
  }
}

/** One log's content. It stays with that content through a rename, or into the copy that is made before a truncation. */
export class TailedFile implements Holder {
  path: string;
  location: string;
  inode: bigint;
  born: number;
  /** Device and inode, once it has been found. */
  id = "";
  /** How far its events have their receipt. */
  saved: Progress;
  lines: FileLines;
  readonly throttle: Throttle | undefined;
  /** Its size when it was last looked at. */
  size = 0;
  /** When its inode had then last changed, in whole milliseconds. */
  changedAt = 0;
  /** On `performance.now()`: when it last grew, or was rotated. */
  activeAt = Number.NEGATIVE_INFINITY;

  /** It is no longer at a path that the source matches. */
  rotated = false;
  /** It has been renamed, so that its last line goes out once it is quiet, with or without a newline. */
  ending = false;
  /** It has not been read to its end since it was rotated, and its successor waits. */
  behind = false;
  /** Its last events are waiting for their receipt, after which it is let go. */
  finished = false;
  predecessor: TailedFile | undefined;

  /** How far it has been read. */
  private cursor: Progress;
  private lastCheckpoint: Progress;
  private descriptor: number | undefined;

  constructor(
    private readonly source: Source,
    position: Omit<Position, "state">,
  ) {
    const { path, location, inode, born, offset, head, headSize, tail, modified } = position;
    this.path = path;
    this.location = location;
    this.inode = inode;
    this.born = born;
    this.saved = this.cursor = this.lastCheckpoint = { offset, head, headSize, tail, modified };
    this.lines = new FileLines(source.feed, source.settings, path, offset);
    this.throttle = source.throttleFor(path);
  }

  get position(): Position {
    const { path, location, inode, born, rotated } = this;
    return { ...this.saved, path, location, inode, born, state: rotated ? "rotated" : "current" };
  }

  get progress(): Progress {
    return this.cursor;
  }

  get unread(): number {
    return Math.max(0, this.size - this.cursor.offset);
  }

  get stake(): number {
    return this.rotated ? 2 : Math.sign(this.unread);
  }

  get isDeleted(): boolean {
    return this.descriptor !== undefined && (statOpen(this.descriptor)?.nlink ?? 0n) === 0n;
  }

  /** Whether its content is still where it was. */
  check(): boolean {
    if (this.descriptor === undefined) return this.moveTo(this.location);
    this.source.descriptors.use(this);
    const stats = statOpen(this.descriptor);
    return stats !== undefined && this.fits(this.descriptor, stats);
  }

  /** Goes on in the file at `path`, if that is this inode or is to be taken for a copy, and holds what has been read. */
  moveTo(path: string, asCopy = false): boolean {
    const descriptor = openToRead(path);
    if (descriptor === undefined) return false;
    try {
      const stats = fstatSync(descriptor, { bigint: true });
      if (!stats.isFile() || !(asCopy || isSameInode(this, stats)) || !this.fits(descriptor, stats)) return false;
      if (path !== this.location || this.id === "") this.location = realpathSync.native(path);
      this.close();
      this.descriptor = descriptor;
      this.inode = stats.ino;
      this.born = birthOf(stats);
      this.id = idOf(stats);
      this.source.descriptors.use(this);
      return true;
    } finally {
      if (this.descriptor !== descriptor) closeSync(descriptor);
    }
  }

  /** Compares the fingerprints, and brings them up to date if they match. */
  private fits(descriptor: number, stats: BigIntStats): boolean {
    const { offset, tail } = this.cursor;
    const { newline } = this.source;
    const before = bytesBefore(descriptor, offset);
    if (!before) return false;
    const found = crc32(before);
    // All that is known of a position of Fluentd's is that it follows a line.
    const followsLine = () => offset === 0 || before.subarray(before.length - newline.length).equals(newline);
    if (tail === undefined ? !followsLine() : found !== tail) return false;
    const first = firstBytes(descriptor);
    if (!startsAlike(this.cursor, first)) return false;
    const modified = Math.max(0, Number(stats.mtimeMs));
    this.cursor = { offset, tail: found, head: crc32(first), headSize: first.length, modified };
    if (this.saved.offset === offset) this.saved = this.cursor;
    this.size = Number(stats.size);
    this.changedAt = Number(stats.ctimeMs);
    return true;
  }

  /** Only after a `check`. */
  startsLike(other: TailedFile): boolean {
    return startsAlike(other.cursor, firstBytes(this.descriptor as number));
  }

  /** Passes over what the file holds now. Only for one that has just been found. */
  skipToEnd(): void {
    const tail = tailAt(this.descriptor as number, this.size);
    if (tail !== undefined) this.restart({ ...this.cursor, offset: this.size, tail });
  }

  /** Forgets what was read after `progress`. */
  restart(progress = this.saved): void {
    this.saved = this.lastCheckpoint = progress;
    this.finished = false;
    this.forgetHeldText();
  }

  /** Goes back to before the text that has not become events yet. */
  forgetHeldText(): void {
    this.cursor = this.lastCheckpoint;
    this.lines = new FileLines(this.source.feed, this.source.settings, this.path, this.cursor.offset);
  }

  /** The checksum of the bytes before `offset`, if the file is still there and that long. */
  tailAt(offset: number): number | undefined {
    return this.check() ? tailAt(this.descriptor as number, offset) : undefined;
  }

  /** Reads up to `most` bytes into events. Returns false if its content has gone from where it was. */
  read(most: number): boolean {
    if (!this.check()) return false;
    if (this.unread === 0) return true;
    const { offset, tail } = this.cursor;
    // The bytes before the position come in the same call, so that no truncation can slip in unseen.
    const start = Math.min(offset, TAIL_SIZE);
    const end = readSync(this.descriptor as number, block.buffer, 0, start + most, offset - start);
    if (end < start || crc32(block.buffer.subarray(0, start)) !== tail) return false;
    const lastBytes = block.buffer.subarray(Math.max(0, end - TAIL_SIZE), end);
    this.cursor = { ...this.cursor, offset: offset + end - start, tail: crc32(lastBytes) };
    // Some special files state a size that they do not have.
    if (end === start) this.size = offset;
    else this.activeAt = performance.now();
    const lines = this.lines.take(block, start, end);
    const before = end - (this.cursor.offset - this.lines.settled);
    // From the block where it can be, as the file may be truncated by now.
    if (before >= Math.min(this.lines.settled, TAIL_SIZE)) {
      const tail = crc32(block.buffer.subarray(Math.max(0, before - TAIL_SIZE), before));
      this.lastCheckpoint = { ...this.cursor, offset: this.lines.settled, tail };
    }
    this.throttle?.spend(end - start, lines);
    return true;
  }

  /** What `saved` becomes once the events so far have their receipt. */
  checkpoint(): Progress {
    const { settled } = this.lines;
    const known = [this.cursor, this.lastCheckpoint].find(({ offset }) => offset === settled);
    const tail = known?.tail ?? this.tailAt(settled);
    if (tail !== undefined) this.lastCheckpoint = { ...this.cursor, offset: settled, tail };
    return this.lastCheckpoint;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    this.source.descriptors.release(this);
  }
}
