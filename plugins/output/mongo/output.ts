import { LRUCache } from "lru-cache";
import { type Collection, type Db, MongoServerError } from "mongodb";
import {
  type BufferedOutput,
  type Chunk,
  type Context,
  SettingError,
  Template,
  WriteFailure,
  Writer,
} from "../../../lib/index.ts";
import { Connection } from "./connection.ts";
import { Documents, idsFor } from "./documents.ts";
import { failureOf, type Item, insert } from "./insert.ts";
import type { MongoSettings } from "./params.ts";

const NAMESPACE_EXISTS = 48;
const SERVERS_OWN = /^(?:admin|local|config)$/i;

export class MongoOutput implements BufferedOutput {
  readonly identity: string;
  readonly writeLimit = 2 << 20;
  private readonly connection: Connection;
  private readonly documents: Documents;
  private readonly collection: Template;
  /** A collection that is dropped gets its options back within a minute. */
  private readonly prepared = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 });

  constructor(
    private readonly settings: MongoSettings,
    context: Context,
  ) {
    if (settings.connection_string === undefined && !settings.database)
      throw new SettingError("database", "it needs a database", "set database or connection_string");
    if (settings.capped && !settings.capped_size)
      throw new SettingError("capped", "capped needs capped_size", "add one, such as: capped_size 1g");
    this.connection = new Connection(settings, context.log);
    this.documents = new Documents(settings, context);
    if (settings.expire_after > 0 && !this.documents.timeKey)
      throw new SettingError("expire_after", "expire_after needs the event's time in each document", "set time_key");
    this.collection = settings.tag_mapped ? new Template("${tag}", context.chunkKeys) : settings.collection;
    this.identity = `${this.connection.name}/${this.connection.database ?? settings.database?.text}/${this.collection.text}`;
  }

  /** These often come from environment variables, which a dry run lacks. */
  start(): void {
    const { connection_string, database } = this.settings;
    if (!connection_string && !database?.text) throw new Error("connection_string and database are both empty");
    if (!this.collection.text) throw new Error("collection is empty");
  }

  async write(chunk: Chunk): Promise<void> {
    const [database, name] = [this.databaseFor(chunk), this.collectionFor(chunk)];
    const client = await this.connection.connect();
    const writeId = idsFor(chunk);
    const out = new Writer(chunk.size * 1.5);
    const items: Item[] = [];
    chunk.forEach((event, number) => {
      const start = out.length;
      const hasOwnId = this.documents.write(event, number, writeId, out);
      items.push({ number, start, end: out.length, hasOwnId });
    }, out);
    try {
      await insert(await this.prepare(client.db(database), name), out.content, items, chunk);
    } catch (error) {
      throw failureOf(error);
    }
    out.release();
  }

  private databaseFor(chunk: Chunk): string {
    const { database } = this.settings;
    // With no name anywhere, Fluentd's driver writes to `admin`.
    if (this.connection.database || !database?.text) return this.connection.database ?? "admin";
    const name = database.expand(chunk, (text) => text.replace(/[/\\. "$\0]/g, "_"));
    if (database.names.size > 0 && (!name || SERVERS_OWN.test(name)))
      throw new WriteFailure("hopeless", `a tag or a field leads to the database ${JSON.stringify(name)}`);
    return name;
  }

  private collectionFor(chunk: Chunk): string {
    const { remove_tag_prefix: prefix } = this.settings;
    const whole = this.collection.expand(chunk, (text) => text.replace(/[$\0]/g, "_"));
    const parts = (whole.startsWith(prefix) ? whole.slice(prefix.length) : whole).split(".").filter(Boolean);
    if (parts[0] === "system" && parts.length > 1)
      throw new WriteFailure("hopeless", `the collection ${JSON.stringify(parts.join("."))} is the server's own`);
    return parts.join(".") || "untagged";
  }

  /** A collection that is already there is left as it is. */
  private async prepare(database: Db, name: string): Promise<Collection> {
    const { capped, capped_size: size, capped_max: max, expire_after } = this.settings;
    const collection = database.collection(name);
    if ((!capped && expire_after === 0) || this.prepared.has(collection.namespace)) return collection;
    const found = await database.listCollections({ name }, { nameOnly: true, authorizedCollections: true }).toArray();
    if (found.length === 0 && capped) {
      await database.createCollection(name, { capped, size, ...(max && { max }) }).catch((error) => {
        if (!(error instanceof MongoServerError && error.code === NAMESPACE_EXISTS)) throw error;
      });
    }
    const { timeKey } = this.documents;
    if (found.length === 0 && expire_after > 0 && timeKey)
      await collection.createIndex(timeKey.name, { expireAfterSeconds: Math.ceil(expire_after) });
    this.prepared.set(collection.namespace, true);
    return collection;
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}
