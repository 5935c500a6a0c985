// Finds and reads the files of a configuration.
import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../event/bad-input.ts";
import type { Problems } from "./problems.ts";
import type { Position } from "./tree.ts";

export interface ConfigFile {
  /** An absolute path or a URL. */
  readonly location: string;
  /** What messages call it. */
  readonly name: string;
  readonly text: string;
  /** Set if it is not all UTF-8. In a comment that does no harm. */
  readonly misspelt?: boolean;
  readonly includedBy?: ConfigFile;
}

const isUrl = (location: string) => /^https?:\/\//.test(location);

async function download(url: string): Promise<ArrayBuffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.arrayBuffer();
}

export async function readConfigFile(target: string): Promise<ConfigFile> {
  const location = isUrl(target) ? target : resolve(target);
  const bytes = isUrl(location) ? await download(location) : await readFile(location);
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0")) throw new Error("it holds NUL bytes, so it is binary or UTF-16: save it as UTF-8");
  const nearby = isUrl(location) ? ".." : relative("", location);
  return { location, name: nearby.startsWith("..") ? location : nearby, text, misspelt: !isUtf8(bytes) };
}

/** A pattern gives its matches in name order, maybe none. A plain path gives itself, so that a missing file is noticed. */
async function resolveInclude(target: string, includer: string): Promise<string[]> {
  if (isUrl(target)) return [target];
  const path = target.startsWith("file://") ? fileURLToPath(target) : target;
  const folder = isUrl(includer) ? "/" : dirname(includer);
  if (!/[*?[{]/.test(path)) return [resolve(folder, path)];
  const { glob } = await import("tinyglobby");
  return (await glob(path, { cwd: folder, absolute: true, expandDirectories: false })).sort();
}

/** The configuration files in a folder and those below it, if it exists. */
export function filesUnder(folder: string): Promise<string[]> {
  return resolveInclude("**/*.{conf,yaml,yml}", `${folder}/any`);
}

const isWithin = (location: string, file: ConfigFile | undefined): boolean =>
  file !== undefined && (file.location === location || isWithin(location, file.includedBy));

/** One reading of a configuration. */
export class Reading {
  /** Every file so far. */
  readonly locations: Set<string>;

  constructor(
    first: ConfigFile,
    readonly problems: Problems,
  ) {
    this.locations = new Set([first.location]);
  }

  /** The files that `target` names. One that cannot be included is reported at `position`, and left out. */
  async include(target: string, includedBy: ConfigFile, position: Position): Promise<ConfigFile[]> {
    const files: ConfigFile[] = [];
    for (const location of await resolveInclude(target, includedBy.location)) {
      if (isWithin(location, includedBy)) {
        this.problems.error(position, `${location} includes itself`, "narrow the pattern, or remove this line");
        continue;
      }
      this.locations.add(location);
      try {
        files.push({ ...(await readConfigFile(location)), includedBy });
      } catch (error) {
        // The daemonset's way to switch a part off. Its image has that empty file, but a mounted folder hides it.
        if (target === "disable.conf" && (error as NodeJS.ErrnoException).code === "ENOENT") continue;
        const hint = "a path is relative to the including file";
        this.problems.error(position, `cannot include ${target}: ${messageOf(error)}`, hint);
      }
    }
    return files;
  }
}
