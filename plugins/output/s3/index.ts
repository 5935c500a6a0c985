import {
  chunkContent,
  defineOutput,
  type Log,
  SettingError,
  streamCompressor,
  WriteFailure,
} from "../../../lib/index.ts";
import { Bucket, explain } from "./bucket.ts";
import { ObjectKeys } from "./keys.ts";
import { params } from "./params.ts";
import { Placement } from "./placement.ts";

interface Storage {
  readonly extension: string;
  readonly contentType: string;
  readonly codec?: "gzip" | "zstd";
}

const TEXT: Storage = { extension: "txt", contentType: "text/plain" };
const GZIP: Storage = { extension: "gz", contentType: "application/x-gzip", codec: "gzip" };
const STORAGES = new Map<string, Storage>([
  ["text", TEXT],
  ["json", { extension: "json", contentType: "application/json" }],
  ["gzip", GZIP],
  ["gzip_command", GZIP],
  ["zstd", { extension: "zst", contentType: "application/x-zst", codec: "zstd" }],
]);

function storageOf(name: string, log: Log): Storage {
  const known = STORAGES.get(name.toLowerCase());
  if (known) return known;
  if (["lzo", "lzma2", "parquet"].includes(name))
    throw new SettingError("store_as", `objects cannot be stored as ${name}`, "use gzip, json, text or zstd");
  log.warn("store_as is not known, so objects are stored as text, as in Fluentd", { store_as: name });
  return TEXT;
}

export default defineOutput({
  type: "s3",
  summary: "Writes each chunk as one object to Amazon S3, or to a service that is compatible with it.",
  params,
  buffer: { chunk_keys: "time", timekey: "1d" },
  open(settings, { chunkKeys, closing, log }) {
    const { s3_bucket, s3_endpoint = "", format, warn_for_delay = Number.POSITIVE_INFINITY } = settings;
    const { extension, contentType, codec } = storageOf(settings.store_as, log);
    const compress = codec && streamCompressor(codec);
    const keys = new ObjectKeys(settings, extension, chunkKeys);
    let bucket: Bucket;
    let placement: Placement;
    // Nothing waits for this, and a write that succeeds has it tried again if the service was down at start.
    let prepared = false;
    const prepare = () => {
      if (prepared) return;
      prepared = true;
      bucket.prepare(closing).catch((error) => {
        prepared = false;
        if (!closing.aborted)
          log.warnRarely("the bucket could not be checked", { bucket: s3_bucket, error: explain(error) });
      });
    };
    return {
      identity: `${s3_endpoint} ${s3_bucket}/${settings.path}`.trim(),
      start() {
        if (!s3_bucket) throw new Error("s3_bucket is empty");
        bucket = new Bucket(settings, log);
        placement = new Placement(bucket, keys, settings);
        prepare();
      },
      async write(chunk) {
        const key = await placement
          .store(chunk, {
            contentType,
            likelySize: chunk.size * (compress ? 0.25 : 1.5),
            content: () => chunkContent(chunk, format, compress),
          })
          .catch((error) => {
            throw error instanceof WriteFailure ? error : new Error(explain(error));
          });
        prepare();
        // The object is there already, but the events that it lacks are known only by formatting them again.
        if (key === undefined) for await (const _ of chunkContent(chunk, format));
        else if (Date.now() / 1000 - (chunk.key.time ?? Number.NaN) > warn_for_delay)
          log.warn("delayed events were written", { bucket: s3_bucket, key });
      },
      close: () => bucket.close(),
    };
  },
});
