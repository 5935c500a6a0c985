// Finds and reads the files of a configuration.
import { readFile } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export interface ConfigFile {
  /** An absolute path or a URL. */
  readonly location: string;
  /** What messages call it. */
  readonly name: string;
  readonly text: string;
}

const isUrl = (location: string) => /^https?:\/\//.test(location);

async function download(url: string): Promise<ArrayBuffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.arrayBuffer();
}

export async function readConfigFile(target: string): Promise<ConfigFile> {
  const location = isUrl(target) ? target : resolve(target);
  const text = new TextDecoder().decode(isUrl(location) ? await download(location) : await readFile(location));
  if (text.includes("\0")) throw new Error("it holds NUL bytes, so it is binary or UTF-16: save it as UTF-8");
  const nearby = isUrl(location) ? ".." : relative("", location);
  return { location, name: nearby.startsWith("..") ? location : nearby, text };
}

/** A pattern gives its matches in name order, maybe none. A plain path gives itself, so that a missing file is noticed. */
export async function resolveInclude(target: string, includer: string): Promise<string[]> {
  if (isUrl(target)) return [target];
  const path = target.startsWith("file://") ? fileURLToPath(target) : target;
  const folder = isUrl(includer) ? "/" : dirname(includer);
  if (!/[*?[{]/.test(path)) return [resolve(folder, path)];
  const { glob } = await import("tinyglobby");
  return (await glob(path, { cwd: folder, absolute: true, expandDirectories: false })).sort();
}
