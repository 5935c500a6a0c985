// Reads each .gz file once. Its position counts the bytes that come out of it.
import { type BigIntStats, createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { crc32, createGunzip } from "node:zlib";
import { Bytes, type Context, ignore, messageOf, until } from "../../../lib/index.ts";
import { type Source, TURN_SIZE } from "./file.ts";
import { FileLines } from "./file-lines.ts";
import type { Sibling } from "./folders.ts";
import { birthOf, HEAD_SIZE, isSameInode, type Position, START, startsAlike, statOf, TAIL_SIZE } from "./identity.ts";
import { familyOf } from "./paths.ts";
import type { Roster } from "./roster.ts";

interface Archive {
  position: Position;
  /** Its size when it turned out to be unfinished or damaged. It is tried again once that changes. */
  failedAt?: bigint;
  /** It was not there at the last search. */
  missing?: boolean;
}

async function* contentOf(location: string, from: number): AsyncGenerator<Buffer> {
  let toSkip = from;
  const content = pipeline(createReadStream(location), createGunzip({ chunkSize: TURN_SIZE }), ignore);
  for await (const chunk of content as AsyncIterable<Buffer>) {
    if (toSkip < chunk.length) yield chunk.subarray(toSkip);
    toSkip = Math.max(0, toSkip - chunk.length);
  }
}

async function bytesAt(location: string, from: number, size: number): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of contentOf(location, from)) {
    bytes = Buffer.concat([bytes, chunk.subarray(0, size - bytes.length)]);
    if (bytes.length === size) break;
  }
  return bytes;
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
    const archive = this.byInode.get(position.inode) ?? { position };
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
    archive.position = { ...archive.position, ...change };
    this.roster.positions.set(archive, archive.position);
    if (archive.position.state === "archive") this.unread.add(archive);
    else this.unread.delete(archive);
  }

  /** Call it after a search. One that is missed by a single search may only have been renamed during it. */
  forgetRemoved(): void {
    for (const [inode, archive] of this.byInode) {
      const { location } = archive.position;
      const there = this.roster.attempt(location, () => statOf(location)?.ino === inode) ?? true;
      if (!there && archive.missing) {
        this.byInode.delete(inode);
        this.unread.delete(archive);
        this.roster.positions.delete(archive);
      }
      archive.missing = !there;
    }
  }

  /** Reads those that are waiting, one at a time. */
  async readAll(): Promise<void> {
    for (const archive of [...this.unread]) {
      if (this.context.closing.aborted) return;
      const { location } = archive.position;
      const stats = this.roster.attempt(location, () => statOf(location));
      if (!stats || !isSameInode(archive.position, stats) || stats.size === archive.failedAt) continue;
      try {
        if (archive.position.offset > 0 || (await this.passOverKnownPart(archive))) await this.read(archive, stats);
      } catch (error) {
        if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) this.roster.report(location, error);
        else {
          archive.failedAt = stats.size;
          const fields = { path: location, error: messageOf(error) };
          this.context.log.warn("a .gz file is unfinished or damaged, and is read on if it grows", fields);
        }
      }
    }
  }

  /** Starts after what was read of it before it was compressed. Returns false while that is still being read. */
  private async passOverKnownPart(archive: Archive): Promise<boolean> {
    const { path, location } = archive.position;
    const first = await bytesAt(location, 0, HEAD_SIZE);
    const isOriginal = (other: Position) =>
      other.headSize > 0 && startsAlike(other, first) && familyOf(other.path) === familyOf(path);
    for (const { position, rotated } of this.roster.files)
      if ((rotated || `${position.path}.gz` === path) && isOriginal(position)) return false;
    for (const { offset, tail } of [...this.roster.gone].filter(isOriginal).sort((a, b) => b.offset - a.offset)) {
      const size = Math.min(offset, TAIL_SIZE);
      if (crc32(await bytesAt(location, offset - size, size)) !== tail) continue;
      this.update(archive, { offset });
      break;
    }
    return true;
  }

  private async read(archive: Archive, stats: BigIntStats): Promise<void> {
    const { router, closing } = this.context;
    const { path, location, offset, inode } = archive.position;
    const lines = new FileLines(this.source.feed, this.source.settings, path, offset);
    const throttle = this.source.throttleFor(path);
    const allowance = () => Math.ceil(throttle?.allowance ?? TURN_SIZE);
    try {
      for await (const chunk of contentOf(location, offset)) {
        for (let start = 0, end = 0; start < chunk.length; start = end) {
          await until(() => closing.aborted || (router.admits(lines.tag) && allowance() > 0));
          if (closing.aborted || !this.unread.has(archive) || archive.position.inode !== inode) return;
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
