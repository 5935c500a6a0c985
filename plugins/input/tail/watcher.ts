// Has the system report changes. One watch on a folder covers all the files in it, and needs no descriptor for them.
import { type FSWatcher, watch } from "node:fs";
import { join } from "node:path";
import { type Log, messageOf } from "../../../lib/index.ts";

export class Watcher {
  /** False once the system has refused a watch. */
  complete = true;
  private readonly watches = new Map<string, FSWatcher>();

  /** `changed` is told whether a name came or went, rather than a file being written to. */
  constructor(
    private readonly changed: (location: string, renamed: boolean) => void,
    private readonly log: Log,
  ) {}

  /** Watches these folders and no others. Returns whether any is new. */
  cover(folders: ReadonlySet<string>): boolean {
    for (const folder of this.watches.keys()) if (!folders.has(folder)) this.drop(folder);
    const { size } = this.watches;
    this.complete = true;
    for (const folder of folders) if (!this.watches.has(folder)) this.add(folder);
    return this.watches.size > size;
  }

  private add(folder: string): void {
    try {
      const watcher = watch(folder, (kind, name) => {
        // A folder that is removed or renamed is reported under its own name, and its watch is then of no use.
        if (kind === "rename" && folder.endsWith(`/${name}`)) this.drop(folder);
        this.changed(join(folder, name ?? ""), kind === "rename");
      });
      this.watches.set(
        folder,
        watcher.on("error", () => this.drop(folder)),
      );
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return;
      this.complete = false;
      this.log.warnRarely("a folder cannot be watched, so it is looked at every second", { error: messageOf(error) });
    }
  }

  private drop(folder: string): void {
    this.watches.get(folder)?.close();
    this.watches.delete(folder);
  }
}
