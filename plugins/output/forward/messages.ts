import { createHash } from "node:crypto";
import { encode } from "@msgpack/msgpack";
import { type Chunk, compressor, pack, Writer } from "../../../lib/index.ts";
import type { ForwardSettings } from "./params.ts";

export interface Message {
  readonly pieces: Uint8Array[];
  /** What the receiver must send back, if an ack is asked for. */
  readonly ack: string | undefined;
}

export interface Messages {
  readonly messages: Message[];
  /** Call it once nothing reads the pieces any more. */
  release(): void;
}

/** Makes the function that turns a chunk into one PackedForward message for each of its tags. */
export function messagePacker(settings: ForwardSettings): (chunk: Chunk) => Promise<Messages> {
  const compress = settings.compress === "text" ? undefined : compressor(settings.compress);
  return async (chunk) => {
    const byTag = gather(chunk, settings.time_as_integer);
    const messages: Message[] = [];
    for (const [tag, { entries, count }] of byTag) {
      const content = compress ? await compress(entries.content) : entries.content;
      const ack = settings.require_ack_response
        ? createHash("sha256")
            .update(chunk.id + tag)
            .digest()
            .toString("base64", 0, 16)
        : undefined;
      const head = new Writer();
      pack.packArrayHeader(head, 3);
      pack.packString(head, tag);
      pack.packBinaryHeader(head, content.length);
      const options = encode(
        { size: count, compressed: compress && settings.compress, chunk: ack },
        { ignoreUndefined: true },
      );
      messages.push({ pieces: [head.finish(), content, options], ack });
    }
    return {
      messages,
      release() {
        for (const { entries } of byTag.values()) entries.release();
      },
    };
  };
}

function gather(chunk: Chunk, wholeSeconds: boolean): Map<string, { entries: Writer; count: number }> {
  const byTag = new Map<string, { entries: Writer; count: number }>();
  for (const batch of chunk.batches()) {
    const group = byTag.get(batch.tag) ?? { entries: new Writer(chunk.key.tag === null ? 0 : chunk.size), count: 0 };
    byTag.set(batch.tag, group);
    group.count += batch.count;
    if (wholeSeconds) batch.forEach((event) => pack.packValue(group.entries, [event.seconds, event.packed]));
    else group.entries.copy(batch.source, batch.start, batch.end);
  }
  return byTag;
}
