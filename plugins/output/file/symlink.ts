import { rename, rm, symlink } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import { type Chunk, type Context, expandPath, messageOf, type Template } from "../../../lib/index.ts";
import { makeFolder } from "./folders.ts";

/** Keeps a symbolic link pointing at the file that was last written in the newest time window. */
export class LatestLink {
  private readonly windows = new Map<string, number>();

  constructor(
    private readonly path: Template,
    private readonly isRelative: boolean,
    private readonly context: Context,
  ) {}

  async update(chunk: Chunk, target: string): Promise<void> {
    try {
      const path = resolve(expandPath(this.path, chunk));
      const window = chunk.key.time ?? 0;
      if (window < (this.windows.get(path) ?? 0) || path === target) return;
      if (this.windows.size >= 100_000) this.windows.clear();
      this.windows.set(path, window);
      const folder = dirname(path);
      const draft = resolve(folder, `.router-${chunk.id}.link`);
      await makeFolder(folder, this.context.folderMode);
      await symlink(this.isRelative ? relative(folder, target) : target, draft);
      await rename(draft, path).finally(() => rm(draft, { force: true }));
    } catch (error) {
      this.context.log.warnRarely("symlink_path could not be updated", { error: messageOf(error) });
    }
  }
}
