import type { Transform } from "node:stream";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { until } from "../base/waiting.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";

/** Input past a stated size. Over HTTP it is answered with 413. */
export class TooLarge extends BadInput {}

type Codec = (bytes: Uint8Array, options: zlib.ZlibOptions, done: zlib.CompressCallback) => void;

/** Node has zstd from 22.15. */
const { zstdCompress, zstdDecompress } = zlib as { zstdCompress?: Codec; zstdDecompress?: Codec };

const DECODERS = new Map<string, Codec | undefined>([
  ["gzip", zlib.gunzip],
  ["x-gzip", zlib.gunzip],
  ["deflate", zlib.inflate],
  ["zstd", zstdDecompress],
]);

const NO_ZSTD = `zstd needs Node 22.15 or later, and this is ${process.version}`;
/** Each step of this size is a trip to the thread pool and back. */
const chunkSize = 256 << 10;

/** What all decompressions under way may grow to together: two at the default limit, with room for small ones beside. */
const SHARED_LIMIT = 640 << 20;
/** The most that deflate can shrink anything. zstd has no such bound. */
const DEFLATE_RATIO = 1032;
let reserved = 0;

function reserve(size: number): boolean {
  if (reserved > 0 && reserved + size > SHARED_LIMIT) return false;
  reserved += size;
  return true;
}

export async function decompress(encoding: string, bytes: Uint8Array, limit: number): Promise<Buffer> {
  const decode = DECODERS.get(encoding);
  if (!decode)
    throw new BadInput(encoding === "zstd" ? NO_ZSTD : `the compression ${JSON.stringify(encoding)} is not known`);
  const worstSize = encoding === "zstd" ? limit : Math.min(limit, bytes.length * DEFLATE_RATIO);
  if (!reserve(worstSize)) await until(() => reserve(worstSize));
  try {
    return await promisify(decode)(bytes, {
      maxOutputLength: limit,
      chunkSize: Math.min(chunkSize, 1024 + bytes.length * 8),
    });
  } catch (error) {
    if (error instanceof RangeError)
      throw new TooLarge(`the data is over decompression_size_limit (${limit} bytes) once decompressed`);
    throw new BadInput(`the data is not valid ${encoding}: ${messageOf(error)}`);
  } finally {
    reserved -= worstSize;
  }
}

/** Throws at once if this Node lacks the codec. */
export function compressor(encoding: "gzip" | "zstd", gzipLevel?: number): (bytes: Uint8Array) => Promise<Buffer> {
  const encode: Codec | undefined = encoding === "gzip" ? zlib.gzip : zstdCompress;
  if (!encode) throw new BadInput(NO_ZSTD);
  return (bytes) => promisify(encode)(bytes, { chunkSize, level: gzipLevel });
}

/** `compressor` for content that comes in pieces. */
export function streamCompressor(encoding: "gzip" | "zstd"): () => Transform {
  const { createZstdCompress } = zlib as { createZstdCompress?: (options: zlib.ZlibOptions) => Transform };
  const create = encoding === "gzip" ? zlib.createGzip : createZstdCompress;
  if (!create) throw new BadInput(NO_ZSTD);
  return () => create({ chunkSize });
}
