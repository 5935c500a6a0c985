import { type BigIntStats, lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { familyOf } from "./paths.ts";

export interface Sibling {
  readonly location: string;
  readonly stats: BigIntStats;
}

const MOST_TRIES = 3;

/** One look at a folder. Files are examined only as they are asked for. */
class Listing {
  /** A file was renamed during the look, which may therefore have missed it. */
  shifted = false;
  private readonly families = new Map<string, string[]>();
  private inodes: Map<bigint, Sibling> | undefined;

  constructor(private readonly folder: string) {
    for (const name of namesIn(folder)) {
      const family = familyOf(name);
      const members = this.families.get(family) ?? [];
      this.families.set(family, members);
      members.push(name);
    }
  }

  private examine(names: readonly string[]): Sibling[] {
    return names.flatMap((name) => {
      const location = join(this.folder, name);
      const stats = lstatSync(location, { bigint: true, throwIfNoEntry: false });
      this.shifted ||= !stats;
      return stats?.isFile() ? { location, stats } : [];
    });
  }

  family(name: string): Sibling[] {
    return this.examine(this.families.get(familyOf(name)) ?? []);
  }

  withInode(name: string, inode: bigint): Sibling | undefined {
    const related = this.family(name).find(({ stats }) => stats.ino === inode);
    if (related) return related;
    this.inodes ??= new Map(this.examine([...this.families.values()].flat()).map((one) => [one.stats.ino, one]));
    return this.inodes.get(inode);
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}

/** Searches for rotated files. It lists each folder once, however many files in it were rotated together. */
export class Folders {
  private readonly listings = new Map<string, Listing>();
  private readonly relisted = new Set<string>();

  /** The files beside `location` whose names are rotated forms of one name, oldest first. */
  family(location: string): Sibling[] {
    const order = ({ stats: a }: Sibling, { stats: b }: Sibling) =>
      Number(a.mtimeNs - b.mtimeNs || a.birthtimeNs - b.birthtimeNs);
    return this.search(location, (listing) => listing.family(basename(location))).sort(order);
  }

  withInode(location: string, inode: bigint): Sibling | undefined {
    const find = () => this.search(location, (listing) => listing.withInode(basename(location), inode));
    const found = find();
    const folder = dirname(location);
    if (found || this.relisted.has(folder)) return found;
    // While a run of files is renamed, one can move to a name that the look has already passed.
    this.relisted.add(folder);
    this.listings.delete(folder);
    return find();
  }

  private search<Result>(location: string, find: (listing: Listing) => Result): Result {
    const folder = dirname(location);
    for (let tries = 1; ; tries++) {
      const listing = this.listings.get(folder) ?? new Listing(folder);
      this.listings.set(folder, listing);
      const result = find(listing);
      if (!listing.shifted || tries === MOST_TRIES) return result;
      this.listings.delete(folder);
    }
  }
}
