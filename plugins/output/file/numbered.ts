// A file for each chunk. It is written under a hidden name, and gets its own by a hard link once it is whole and synced.
// The hidden name stays until the buffer has let go of the chunk, so a second link there means "already written".
import { existsSync } from "node:fs";
import { link, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ignore, syncToDevice } from "../../../lib/index.ts";
import { failedWith } from "./folders.ts";
import { NUMBER } from "./names.ts";
import type { Content, Written } from "./store.ts";

const DRAFT_NAME = /^\.router-[0-9a-f]{32}\.draft$/;
const ABANDONED_AFTER_MS = 3_600_000;
const MOST_REMEMBERED = 4096;

/** A crash leaves a draft behind for good if its chunk was in memory. */
async function removeAbandonedDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if (DRAFT_NAME.test(name) && (await stat(path)).mtimeMs < Date.now() - ABANDONED_AFTER_MS) await rm(path);
  }
}

/** Returns false if the name is taken. */
async function publish(draft: string, path: string): Promise<boolean> {
  if (existsSync(path)) return false;
  try {
    await link(draft, path);
  } catch (error) {
    if (failedWith(error, "EEXIST")) return false;
    // SMB shares and mounted object stores have no hard links.
    if (!failedWith(error, "EPERM", "ENOTSUP", "ENOSYS")) throw error;
    await rename(draft, path);
  }
  return true;
}

export class NumberedFiles {
  /** By pattern, so that a window's ten thousandth file does not try every name before it. */
  private readonly nextNumbers = new Map<string, number>();
  private readonly swept = new Set<string>();

  constructor(private readonly mode: number | undefined) {}

  async write(pattern: string, content: Content): Promise<Written> {
    const folder = dirname(pattern);
    const draft = join(folder, `.router-${content.id}.draft`);
    const finish = async (confirmed: boolean) => {
      if (confirmed) await rm(draft, { force: true });
      if (confirmed) await this.sweep(folder);
    };
    if (((await stat(draft).catch(ignore))?.nlink ?? 0) > 1) {
      await content.skip();
      await syncToDevice(folder, "folder");
      return { path: undefined, finish };
    }
    let path: string | undefined;
    try {
      if (await this.fill(draft, content)) path = await this.name(draft, pattern);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    await syncToDevice(folder, "folder");
    return { path, finish };
  }

  /** Returns whether there was anything to write. */
  private async fill(draft: string, content: Content): Promise<boolean> {
    await rm(draft, { force: true });
    const file = await open(draft, "wx", this.mode ?? 0o644);
    try {
      if (this.mode !== undefined) await file.chmod(this.mode);
      for await (const block of content.whole()) await file.writeFile(block);
      await file.datasync();
      return (await file.stat()).size > 0;
    } finally {
      await file.close();
    }
  }

  private async name(draft: string, pattern: string): Promise<string> {
    const { nextNumbers } = this;
    for (let number = nextNumbers.get(pattern) ?? 0; ; number++) {
      const path = pattern.replaceAll(NUMBER, String(number));
      if (!(await publish(draft, path))) continue;
      if (nextNumbers.size >= MOST_REMEMBERED) nextNumbers.clear();
      nextNumbers.set(pattern, number + 1);
      return path;
    }
  }

  private async sweep(folder: string): Promise<void> {
    if (this.swept.has(folder)) return;
    if (this.swept.size >= MOST_REMEMBERED) this.swept.clear();
    this.swept.add(folder);
    // Another worker may be sweeping too.
    await removeAbandonedDrafts(folder).catch(ignore);
  }
}
