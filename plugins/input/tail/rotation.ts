// Finds what became of a file that has left its path or lost its content, and the files that came and went unseen.
import type { BigIntStats } from "node:fs";
import { type Source, TailedFile } from "./file.ts";
import type { Folders, Sibling } from "./folders.ts";
import { birthOf, START } from "./identity.ts";
import { isArchive, unrotated } from "./paths.ts";
import type { Roster } from "./roster.ts";

/** A copy may be a little older than the original's last change, which came between the copying and the truncation. */
export const COPY_LAG_MS = 5000;

export interface LastSeen {
  readonly location: string;
  readonly inode: bigint;
  /** When it had last been seen to change. */
  readonly since: number;
  /** An archive whose content last changed before this time holds nothing new. */
  readonly archivesSince: number;
}

/** Opens the file that `stats` describes, at its start. Undefined if it has gone again. */
export function openAtStart(source: Source, path: string, { location, stats }: Sibling): TailedFile | undefined {
  const file = new TailedFile(source, { ...START, path, location, inode: stats.ino, born: birthOf(stats) });
  return file.moveTo(location) ? file : undefined;
}

export class Rotation {
  constructor(
    private readonly source: Source,
    private readonly roster: Roster,
  ) {}

  /** Moves the file on to wherever its content now is. Returns false if that is nowhere to be found. */
  follow(file: TailedFile, folders: Folders): boolean {
    if (file.check()) {
      if (!file.isDeleted) file.location = folders.withInode(file.location, file.inode)?.location ?? file.location;
      return true;
    }
    this.roster.leaveInode(file);
    const renamed = folders.withInode(file.location, file.inode);
    return (renamed !== undefined && file.moveTo(renamed.location)) || this.followIntoCopy(file, folders);
  }

  private followIntoCopy(file: TailedFile, folders: Folders): boolean {
    const { roster } = this;
    const { location, inode, progress } = file;
    if (progress.headSize === 0) return false;
    const copies = folders.family(location).filter((sibling) => {
      const { stats } = sibling;
      if (stats.ino === inode || sibling.location === location || isArchive(sibling.location)) return false;
      const known = roster.fileWith(stats);
      const isNew = known ? known.progress.offset === 0 : !roster.goneWith(stats);
      return isNew && stats.mtimeMs >= progress.modified - COPY_LAG_MS;
    });
    const whole = copies.find((copy) => file.moveTo(copy.location, true));
    const twin = whole && roster.fileWith(whole.stats);
    if (twin) roster.remove(twin);
    if (!whole) for (const copy of copies) this.passOverEarlierCopy(file, copy);
    return whole !== undefined;
  }

  /** The original was read beyond the end of this copy, which therefore holds nothing new. */
  private passOverEarlierCopy(original: TailedFile, copy: Sibling): void {
    const { roster } = this;
    if (copy.stats.size >= original.progress.offset) return;
    const known = roster.fileWith(copy.stats);
    const file = known ?? openAtStart(this.source, original.path, copy);
    if (file?.check() && file.startsLike(original)) {
      file.skipToEnd();
      if (known) roster.save(file);
      else roster.retire(file);
    } else if (!known) file?.close();
  }

  /** Whether a file that cannot be found seems to have been compressed, with more in it than has been read. */
  mayBeArchived({ location, progress, unread }: TailedFile, folders: Folders): boolean {
    const since = progress.modified - (unread > 0 ? COPY_LAG_MS : 0);
    return folders.family(location).some((sibling) => isArchive(sibling.location) && sibling.stats.mtimeMs >= since);
  }

  /**
   * The rotated forms of `location` whose content was never seen, oldest first: those born after `since`, and the
   * departed file's own inode if that was truncated and filled again.
   */
  missed({ location, inode, since, archivesSince }: LastSeen, folders: Folders): Sibling[] {
    const isNew = (stats: BigIntStats) => !this.roster.fileWith(stats) && !this.roster.goneWith(stats);
    return folders.family(location).filter(({ location: other, stats }) => {
      if (other === location || unrotated(other) !== location) return false;
      // An archive is born when it is compressed, which says nothing of its content.
      if (isArchive(other)) return stats.mtimeMs >= archivesSince;
      return stats.mtimeMs >= since && isNew(stats) && (stats.ino === inode || (birthOf(stats) || since) >= since);
    });
  }
}

/** Whether a file that has just appeared may be the copy of `original` that comes before its truncation. */
export function mayBeCopy(file: TailedFile, original: TailedFile): boolean {
  if (!file.check() || file.size === 0) return false;
  if (Date.now() > Math.max(file.born, file.progress.modified) + COPY_LAG_MS) return false;
  return file.tailAt(file.size) === original.tailAt(file.size);
}
