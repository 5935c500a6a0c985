// A chunk as the content of a file or an object, made piece by piece so that its size does not matter.
import { pipeline, Readable, type Transform } from "node:stream";
import type { Chunk } from "../buffer/chunk.ts";
import { Writer } from "../event/writer.ts";
import type { Formatter } from "../plugin/definitions.ts";

type EventWriter = Pick<Formatter, "format">;

/** Where tags alternate, a batch is one event, and each block costs its taker a write and perhaps a sync. */
const BLOCK_SIZE = 1 << 20;

function* formatted(chunk: Chunk, formatter: EventWriter): Generator<Buffer> {
  const out = new Writer();
  for (const batch of chunk.batches()) {
    chunk.signal.throwIfAborted();
    chunk.forEachIn(batch, (event) => formatter.format(event, out), out);
    if (out.length < BLOCK_SIZE) continue;
    yield out.content;
    out.length = 0;
  }
  if (out.length > 0) yield out.content;
  // Not in a `finally`: after a failure, the last block may still be in a pipe's or a socket's hands.
  out.release();
}

/**
 * The chunk's events as `formatter` writes them, through a stream from `streamCompressor` if one is given. Each block is
 * lent until the next is asked for. An event that the formatter throws on is refused.
 */
export async function* chunkContent(
  chunk: Chunk,
  formatter: EventWriter,
  compress?: () => Transform,
): AsyncGenerator<Buffer> {
  if (!compress) return yield* formatted(chunk, formatter);
  const copies = Readable.from(copied(formatted(chunk, formatter)), { objectMode: false });
  // A failure destroys the last stream, and so reaches whoever reads it.
  yield* pipeline(copies, compress(), () => {});
}

function* copied(blocks: Iterable<Buffer>): Generator<Buffer> {
  for (const block of blocks) yield Buffer.from(block);
}
