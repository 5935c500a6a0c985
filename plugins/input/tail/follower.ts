// One running source: it decides when files are looked at, searched for, flushed, closed and let go.
import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { type Context, ignore, messageOf, type TailFigures } from "../../../lib/index.ts";
import { Archives } from "./archives.ts";
import type { Source, TailedFile } from "./file.ts";
import type { Matches, Paths } from "./paths.ts";
import type { Saved } from "./position-format.ts";
import type { Positions } from "./positions.ts";
import { Reader } from "./reader.ts";
import { Roster } from "./roster.ts";
import { Soon } from "./soon.ts";
import { Tracker } from "./tracker.ts";
import { type Changes, Watcher } from "./watcher.ts";

const TICKS_PER_SECOND = 4;
/** A file counts as active for this long after it grows. */
const ACTIVE_MS = 5000;
/** While the system reports changes, looking at quiet files is only a safeguard, and this many a tick will do. */
const QUIET_FILES_PER_TICK = 125;

export class Follower implements Changes {
  private readonly roster: Roster;
  private readonly archives: Archives;
  private readonly reader: Reader;
  private readonly tracker: Tracker;
  private readonly watcher: Watcher | undefined;
  private readonly active = new Set<TailedFile>();
  private rota: Iterator<TailedFile> = [].values();
  private byLocation = new Map<string, TailedFile>();
  private readonly reported = new Set<TailedFile>();
  private readonly looking = new Soon(() => this.lookAtReported());
  private readonly scanning = new Soon(() => this.scan());
  /** What the watches were last set for. */
  private watched: { matches: Matches; changes: number } | undefined;
  private reading: Promise<void> | undefined;
  private unpacking: Promise<void> | undefined;

  constructor(
    private readonly source: Source,
    private readonly context: Context,
    paths: Paths,
    private readonly positions: Positions,
  ) {
    const { settings } = source;
    this.roster = new Roster(positions, context.log, settings.ignore_repeated_permission_error);
    this.archives = new Archives(source, context, this.roster);
    this.reader = new Reader(source, context, this.roster, this.active);
    this.tracker = new Tracker(source, context, paths, this.roster, this.archives, this.reader);
    if (settings.enable_stat_watcher) this.watcher = new Watcher(this, context.log);
  }

  start(saved: Saved | undefined): void {
    const { context, tracker } = this;
    const { refresh_interval, skip_refresh_on_startup } = this.source.settings;
    tracker.restore(saved);
    if (!skip_refresh_on_startup) this.scan();
    // Where a file was first seen must be on disk before anything else is, or a crash would skip to its end again.
    this.positions.save();
    context.every(refresh_interval, () => this.scanning.ask());
    context.every(1 / TICKS_PER_SECOND, () => this.tick());
    this.reading = this.reader.run(tracker);
  }

  async stop(): Promise<void> {
    this.looking.stop();
    this.scanning.stop();
    this.watcher?.cover(new Set());
    try {
      await Promise.all([this.reading, this.unpacking]);
      this.look([...this.reported, ...this.active]);
      await this.reader.stop(this.tracker);
    } finally {
      this.positions.save();
      for (const file of this.roster.files) file.close();
    }
  }

  get figures(): TailFigures {
    const files = Array.from(this.roster.files, ({ path, inode, saved, unread, rotated }) => ({
      path,
      rotated,
      inode: Number(inode),
      position: saved.offset,
      unread: Math.max(0, unread),
    }));
    return { ...this.roster.counts, files };
  }

  private scan(): void {
    try {
      this.tracker.scan();
      this.watchFolders();
      this.unpack();
    } catch (error) {
      this.context.log.warnRarely("the search for files failed", { error: messageOf(error) });
    }
  }

  private watchFolders(): void {
    const { matches } = this.tracker;
    const { changes } = this.roster;
    if (!this.watcher || (this.watched?.matches === matches && this.watched.changes === changes)) return;
    this.watched = { matches, changes };
    const files = [...this.roster.files];
    this.byLocation = new Map(files.map((file) => [file.location, file]));
    const stated = new Set([...matches.folders, ...files.map(({ path }) => dirname(path))]);
    const folders = new Set(files.map(({ location }) => dirname(location)));
    for (const folder of stated)
      if (!folders.has(folder) && existsSync(folder)) folders.add(realpathSync.native(folder));
    // A file may have come between the search and the watch.
    if (this.watcher.cover(folders)) this.scanning.ask();
  }

  changed(location: string, renamed: boolean): void {
    const file = this.byLocation.get(location);
    if (file) {
      this.reported.add(file);
      this.looking.ask();
    }
    if (renamed && !this.positions.isStateFile(location)) this.scanning.ask();
  }

  missed(): void {
    for (const file of this.active) this.reported.add(file);
    this.looking.ask();
    this.scanning.ask();
  }

  private lookAtReported(): void {
    this.look(this.reported);
    this.reported.clear();
  }

  private look(files: Iterable<TailedFile>): void {
    for (const file of files) if (this.roster.files.has(file)) this.tracker.look(file);
    this.tracker.followDisplaced();
  }

  private unpack(): void {
    this.unpacking ??= this.archives
      .readAll()
      .catch(ignore)
      .then(() => {
        this.unpacking = undefined;
      });
  }

  private tick(): void {
    const { settings } = this.source;
    const quiet = this.nextQuietFiles();
    const watched = this.watcher?.complete === true && this.watched !== undefined;
    this.look(settings.enable_watch_timer || !watched ? [...this.active, ...quiet] : this.active);
    this.tracker.lookAtVacancies();
    const now = performance.now();
    for (const file of this.active) this.roster.attempt(file.path, () => this.tend(file, now - file.activeAt));
    for (const file of quiet) {
      const idle = now - Math.max(file.activeAt, 0) > settings.close_inactive * 1000;
      if (idle && file.stake === 0) file.close();
    }
    this.unpack();
  }

  /** Every file has its turn within a second, unless there are very many and the system reports changes. */
  private nextQuietFiles(): TailedFile[] {
    const { files } = this.roster;
    const share = Math.ceil(files.size / TICKS_PER_SECOND);
    const count = this.watcher?.complete ? Math.min(share, QUIET_FILES_PER_TICK) : share;
    const next: TailedFile[] = [];
    while (next.length < count) {
      const { done, value } = this.rota.next();
      if (done) this.rota = files.values();
      else next.push(value);
    }
    return next;
  }

  /** Does what is due for a file that has been read to its end, and quiet since. */
  private tend(file: TailedFile, quietMs: number): void {
    const { reader, source } = this;
    if (file.finished || !this.roster.files.has(file)) this.active.delete(file);
    else if (reader.isWaiting(file) || file.unread > 0) return;
    else if (file.ending && quietMs >= source.settings.rotate_wait * 1000) {
      if (file.rotated) reader.finish(file);
      else reader.flush(file, true);
      file.ending = file.rotated;
    } else if (file.lines.holding) {
      if (quietMs >= (source.feed.join?.waitSeconds ?? 0) * 1000) reader.flush(file);
    } else if (!file.ending && quietMs > ACTIVE_MS) this.active.delete(file);
  }
}
