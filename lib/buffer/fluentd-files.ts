// Finds the chunks that Fluentd's `file` and `file_single` buffers leave, and reads what they are keyed by.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { unescape as unescapeUri } from "node:querystring";
import { Bytes } from "../event/bytes.ts";
import { check } from "../event/check.ts";
import { toText } from "../event/json-writer.ts";
import { unpack } from "../event/unpack.ts";
import type { Value } from "../event/value.ts";
import { type ChunkKey, type ChunkKeys, chunkKey } from "./chunk-key.ts";

export interface FluentdChunk {
  /** As Fluentd named it. */
  readonly path: string;
  /** Where it is: a router's worker renames a chunk while it takes it over. */
  readonly foundAt: string;
  readonly claimedBy: number | undefined;
  /** 32 hexadecimal digits, the first 13 of which are microseconds since 1970. */
  readonly id: string;
  /** The tag or the field's value, in a `file_single` chunk's name. */
  readonly singleKey: string | undefined;
}

export const claimedName = (path: string, worker: number): string => `${path}.router${worker}`;

const CHUNK_NAME = /^((.*)\.[bq]([0-9a-f]{32})(\..*?))(?:\.router(\d+))?$/;

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** `worker0`, `worker1` and so on, as far as they are there. */
export function workerFolders(folder: string): string[] {
  const names = isFolder(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^worker\d+$/.test(name)).map((name) => join(folder, name));
}

function chunksIn(folder: string, prefix: string, suffix: string, singlePrefix = "fsb"): FluentdChunk[] {
  return (isFolder(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const [, own = "", before = "", id = "", after, worker] = CHUNK_NAME.exec(name) ?? [];
    const plain = before === prefix && after === suffix;
    if (!plain && !(after === ".buf" && before.startsWith(`${singlePrefix}.`))) return [];
    const singleKey = plain ? undefined : unescapeUri(before.slice(singlePrefix.length + 1));
    const claimedBy = worker === undefined ? undefined : Number(worker);
    return [{ path: join(folder, own), foundAt: join(folder, name), claimedBy, id, singleKey }];
  });
}

/** The chunks of a buffer with this `path`, which is a folder, or a pattern with `.*` where the chunk's id goes. */
export function findChunks(path: string, suffix: string): FluentdChunk[] {
  const [, prefix, rest] = /^(.*?)\.\*(\..*)?$/.exec(basename(path)) ?? [];
  if (prefix !== undefined) return chunksIn(dirname(path), prefix, rest ?? suffix, rest ? "fsb" : prefix);
  if (existsSync(path) && !isFolder(path)) return chunksIn(dirname(path), basename(path), suffix, basename(path));
  return [path, ...workerFolders(path)].flatMap((folder) => chunksIn(folder, "buffer", suffix));
}

/** `C1 00`, a 32-bit length and a map; before Fluentd 1.7, the map alone. Empty if it is missing or damaged. */
function readMeta(path: string): ReadonlyMap<string, Value> {
  try {
    const bytes = new Bytes(readFileSync(`${path}.meta`));
    const start = bytes.view.getUint16(0) === 0xc100 ? 6 : 0;
    check(bytes.view, start, bytes.buffer.length);
    const meta = unpack(bytes, start);
    return meta instanceof Map ? meta : new Map();
  } catch {
    return new Map();
  }
}

/** A scheme that no buffer has, so that such a chunk's events are sorted anew. */
const UNSORTED = chunkKey("fluentd", null, null, []);

/** A chunk keeps its events' tag only if its buffer was keyed by tag. */
const NO_TAG = "untagged";

export function describe(chunk: FluentdChunk, keys: ChunkKeys): { key: ChunkKey; tag: string; seconds: number } {
  const meta = new Map(readMeta(chunk.path));
  const [field] = keys.fields;
  if (chunk.singleKey && field) meta.set("variables", new Map([[field.name, chunk.singleKey]]));
  else if (chunk.singleKey) meta.set("tag", chunk.singleKey);
  const [tag, time, variables] = ["tag", "timekey", "variables"].map((name) => meta.get(name));
  const values = keys.fields.map(({ name }) => (variables instanceof Map ? variables.get(name) : undefined));
  const fits =
    (!keys.byTag || typeof tag === "string") &&
    (!keys.window || typeof time === "number") &&
    !values.includes(undefined);
  const texts = values.map((value) => (value === null ? null : toText(value)));
  return {
    key: fits
      ? chunkKey(keys.scheme, keys.byTag ? toText(tag) : null, keys.window ? Number(time) : null, texts)
      : UNSORTED,
    tag: toText(tag) || NO_TAG,
    seconds: typeof time === "number" ? time : Math.floor(Number.parseInt(chunk.id.slice(0, 13), 16) / 1e6),
  };
}
