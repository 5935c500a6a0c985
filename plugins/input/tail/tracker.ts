// Keeps the roster true to the file system: finds new files, notices changes, and follows rotations.
import { type BigIntStats, existsSync, realpathSync, statSync } from "node:fs";
import type { Context } from "../../../lib/index.ts";
import type { Archives } from "./archives.ts";
import { type Source, TailedFile } from "./file.ts";
import { Folders, type Sibling } from "./folders.ts";
import { birthOf, isSameInode, type Position, statOf } from "./identity.ts";
import { isArchive, type Matches, type Paths } from "./paths.ts";
import type { Saved } from "./position-format.ts";
import type { Roster } from "./roster.ts";
import { openAtStart, Rotation } from "./rotation.ts";

export interface Listener {
  /** The file may have something to read. */
  wake(file: TailedFile): void;
  /** No more of the file will be read. */
  finish(file: TailedFile): void;
}

/** A path whose file has gone, and which the next is expected at. */
interface Vacancy {
  readonly location: string;
  /** When the file that went had last been seen to change. */
  readonly since: number;
  readonly expiresAt: number;
  /** The newest file that has left the path. */
  last: TailedFile;
  /** Whether that file's rest may be in an archive. */
  readonly lost: boolean;
  searched: boolean;
}

type StartsAtEnd = (path: string, stats: BigIntStats) => boolean;

export class Tracker {
  readonly rotation: Rotation;
  matches: Matches;
  /** Files that have left their path or lost their content, until `followDisplaced`. */
  readonly displaced = new Set<TailedFile>();
  private readonly vacancies = new Map<string, Vacancy>();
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
    else if (file.unread > 0) this.listener.wake(file);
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
    for (const [path, { expiresAt }] of this.vacancies) if (performance.now() > expiresAt) this.vacancies.delete(path);
  }

  /** Looks at the paths where a file is expected, which is cheaper than a search. */
  lookAtVacancies(): void {
    if (!this.startsAtEnd) this.discover([...this.matches.plain, ...this.vacancies.keys()]);
  }

  /** Notices whether the file has changed. Call `followDisplaced` afterwards. */
  look(file: TailedFile): void {
    if (file.finished) return;
    this.roster.attempt(file.path, () => {
      const stats = file.rotated ? undefined : statSync(file.path, { throwIfNoEntry: false });
      const moved = !file.rotated && stats?.ino !== Number(file.inode);
      const changed = stats?.size !== file.size || Math.abs(stats.ctimeMs - file.changedAt) > 1;
      const { id } = file;
      if (moved || (changed && !file.check()) || (file.id !== id && !this.roster.enter(file))) this.displaced.add(file);
      else if (file.unread > 0 || file.behind) this.listener.wake(file);
      else if (this.source.settings.open_on_every_update) file.close();
    });
  }

  followDisplaced(): void {
    if (this.displaced.size === 0) return;
    const files = [...this.displaced].filter((file) => this.roster.files.has(file) && !file.finished);
    const folders = new Folders();
    this.displaced.clear();
    for (const file of files) this.roster.attempt(file.path, () => this.follow(file, folders));
    this.discover(files.map(({ path }) => path).filter((path) => this.vacancies.has(path)));
  }

  private follow(file: TailedFile, folders: Folders): void {
    const { roster, context } = this;
    const { settings } = this.source;
    const { path, location, ending } = file;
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
      if (!heldPath) file.predecessor = this.vacancies.get(path)?.last;
      const expiresAt = performance.now() + settings.refresh_interval * 1000;
      this.vacancies.set(path, { location, since, expiresAt, last: file, lost: !found, searched: false });
    }
    if (found && !(file.isDeleted ? settings.close_removed : settings.close_renamed)) return;
    if (file.unread > 0) {
      context.log.warn("a file went before it was read to its end", { path, bytes: file.unread });
      context.counters.drop("file gone before it was read", 1);
    }
    this.listener.finish(file);
  }

  /** The file is read to its end, and then let go unless it is found at another matched path. */
  private letEnd(file: TailedFile): void {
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
      if (roster.positions.workerFor(location) !== this.context.workerId) return true;
      others ??= new Map(roster.positions.ofOtherWorkers().map((position) => [position.inode, position]));
      const position = others.get(stats.ino);
      return position !== undefined && position.path !== location && isSameInode(position, stats);
    };
    found.sort((a, b) => Number(a.stats.mtimeMs - b.stats.mtimeMs));
    for (const one of found)
      if (!roster.byPath.has(one.location)) roster.attempt(one.location, () => this.adopt(one, isOthers));
    // Listed after the new files are open, so that every earlier one is in the listing.
    const folders = new Folders();
    for (const path of paths) if (this.vacancies.has(path)) roster.attempt(path, () => this.fillGap(path, folders));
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

  /** Puts the files that have been at a path in their order, with any that came and went between two looks. */
  private fillGap(path: string, folders: Folders): void {
    const vacancy = this.vacancies.get(path);
    const successor = this.roster.byPath.get(path);
    if (!vacancy || (vacancy.searched && !successor)) return;
    vacancy.searched = true;
    for (const sibling of this.rotation.missed(vacancy.location, vacancy.since, folders)) {
      if (this.matches.excluded.has(sibling.location)) continue;
      if (isArchive(sibling.location)) {
        if (vacancy.lost) this.archives.add(path, sibling, false);
        continue;
      }
      const file = openAtStart(this.source, path, sibling);
      if (!file) continue;
      file.predecessor = vacancy.last;
      vacancy.last = file;
      this.letEnd(file);
      this.roster.enter(file);
    }
    if (!successor) return;
    if (successor !== vacancy.last && !successor.ending) successor.predecessor = vacancy.last;
    this.vacancies.delete(path);
  }
}
