// Keeps the roster true to the file system: finds new files, notices changes, and follows rotations.
import { type BigIntStats, existsSync, realpathSync, statSync } from "node:fs";
import type { Context } from "../../../lib/index.ts";
import type { Archives } from "./archives.ts";
import { type Source, TailedFile } from "./file.ts";
import { Folders, type Sibling } from "./folders.ts";
import { birthOf, isSameInode, type Position, type Progress, statOf } from "./identity.ts";
import { familyOf, isArchive, type Matches, type Paths } from "./paths.ts";
import type { Saved } from "./position-format.ts";
import type { Roster } from "./roster.ts";
import { COPY_LAG_MS, openAtStart, Rotation } from "./rotation.ts";
import { Vacancies } from "./vacancies.ts";

export interface Listener {
  /** The file may have something to read. */
  wake(file: TailedFile): void;
  /** No more of the file will be read. */
  finish(file: TailedFile): void;
}

type StartsAtEnd = (path: string, stats: BigIntStats) => boolean;

export class Tracker {
  private readonly rotation: Rotation;
  matches: Matches;
  /** Files that have left their path or lost their content, until `followDisplaced`. */
  readonly displaced = new Set<TailedFile>();
  private readonly vacancies: Vacancies;
  /** Holds for the first search only: files that are found later are read whole. */
  private startsAtEnd: StartsAtEnd | undefined;

  constructor(
    private readonly source: Source,
    private readonly context: Context,
    private readonly paths: Paths,
    private readonly roster: Roster,
    private readonly archives: Archives,
    private readonly listener: Listener,
  ) {
    this.rotation = new Rotation(source, roster);
    this.vacancies = new Vacancies(source, roster, this.rotation, archives, (file) => {
      this.letEnd(file);
      roster.enter(file);
    });
    this.matches = paths.find();
  }

  /** Takes up the files of an earlier run, wherever they are now. */
  restore(saved: Saved | undefined): void {
    const positions = saved?.positions ?? [];
    const knownPaths = new Set(positions.map(({ path }) => path));
    const since = saved?.since ?? Number.POSITIVE_INFINITY;
    this.startsAtEnd = (path, stats) =>
      !this.source.settings.read_from_head && !knownPaths.has(path) && (birthOf(stats) || stats.mtimeMs) < since;
    for (const position of positions) {
      if (position.state === "gone") this.roster.remember(position);
      else if (position.state === "current" || position.state === "rotated") this.resume(position);
      else this.archives.restore(position);
    }
    this.followDisplaced();
  }

  private resume(position: Position): void {
    const { roster } = this;
    const { path, state } = position;
    const file = new TailedFile(this.source, position);
    const inPlace = roster.attempt(path, () => {
      if (position.tail === undefined && existsSync(path)) file.location = realpathSync.native(path);
      return state === "current" && file.moveTo(path);
    });
    // The configuration no longer asks for it.
    const unwanted =
      state === "current" && !this.paths.dated && !this.matches.paths.has(path) && (inPlace || existsSync(path));
    // A file that cannot be opened for now keeps its place.
    file.rotated = inPlace === false;
    if (unwanted || !roster.enter(file)) roster.remove(file);
    else if (file.rotated) this.displaced.add(file);
    else this.noteChange(file, position);
  }

  private noteChange(file: TailedFile, { headSize, tail, modified: since }: Progress): void {
    const { path, location, inode, progress } = file;
    // An empty file has no fingerprint to show that it has been filled, copied and truncated since.
    if (headSize === 0 && tail !== undefined && !file.rotated && progress.modified !== since)
      this.vacancies.note(path, { location, inode, since, last: undefined, archivesSince: since });
    if (file.unread > 0 || file.behind) this.listener.wake(file);
    else if (this.source.settings.open_on_every_update) file.close();
  }

  /** Searches for files afresh. */
  scan(): void {
    const { roster } = this;
    const { matches } = this;
    this.matches = this.paths.find();
    for (const [path, file] of this.matches === matches && !this.startsAtEnd ? [] : roster.byPath) {
      if (this.matches.paths.has(path)) continue;
      this.look(file);
      if (this.paths.dated && !this.displaced.has(file)) this.letEnd(file);
    }
    this.discover([...this.matches.paths].filter((path) => !roster.byPath.has(path)));
    this.startsAtEnd = undefined;
    this.archives.forgetRemoved();
    roster.forgetOldest();
    this.vacancies.forgetOld();
  }

  /** Looks at the paths where a file is expected, which is cheaper than a search. */
  lookAtVacancies(): void {
    if (!this.startsAtEnd) this.discover([...this.matches.plain, ...this.vacancies.paths]);
  }

  /** Notices whether the file has changed. Call `followDisplaced` afterwards. */
  look(file: TailedFile): void {
    if (file.finished) return;
    this.roster.attempt(file.path, () => {
      const stats = file.rotated ? undefined : statSync(file.path, { throwIfNoEntry: false });
      const moved = !file.rotated && stats?.ino !== Number(file.inode);
      const changed = stats?.size !== file.size || Math.abs(stats.ctimeMs - file.changedAt) > 1;
      const { id, progress } = file;
      if (moved || (changed && !file.check()) || (file.id !== id && !this.roster.enter(file))) this.displaced.add(file);
      else this.noteChange(file, progress);
    });
  }

  followDisplaced(): void {
    if (this.displaced.size === 0 && !this.vacancies.hasFresh) return;
    const files = [...this.displaced].filter((file) => this.roster.files.has(file) && !file.finished);
    const folders = new Folders();
    this.displaced.clear();
    for (const file of files) this.roster.attempt(file.path, () => this.follow(file, folders));
    this.discover(this.vacancies.takeFresh());
  }

  private follow(file: TailedFile, folders: Folders): void {
    const { roster, context } = this;
    const { settings } = this.source;
    const { path, location, inode, ending } = file;
    if (this.leaveToArchive(file)) return;
    const since = file.progress.modified;
    const found = this.rotation.follow(file, folders);
    const heldPath = roster.byPath.get(path) === file;
    this.letEnd(file);
    if (!roster.enter(file)) {
      roster.remove(file);
      return;
    }
    if (heldPath) context.log.info("a file was rotated", { path, to: found ? file.location : undefined });
    if (heldPath || !ending) {
      // At the start, several files that have left one path are taken up in their order.
      if (!heldPath) file.predecessor = this.vacancies.lastAt(path);
      const archivesSince = found ? file.progress.modified + 1 : since - COPY_LAG_MS;
      this.vacancies.note(path, { location, inode, since, last: file, archivesSince });
    }
    if (found && !(file.isDeleted ? settings.close_removed : settings.close_renamed)) return;
    if (!found && this.rotation.mayBeArchived(file, folders)) file.forgetHeldText();
    else if (file.unread > 0) {
      context.log.warn("a file went before it was read to its end", { path, bytes: file.unread });
      context.counters.drop("file gone before it was read", 1);
    }
    this.listener.finish(file);
  }

  /** A copy that was compressed before its turn is read from its archive, which is compared with the original. */
  private leaveToArchive(file: TailedFile): boolean {
    const { path, progress } = file;
    const location = `${file.location}.gz`;
    const stats = progress.offset === 0 && familyOf(path) !== path && file.isDeleted ? statOf(location) : undefined;
    if (!stats) return false;
    this.roster.remove(file);
    this.archives.add(path, { location, stats }, false);
    return true;
  }

  /** The file is read to its end, and then let go unless it is found at another matched path. */
  private letEnd(file: TailedFile): void {
    if (!file.rotated) this.roster.counts.rotated++;
    this.roster.leavePath(file);
    file.ending = file.behind = true;
    file.activeAt = performance.now();
    this.listener.wake(file);
  }

  private discover(paths: readonly string[]): void {
    const { roster } = this;
    const found = paths.flatMap((location) => {
      if (roster.byPath.has(location) || roster.positions.isStateFile(location)) return [];
      const stats = roster.attempt(location, () => statOf(location));
      return stats?.isFile() ? { location, stats } : [];
    });
    for (const { stats } of found) {
      const known = roster.fileWith(stats);
      if (known) this.look(known);
    }
    this.followDisplaced();
    let others: Map<bigint, Position> | undefined;
    const isOthers = ({ location, stats }: Sibling) => {
      if (roster.positions.workerFor(location) !== this.context.workerIndex) return true;
      others ??= new Map(roster.positions.ofOtherWorkers().map((position) => [position.inode, position]));
      const position = others.get(stats.ino);
      return position !== undefined && position.path !== location && isSameInode(position, stats);
    };
    found.sort((a, b) => Number(a.stats.mtimeMs - b.stats.mtimeMs));
    for (const one of found)
      if (!roster.byPath.has(one.location)) roster.attempt(one.location, () => this.adopt(one, isOthers));
    this.vacancies.fill(paths, this.matches.excluded);
  }

  private adopt(found: Sibling, isOthers: (found: Sibling) => boolean): void {
    const { roster, source } = this;
    const { location: path, stats } = found;
    const known = roster.fileWith(stats);
    // A file with two names is read once.
    if (known && !(known.rotated && known.moveTo(path))) return;
    const returned = known ?? this.takeBack(found);
    const { limit_recently_modified = Number.POSITIVE_INFINITY, ignore_older = Number.POSITIVE_INFINITY } =
      source.settings;
    const age = (Date.now() - Number(stats.mtimeMs)) / 1000;
    if (!returned && ((age > limit_recently_modified && !this.matches.plain.has(path)) || isOthers(found))) return;
    const atEnd = !returned && (age > ignore_older || this.startsAtEnd?.(path, stats) === true);
    if (isArchive(path) && !returned) {
      this.archives.add(path, found, atEnd);
      return;
    }
    const file = returned ?? openAtStart(source, path, found);
    if (!file) return;
    if (atEnd) file.skipToEnd();
    if (file.path === path) file.ending = file.behind = false;
    file.path = path;
    file.lines.rename(path);
    file.rotated = file.finished = false;
    roster.enter(file);
    this.context.log.debug("following a file", { path, offset: file.progress.offset });
    if (file.unread > 0) this.listener.wake(file);
    else if (source.settings.open_on_every_update) file.close();
  }

  private takeBack({ location, stats }: Sibling): TailedFile | undefined {
    const position = this.roster.goneWith(stats);
    if (!position) return undefined;
    const file = new TailedFile(this.source, position);
    const same = file.moveTo(location);
    if (same) this.roster.forget(position);
    return same ? file : undefined;
  }
}
