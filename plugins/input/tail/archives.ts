// Reads each .gz file once. Its position counts the bytes that come out of it.
import type { BigIntStats } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { Bytes, type Context, messageOf, until } from "../../../lib/index.ts";
import { type Source, type TailedFile, TURN_SIZE } from "./file.ts";
import { FileLines } from "./file-lines.ts";
import { Folders, type Sibling } from "./folders.ts";
import { bytesAt, contentOf } from "./gunzip.ts";
import { birthOf, HEAD_SIZE, isSameInode, type Position, START, startsAlike, statOf, TAIL_SIZE } from "./identity.ts";
import { familyOf, isArchive } from "./paths.ts";
import type { Roster } from "./roster.ts";

/** A search can miss an archive that is being renamed, so it is forgotten only after this long. */
const MISSING_MS = 10_000;

interface Archive {
  position: Position;
  /** At the last look. */
  size?: bigint;
  /** At that size, it turned out to be unfinished or damaged. */
  failed?: boolean;
  missingSince?: number | undefined;
}

export class Archives {
  private readonly byInode = new Map<bigint, Archive>();
  private readonly unread = new Set<Archive>();

  constructor(
    private readonly source: Source,
    private readonly context: Context,
    private readonly roster: Roster,
  ) {}

  restore(position: Position): void {
    const earlier = this.byInode.get(position.inode);
    if (earlier) this.forget(earlier);
    const archive = { position };
    this.byInode.set(position.inode, archive);
    this.update(archive, position);
  }

  /** Notes an archive that was found, which may be known under another name. */
  add(path: string, { location, stats }: Sibling, passOver: boolean): void {
    const known = this.byInode.get(stats.ino);
    if (known && this.isSame(known.position, stats)) {
      if (known.position.location !== location) this.update(known, { path, location });
      return;
    }
    const found = { ...START, path, location, inode: stats.ino, born: birthOf(stats) };
    this.restore(passOver ? { ...found, ...doneWith(stats) } : { ...found, state: "archive" });
  }

  /** One that was read to its end and has another size now was overwritten. */
  private isSame(position: Position, stats: BigIntStats): boolean {
    return isSameInode(position, stats) && (position.state === "archive" || position.offset === Number(stats.size));
  }

  private update(archive: Archive, change: Partial<Position>): void {
    if (this.byInode.get(archive.position.inode) !== archive) return;
    archive.position = { ...archive.position, ...change };
    this.roster.positions.set(archive, archive.position);
    if (archive.position.state === "archive") this.unread.add(archive);
    else this.unread.delete(archive);
  }

  /** Follows a rename. Undefined if the archive is no longer in its folder. */
  private locate(archive: Archive, folders: Folders): BigIntStats | undefined {
    const { location, inode } = archive.position;
    const stats = statOf(location);
    const found = stats?.ino === inode ? { location, stats } : folders.withInode(location, inode);
    if (!found || !isArchive(found.location) || !isSameInode(archive.position, found.stats)) return undefined;
    if (found.location !== location) this.update(archive, { location: found.location });
    return found.stats;
  }

  /** Call it after a search. */
  forgetRemoved(): void {
    const folders = new Folders();
    const now = performance.now();
    for (const archive of this.byInode.values()) {
      const missing = this.roster.attempt(archive.position.location, () => !this.locate(archive, folders));
      archive.missingSince = missing ? (archive.missingSince ?? now) : undefined;
      if (now - (archive.missingSince ?? now) > MISSING_MS) this.forget(archive);
    }
  }

  private forget(archive: Archive): void {
    this.byInode.delete(archive.position.inode);
    this.unread.delete(archive);
    this.roster.positions.delete(archive);
  }

  /** Reads those that are waiting, one at a time. */
  async readAll(): Promise<void> {
    for (const archive of [...this.unread]) {
      if (this.context.closing.aborted) return;
      try {
        await this.readIfReady(archive);
      } catch (error) {
        const { code = "" } = error as NodeJS.ErrnoException;
        if (code === "ENOENT") continue;
        const fields = { path: archive.position.location, error: messageOf(error) };
        archive.failed = code.startsWith("Z_");
        if (!archive.failed) this.roster.report(fields.path, error);
        else this.context.log.warn("a .gz file is unfinished or damaged, and is read on if it grows", fields);
      }
    }
  }

  private async readIfReady(archive: Archive): Promise<void> {
    const stats = this.locate(archive, new Folders());
    if (!stats || !this.unread.has(archive)) return;
    // It may still be being written.
    if (stats.size !== archive.size) Object.assign(archive, { size: stats.size, failed: false });
    else if (!archive.failed) {
      const file = await open(archive.position.location);
      try {
        if ((await file.stat({ bigint: true })).ino !== stats.ino) return;
        if (archive.position.offset > 0 || (await this.passOverKnownPart(archive, file, stats)))
          await this.read(archive, file, stats);
      } finally {
        await file.close();
      }
    }
  }

  /** Starts after what was read of it before it was compressed. Returns false while that is still being read. */
  private async passOverKnownPart(archive: Archive, file: FileHandle, stats: BigIntStats): Promise<boolean> {
    const { path, location } = archive.position;
    const first = await bytesAt(file, 0, HEAD_SIZE);
    const isOriginal = (other: Position) =>
      other.headSize > 0 && startsAlike(other, first) && familyOf(other.path) === familyOf(path);
    const isLeaving = (other: TailedFile) =>
      other.rotated || `${other.path}.gz` === location || statOf(other.path)?.ino !== other.inode || !other.check();
    for (const other of this.roster.files) if (isOriginal(other.position) && isLeaving(other)) return false;
    const originals = [...this.roster.gone].filter(isOriginal).sort((a, b) => b.offset - a.offset);
    for (const { offset, tail, modified } of originals) {
      const size = Math.min(offset, TAIL_SIZE);
      const before = await bytesAt(file, offset - size, size);
      // A copy ends sooner if the original grew, and was read, between the copying and the truncation.
      if (before.length < size ? stats.mtimeMs > modified : crc32(before) !== tail) continue;
      this.update(archive, { offset });
      break;
    }
    return true;
  }

  private async read(archive: Archive, file: FileHandle, stats: BigIntStats): Promise<void> {
    const { router, closing } = this.context;
    const { path, offset } = archive.position;
    const lines = new FileLines(this.source.feed, this.source.settings, path, offset);
    const throttle = this.source.throttleFor(path);
    const allowance = () => Math.ceil(throttle?.allowance ?? TURN_SIZE);
    try {
      for await (const chunk of contentOf(file, offset)) {
        for (let start = 0, end = 0; start < chunk.length; start = end) {
          await until(() => closing.aborted || (router.admits(lines.tag) && allowance() > 0));
          if (closing.aborted || !this.unread.has(archive)) return;
          end = Math.min(chunk.length, start + allowance());
          const count = lines.take(new Bytes(chunk), start, end);
          throttle?.spend(end - start, count);
          await router.submit();
          this.update(archive, { offset: lines.settled });
        }
      }
      lines.end();
      await router.submit();
      this.update(archive, doneWith(stats));
    } finally {
      throttle?.release();
    }
  }
}

/** The size takes the position's place, so that Fluentd too would read no more of it. */
function doneWith({ size }: BigIntStats) {
  return { state: "archived", offset: Number(size) } as const;
}
