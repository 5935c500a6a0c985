// The one implementation behind all the Elasticsearch and OpenSearch outputs.
import {
  BadInput,
  type BufferedOutput,
  type Chunk,
  type Context,
  compressor,
  messageOf,
  SettingError,
  WriteFailure,
} from "../../../lib/index.ts";
import { findHomes } from "./affinity.ts";
import type { Bulk } from "./bulk.ts";
import { Clusters } from "./cluster.ts";
import { Items } from "./items.ts";
import { Layout, type LayoutOf, textAt } from "./layout.ts";
import { chunkNamer, type Namer, NameSource } from "./names.ts";
import { readOperation, type SearchSettings } from "./params.ts";
import { Setup } from "./setup.ts";
import { Timestamps } from "./timestamps.ts";

const GZIP_LEVELS = { no_compression: 0, best_speed: 1, default_compression: 6, best_compression: 9 };

function check(settings: SearchSettings, names: NameSource): void {
  if (names.varies("hosts") && settings.allowed_hosts.length === 0) {
    throw new SettingError(
      settings.hosts ? "hosts" : "host",
      "a placeholder in the host would let senders choose where events go",
      "list the hosts that it may lead to in allowed_hosts",
    );
  }
  if (settings.password && !settings.user) throw new SettingError("password", "password needs a user", "add user");
  if (settings.enable_ilm && settings.deflector_alias)
    throw new SettingError("deflector_alias", "enable_ilm names the alias itself", "remove deflector_alias");
  if (!names.varies("write_operation")) readOperation(settings.write_operation);
}

export class SearchOutput implements BufferedOutput {
  readonly identity: string | undefined;
  readonly writeLimit: number;
  private readonly names: NameSource;
  private readonly clusters: Clusters;
  private readonly setup: Setup;
  private readonly timestamps: Timestamps;
  private readonly compress: ((bytes: Uint8Array) => Promise<Buffer>) | undefined;

  /** With `eventNamer`, placeholders are worked out for each event, and not once for a chunk. */
  constructor(
    private readonly settings: SearchSettings,
    private readonly context: Context,
    private readonly eventNamer?: Namer,
  ) {
    const byTime = !eventNamer && context.chunkKeys.window !== undefined;
    this.names = new NameSource(settings, eventNamer ?? chunkNamer(context), byTime);
    check(settings, this.names);
    this.clusters = new Clusters(settings, this.names.varies("hosts"), context.log);
    this.setup = new Setup(settings, context.log);
    this.timestamps = new Timestamps(settings, context.log);
    this.writeLimit = settings.bulk_message_request_threshold;
    const level = GZIP_LEVELS[settings.compression_level];
    this.compress = level > 0 ? compressor("gzip", level) : undefined;
    this.identity = this.usualCluster?.name;
    // Mistakes in the names show now, where they do not depend on events.
    if (!this.names.varies()) this.layoutWith([]);
  }

  private get usualCluster() {
    return this.names.varies("hosts") ? undefined : this.clusters.at(this.names.stated.hosts);
  }

  private layoutWith(values: readonly string[]): Layout {
    const names = this.names.namesWith(values);
    return new Layout(names, this.clusters.at(names.hosts), this.settings);
  }

  async start(): Promise<void> {
    await this.setup.readFiles();
    if (this.names.varies()) return;
    // The start does not wait for the server. The first write does.
    this.setup.prepare(this.layoutWith([])).catch((error) => {
      if (!this.context.closing.aborted)
        this.context.log.warn("the server is not set up yet, so events will wait", { error: messageOf(error) });
    });
  }

  async write(chunk: Chunk): Promise<void> {
    await this.usualCluster?.learnVersion(chunk.signal);
    const layoutOf = this.layoutsFor(chunk);
    if (this.settings.target_index_affinity) await this.findHomes(chunk, layoutOf);
    const items = new Items(chunk, this.settings, this.timestamps);
    items.addAll(layoutOf);
    const { bulks } = items;
    for (const bulk of bulks) {
      try {
        await this.send(bulk, chunk);
      } catch (error) {
        const isHopeless = error instanceof BadInput;
        const isAboutEvents = error instanceof WriteFailure && error.kind !== "retry";
        if (!isHopeless && (bulks.length === 1 || isAboutEvents)) throw error;
        for (const number of bulk.numbers) chunk[isHopeless ? "refuse" : "retry"](number, messageOf(error));
      }
    }
  }

  private layoutsFor(chunk: Chunk): LayoutOf {
    const layouts = new Map<string, Layout>();
    const byNumber = this.eventNamer && this.names.varies() ? this.names.valuesForEach(chunk) : undefined;
    let layout: Layout | undefined;
    return (event, number) => {
      if (layout && !byNumber) return layout;
      const values = byNumber?.get(number) ?? this.names.valuesFor(chunk, event);
      if (values instanceof Error) throw values;
      const key = values.length === 1 ? (values[0] as string) : JSON.stringify(values);
      layout = layouts.get(key) ?? this.layoutWith(values);
      layouts.set(key, layout);
      return layout;
    };
  }

  private async findHomes(chunk: Chunk, layoutOf: LayoutOf): Promise<void> {
    const wanted = new Map<Layout, Set<string>>();
    chunk.forEach((event, number) => {
      const layout = layoutOf(event, number);
      const id = layout.updates && layout.datedPrefix !== undefined && textAt(event, layout.id);
      if (id) wanted.set(layout, (wanted.get(layout) ?? new Set<string>()).add(id));
    });
    for (const [layout, ids] of wanted) await findHomes(layout, [...ids], chunk.signal);
  }

  private async send(bulk: Bulk, chunk: Chunk): Promise<void> {
    const { cluster, body, path } = bulk;
    await cluster.learnVersion(chunk.signal);
    if (bulk.typed !== cluster.major < 7) throw new Error("the server's version is not the one that was assumed");
    for (const { layout, index } of bulk.targets) await this.setup.prepare(layout, index);
    const response = await cluster.request({
      method: "POST",
      path,
      headers: { "content-type": "application/x-ndjson", ...(this.compress && { "content-encoding": "gzip" }) },
      body: this.compress ? await this.compress(body.content) : body.content,
      signal: chunk.signal,
    });
    bulk.settle(response, chunk);
    // A generated id can be taken only by its own event.
    if (bulk.duplicates > 0 && this.settings.id_key) this.context.counters.drop("duplicate_id", bulk.duplicates);
    // After an early refusal a socket may still be reading from the body, so it is reused only now.
    body.release();
  }

  close(): Promise<void> {
    return this.clusters.close();
  }
}
