import type { FileHandle } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { ignore } from "../../../lib/index.ts";
import { TURN_SIZE } from "./file.ts";

const BLOCK_SIZE = 128 << 10;

/** Not `createReadStream`, which would close the file when a reader stops early. */
async function* blocksOf(file: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(BLOCK_SIZE), 0, BLOCK_SIZE, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** What comes out of the file, from its byte `from` on. */
export async function* contentOf(file: FileHandle, from: number): AsyncGenerator<Buffer> {
  let toSkip = from;
  const content = pipeline(blocksOf(file), createGunzip({ chunkSize: TURN_SIZE }), ignore);
  for await (const chunk of content as AsyncIterable<Buffer>) {
    if (toSkip < chunk.length) yield chunk.subarray(toSkip);
    toSkip = Math.max(0, toSkip - chunk.length);
  }
}

export async function bytesAt(file: FileHandle, from: number, size: number): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of contentOf(file, from)) {
    bytes = Buffer.concat([bytes, chunk.subarray(0, size - bytes.length)]);
    if (bytes.length === size) break;
  }
  return bytes;
}
