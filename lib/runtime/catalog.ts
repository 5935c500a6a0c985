// Finds a plugin by its file name, and imports it only when a configuration names it.
import { existsSync, readdirSync } from "node:fs";
import { extname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Definition, Kind } from "../plugin/definitions.ts";

/** `.js` when built, `.ts` under the test runner. */
const EXTENSION = extname(import.meta.url);
const BUILT_IN = fileURLToPath(new URL("../../plugins", import.meta.url));

export class Catalog {
  private readonly folders: readonly string[];

  /** Each folder is laid out as `KIND/TYPE.js` or `KIND/TYPE/index.js`. Users' folders come before the built-in one. */
  constructor(userFolders: readonly string[] = []) {
    this.folders = [...userFolders, BUILT_IN];
  }

  private fileOf(kind: Kind, type: string): string | undefined {
    if (!/^\w[\w-]*$/.test(type)) return undefined;
    const names = [EXTENSION, ".js", ".mjs"].flatMap((extension) => [type + extension, `${type}/index${extension}`]);
    return this.folders
      .flatMap((folder) => names.map((name) => join(folder, kind, name)))
      .find((path) => existsSync(path));
  }

  async find<OfKind extends Kind>(kind: OfKind, type: string): Promise<Definition<OfKind> | undefined> {
    const path = this.fileOf(kind, type);
    if (!path) return undefined;
    const { default: definition }: { default?: Definition<OfKind> } = await import(pathToFileURL(path).href);
    if (definition?.kind !== kind)
      throw new Error(
        `${path} does not export ${kind === "input" || kind === "output" ? "an" : "a"} ${kind} as its default`,
      );
    return definition;
  }

  types(kind: Kind): string[] {
    const names = this.folders.flatMap((folder) =>
      existsSync(join(folder, kind)) ? readdirSync(join(folder, kind)) : [],
    );
    return [...new Set(names.map((name) => name.replace(/\..*/, "")))].filter((type) => this.fileOf(kind, type)).sort();
  }
}
