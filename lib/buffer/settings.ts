// The `<buffer>` section.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import { Zone } from "../lang/time/zone.ts";
import type { RetryPolicy } from "./backoff.ts";
import { ChunkKeys } from "./chunk-key.ts";

const positive = (value: number) => {
  if (!(value > 0)) throw new Error("it must be more than 0");
  return value;
};

export const bufferParams = {
  chunk_keys: param.list("What the events of a chunk share: `tag`, `time` and record keys.").argument().default(""),
  "@type": param
    .choice("Where chunks are kept; `file_single` is `file`. Left out, they are files, with the limits of `memory`.", [
      "file",
      "file_single",
      "memory",
    ])
    .map((type) => (type === "file_single" ? "file" : type))
    .optional()
    .alias("type"),
  path: param.name("The folder for chunk files. By default, one under `root_dir`.").optional(),
  path_suffix: param
    .string("How the chunk files that Fluentd left end. The router's own end in `.chunk`.")
    .default(".log"),
  fsync: param.boolean("Waits for the device before events are acknowledged.").default(true),
  compress: param
    .choice("Compresses stored events. `zstd` is stored as gzip.", ["text", "gzip", "zstd"])
    .default("text"),
  file_permission: param.mode("The mode of chunk files; 0600 by default.").optional(),
  dir_permission: param.mode("The mode of the folder; 0700 by default.").optional(),

  timekey: param.duration("The length of a time window. Needed with the `time` chunk key.").map(positive).optional(),
  timekey_wait: param.duration("How long after its window ends a lazy chunk is flushed.").default(600),
  timekey_use_utc: param.boolean("Windows and time placeholders follow UTC.").default(false),
  timekey_zone: param.zone("The zone that they follow otherwise; by default the local one.").optional(),

  chunk_limit_size: param.size("The size of a chunk: 8m, or 256m with `@type file`.").map(positive).optional(),
  chunk_limit_records: param.integer("The most events in a chunk.", 1).optional(),
  chunk_full_threshold: param.float("A chunk is flushed at this share of its size.").map(positive).default(0.95),
  total_limit_size: param.size("The size of the buffer: 512m, or 64g with `@type file`.").map(positive).optional(),
  queue_limit_length: param.integer("The size of the buffer in chunks, in place of `total_limit_size`.", 1).optional(),
  max_open_chunks: param
    .integer("With more chunk keys in use than this, the oldest chunk is flushed early.", 1)
    .default(20_000),
  overflow_action: param
    .choice(
      "When the buffer is full: `block` makes senders wait; `throw_exception` hands events to `@ERROR` if there is one, and else blocks; `drop_oldest_chunk` discards.",
      ["block", "throw_exception", "drop_oldest_chunk"],
    )
    .default("block"),

  flush_mode: param
    .choice("`default` is `lazy` with the `time` chunk key, else `interval`.", [
      "default",
      "lazy",
      "interval",
      "immediate",
    ])
    .default("default"),
  flush_interval: param.duration("How long a chunk gathers events in `interval` mode: 60s.").optional(),
  flush_at_shutdown: param
    .boolean("Flushes at stop, for as long as the destination answers. The rest stays on disk.")
    .default(true),
  flush_thread_count: param
    .integer("How many writes may be under way at once. With 1, each chunk key keeps its order.", 1)
    .default(1),
  flush_thread_interval: param
    .duration("How long a lazy chunk whose window has already ended gathers events.")
    .default(1),

  retry_type: param.choice("How waits grow.", ["exponential_backoff", "periodic"]).default("exponential_backoff"),
  retry_wait: param.duration("The first wait, or every wait if periodic.").default(1),
  retry_exponential_backoff_base: param.float("What each wait is multiplied by.").map(positive).default(2),
  retry_max_interval: param.duration("The longest wait: 30s, or `retry_wait` if that is more.").optional(),
  retry_randomize: param.boolean("Varies each wait by up to an eighth.").default(true),
  retry_timeout: param
    .duration("Gives up after failing for this long. By default never, or 72h with a `<secondary>`.")
    .optional(),
  retry_max_times: param.integer("Gives up after this many retries.", 0).optional(),
  retry_forever: param.boolean("Overrides both limits.").default(false),
  retry_secondary_threshold: param
    .float("A `<secondary>` takes over at this share of `retry_timeout`.")
    .map(positive)
    .default(0.8),

  flush_thread_burst_interval: param.ignored("Queued chunks are flushed without a pause."),
  queued_chunks_limit_size: param.ignored("A chunk goes on gathering events until its turn comes."),
  delayed_commit_timeout: param.ignored("Each output has its own time-outs."),
  disable_chunk_backup: param.ignored("Refused events become dead letters."),
  decompression_size_limit: param.ignored("Only the router's own frames are decompressed."),
  calc_num_records: param.ignored("Every chunk knows its number of events."),
  chunk_format: param.ignored("Chunks hold events, whatever the output."),
};

export type BufferSettings = Settings<typeof bufferParams>;

/** A `<buffer>` section with its defaults worked out. */
export class BufferPlan {
  readonly keys: ChunkKeys;
  readonly chunkSize: number;
  readonly totalSize: number;
  readonly mode: "lazy" | "interval" | "immediate";

  constructor(readonly settings: BufferSettings) {
    const { chunk_keys, timekey, flush_mode, queue_limit_length } = settings;
    const byTime = chunk_keys.includes("time");
    if (byTime && !timekey)
      throw new SettingError("buffer", "the chunk key time needs a timekey", "add one, such as: timekey 1h");
    const zone = settings.timekey_use_utc ? Zone.utc : (settings.timekey_zone ?? Zone.local);
    this.keys = new ChunkKeys(chunk_keys, byTime && timekey ? { seconds: timekey, zone } : undefined);
    const roomy = settings["@type"] === "file";
    this.chunkSize = settings.chunk_limit_size ?? (roomy ? 256 : 8) * 2 ** 20;
    this.totalSize = queue_limit_length
      ? queue_limit_length * this.chunkSize
      : (settings.total_limit_size ?? (roomy ? 2 ** 36 : 2 ** 29));
    this.mode = flush_mode !== "default" ? flush_mode : byTime ? "lazy" : "interval";
    if (flush_mode !== "default" && flush_mode !== "interval" && settings.flush_interval !== undefined) {
      throw new SettingError(
        "flush_interval",
        `flush_interval has no meaning with flush_mode ${flush_mode}`,
        "remove one of the two",
      );
    }
  }

  /** In how many seconds a chunk that starts now, in the time window that starts at `time`, is to be flushed. */
  secondsUntilDue(time: number | null): number {
    const { flush_interval = 60, timekey = 0, timekey_wait, flush_thread_interval } = this.settings;
    if (this.mode !== "lazy") return this.mode === "interval" ? flush_interval : 0;
    if (time === null) return Number.POSITIVE_INFINITY;
    return Math.max(time + timekey + timekey_wait - Date.now() / 1000, flush_thread_interval);
  }

  retryPolicy(hasSecondary: boolean): RetryPolicy {
    const { retry_forever, retry_timeout, retry_max_times, retry_wait, retry_secondary_threshold } = this.settings;
    const never = Number.POSITIVE_INFINITY;
    const timeout = hasSecondary ? (retry_timeout ?? 72 * 3600) * retry_secondary_threshold : retry_timeout;
    return {
      periodic: this.settings.retry_type === "periodic",
      wait: retry_wait,
      longestWait: this.settings.retry_max_interval ?? Math.max(30, retry_wait),
      base: this.settings.retry_exponential_backoff_base,
      randomize: this.settings.retry_randomize,
      timeout: retry_forever ? never : (timeout ?? never),
      mostRetries: retry_forever ? never : (retry_max_times ?? never),
    };
  }
}
