// Puts the files that have been at one path in their order, with any that came and went between two looks.
import type { Archives } from "./archives.ts";
import type { Source, TailedFile } from "./file.ts";
import { Folders } from "./folders.ts";
import { isArchive } from "./paths.ts";
import type { Roster } from "./roster.ts";
import { type LastSeen, mayBeCopy, openAtStart, type Rotation } from "./rotation.ts";

/** What is known of the file that was last seen at a path. */
export interface Departure extends LastSeen {
  /** The newest file that has left the path. */
  last: TailedFile | undefined;
}

/** The paths whose file has gone, and where the next is expected. */
export class Vacancies {
  private readonly byPath = new Map<string, Departure & { readonly expiresAt: number; searched: boolean }>();
  private readonly fresh = new Set<string>();

  /** `takeUp` follows a file that has already left its path. */
  constructor(
    private readonly source: Source,
    private readonly roster: Roster,
    private readonly rotation: Rotation,
    private readonly archives: Archives,
    private readonly takeUp: (file: TailedFile) => void,
  ) {}

  get paths(): Iterable<string> {
    return this.byPath.keys();
  }

  get hasFresh(): boolean {
    return this.fresh.size > 0;
  }

  /** The paths noted since the last call. */
  takeFresh(): string[] {
    const paths = [...this.fresh];
    this.fresh.clear();
    return paths;
  }

  lastAt(path: string): TailedFile | undefined {
    return this.byPath.get(path)?.last;
  }

  note(path: string, departure: Departure): void {
    const expiresAt = performance.now() + this.source.settings.refresh_interval * 1000;
    this.byPath.set(path, { ...departure, expiresAt, searched: false });
    this.fresh.add(path);
  }

  forgetOld(): void {
    for (const [path, { expiresAt }] of this.byPath) if (performance.now() > expiresAt) this.byPath.delete(path);
  }

  /** Call it once the new files at these paths are open, so that every earlier one is in the folder's listing. */
  fill(paths: readonly string[], excluded: ReadonlySet<string>): void {
    const folders = new Folders();
    for (const path of paths) {
      const vacancy = this.byPath.get(path);
      if (!vacancy || (vacancy.searched && !this.roster.byPath.has(path))) continue;
      vacancy.searched = true;
      this.roster.attempt(path, () => this.fillOne(path, vacancy, folders, excluded));
    }
  }

  private fillOne(path: string, vacancy: Departure, folders: Folders, excluded: ReadonlySet<string>): void {
    const successor = this.roster.byPath.get(path);
    for (const sibling of this.rotation.missed(vacancy, folders)) {
      if (excluded.has(sibling.location)) continue;
      if (isArchive(sibling.location)) {
        this.archives.add(path, sibling, false);
        continue;
      }
      const file = openAtStart(this.source, path, sibling);
      if (!file || (successor && mayBeCopy(file, successor))) {
        file?.close();
        continue;
      }
      file.predecessor = vacancy.last;
      vacancy.last = file;
      this.takeUp(file);
    }
    if (!successor) return;
    if (successor !== vacancy.last && !successor.ending) successor.predecessor = vacancy.last ?? successor.predecessor;
    this.byPath.delete(path);
  }
}
