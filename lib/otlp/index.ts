// OTLP's messages, to and from the bodies that carry them over HTTP.
import protobuf from "protobufjs/light.js";
import { BadInput, messageOf } from "../event/bad-input.ts";
import { parseJson } from "../event/json-reader.ts";
import { TooLarge } from "../net/compression.ts";
import { fromJson, toJson } from "./json.ts";
import type { Messages } from "./messages.ts";
import { typeNamed } from "./schema.ts";

export { toBigInt, toNumber } from "./messages.ts";

export type Encoding = "protobuf" | "json";

export const CONTENT_TYPES = { protobuf: "application/x-protobuf", json: "application/json" } as const;

/** Two bytes can make a whole object, so a limit on size alone does not bound the memory that a body takes. */
const MOST_PARTS = 2_000_000;

const tooManyParts = () => new TooLarge(`the body has over ${MOST_PARTS} parts; send smaller batches`);

/** Counts tags, lengths and numbers, and refuses a text that is cut off, which the library would shorten. */
class CarefulReader extends protobuf.BufferReader {
  private parts = 0;

  override uint32(): number {
    if (++this.parts > MOST_PARTS) throw tooManyParts();
    return super.uint32();
  }

  override uint64(): protobuf.Long {
    if (++this.parts > MOST_PARTS) throw tooManyParts();
    return super.uint64();
  }

  override string(): string {
    const length = this.uint32();
    const start = this.pos;
    this.skip(length);
    return (this.buf as Buffer).toString("utf8", start, this.pos);
  }
}

function checkJsonParts(body: Buffer): void {
  if (body.length <= MOST_PARTS) return;
  let parts = 0;
  for (const mark of Buffer.from("{[,"))
    for (let at = body.indexOf(mark); at >= 0; at = body.indexOf(mark, at + 1))
      if (++parts > MOST_PARTS) throw tooManyParts();
}

/** Throws nothing but `BadInput`. */
export function decode<Name extends keyof Messages>(name: Name, encoding: Encoding, body: Buffer): Messages[Name] {
  const type = typeNamed(name);
  try {
    if (encoding === "protobuf") return type.decode(new CarefulReader(body)) as object as Messages[Name];
    checkJsonParts(body);
    return fromJson(type, parseJson(new TextDecoder().decode(body))) as Messages[Name];
  } catch (error) {
    throw error instanceof TooLarge ? error : new BadInput(`the body is not OTLP in ${encoding}: ${messageOf(error)}`);
  }
}

/** Give 64-bit integers as decimal text. */
export function encode(name: keyof Messages, encoding: Encoding, message: object): Buffer {
  if (encoding === "json") return Buffer.from(toJson(message));
  const { buffer, byteOffset, length } = typeNamed(name).encode(message).finish();
  return Buffer.from(buffer, byteOffset, length);
}
