// Has the system report changes. One watch on a folder covers all the files in it, and needs no descriptor for them.
import { type FSWatcher, watch } from "node:fs";
import { join } from "node:path";
import { type Log, messageOf } from "../../../lib/index.ts";

// Hearing of a write costs more than parsing its line. So a folder that is reported on this often is left unwatched
// for a moment, after which its busy files are looked at anyway.
const FLOOD_REPORTS = 50;
const FLOOD_MS = 25;
/** Long enough for the timer to come to every file. */
const DISTRUST_MS = 1500;

export interface Changes {
  /** `renamed` says that a name came or went, rather than a file being written to. */
  changed(location: string, renamed: boolean): void;
  /** Changes may have gone unreported. */
  missed(): void;
}

export class Watcher {
  private refused = false;
  private distrustedUntil = 0;
  private folders: ReadonlySet<string> = new Set();
  private readonly watches = new Map<string, FSWatcher>();

  constructor(
    private readonly changes: Changes,
    private readonly log: Log,
  ) {}

  /** Whether every change is being reported. */
  get complete(): boolean {
    return !this.refused && performance.now() > this.distrustedUntil;
  }

  /** Watches these folders and no others. Returns whether any is new. */
  cover(folders: ReadonlySet<string>): boolean {
    for (const folder of this.watches.keys()) if (!folders.has(folder)) this.drop(folder);
    const { size } = this.watches;
    this.folders = folders;
    this.refused = false;
    for (const folder of folders) this.add(folder);
    return this.watches.size > size;
  }

  private add(folder: string): void {
    if (this.watches.has(folder) || !this.folders.has(folder)) return;
    let reports = 0;
    let countedFrom = performance.now();
    const report = (kind: string, name: string | null) => {
      // A folder that is removed or renamed is reported under its own name, and its watch is then of no use.
      if (kind === "rename" && folder.endsWith(`/${name}`)) this.drop(folder);
      this.changes.changed(join(folder, name ?? ""), kind === "rename");
      if (++reports % FLOOD_REPORTS !== 0) return;
      if (performance.now() < countedFrom + FLOOD_MS) this.pause(folder);
      countedFrom = performance.now();
    };
    try {
      const watcher = watch(folder, report).on("error", () => this.drop(folder));
      this.watches.set(folder, watcher);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return;
      this.refused = true;
      this.log.warnRarely("a folder cannot be watched, so it is looked at every second", { error: messageOf(error) });
    }
  }

  private pause(folder: string): void {
    this.drop(folder);
    this.distrustedUntil = performance.now() + DISTRUST_MS;
    setTimeout(() => {
      this.add(folder);
      this.changes.missed();
    }, FLOOD_MS).unref();
  }

  private drop(folder: string): void {
    this.watches.get(folder)?.close();
    this.watches.delete(folder);
  }
}
