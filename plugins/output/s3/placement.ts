// Finds each chunk a key of its own. An object's metadata names its chunk, and a key is taken only by a conditional
// write. Keys are tried in a fixed order and none is skipped, so a retry meets its own earlier upload before a free key.
import { LRUCache } from "lru-cache";
import { type Chunk, ignore } from "../../../lib/index.ts";
import { type Bucket, type Outcome, statusOf, type Upload } from "./bucket.ts";
import type { ObjectKeys } from "./keys.ts";
import type { S3Settings } from "./params.ts";

/** What is known of the keys that differ only in their index. It saves asking about them all again for each chunk. */
interface Series {
  /** Every key before this one is taken. */
  next: number;
  /** The chunks that were found in them. */
  readonly found: Set<string>;
  /** Its writes take turns, as they would all aim for the same key. */
  turn: Promise<unknown>;
}

type Content = Pick<Upload, "content" | "contentType" | "likelySize">;

export class Placement {
  /** By their first two keys. */
  private readonly series = new LRUCache<string, Series>({ max: 4096 });

  constructor(
    private readonly bucket: Bucket,
    private readonly keys: ObjectKeys,
    private readonly settings: S3Settings,
  ) {}

  /** Gives the key that it wrote to. Undefined means that an earlier try had worked, or that there was nothing to write. */
  async store(chunk: Chunk, content: Content): Promise<string | undefined> {
    const [first, second] = [this.keys.keyOf(chunk, 0), this.keys.keyOf(chunk, 1)];
    if (this.keys.unique) return (await this.put(chunk, content, 0)) === "written" ? first : undefined;
    if (first === second) return this.storeAtOnlyKey(first, chunk, content);
    const series = this.series.get(first + second) ?? { next: 0, found: new Set(), turn: Promise.resolve() };
    this.series.set(first + second, series);
    const stored = series.turn.then(() => this.storeIn(series, chunk, content));
    series.turn = stored.catch(ignore);
    return stored;
  }

  private async storeIn(series: Series, chunk: Chunk, content: Content): Promise<string | undefined> {
    for (let asks = this.settings.check_object; !series.found.has(chunk.id); asks = true) {
      const key = this.keys.keyOf(chunk, series.next);
      let owner = asks ? await this.ownerOf(key, chunk) : undefined;
      if (owner === undefined) {
        const outcome = await this.put(chunk, content, series.next);
        if (outcome === "empty") return undefined;
        if (outcome === "written") {
          series.next++;
          return key;
        }
        owner = await this.ownerOf(key, chunk);
      }
      series.found.add(owner ?? "");
      series.next++;
    }
    return undefined;
  }

  private async storeAtOnlyKey(key: string, chunk: Chunk, content: Content): Promise<string | undefined> {
    const { overwrite, check_object } = this.settings;
    const seemsFree = overwrite || !check_object || (await this.ownerOf(key, chunk)) === undefined;
    const outcome = seemsFree ? await this.put(chunk, content, 0, overwrite) : "taken";
    if (outcome === "written") return key;
    if (outcome === "empty" || (await this.ownerOf(key, chunk)) === chunk.id) return undefined;
    throw new Error(`${key} holds other events; put %{index} in s3_object_key_format, or set overwrite true`);
  }

  /** With `check_object false`, reading may well be forbidden. The conditional write then finds out. */
  private ownerOf(key: string, chunk: Chunk): Promise<string | undefined> {
    return this.bucket.ownerOf(key, chunk.signal).catch((error) => {
      if (this.settings.check_object || statusOf(error) !== 403) throw error;
      return undefined;
    });
  }

  private put(chunk: Chunk, content: Content, index: number, replaces = false): Promise<Outcome> {
    const key = this.keys.keyOf(chunk, index);
    const metadata = this.keys.metadataOf(chunk, index);
    return this.bucket.put({ ...content, key, metadata, replaces, owner: chunk.id, signal: chunk.signal });
  }
}
