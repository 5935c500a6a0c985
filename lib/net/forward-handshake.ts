// What both ends of the forward protocol's HELO, PING and PONG need.
import { createHash } from "node:crypto";

/** A part of a message that was decoded with `rawStrings`. Anything that is not text counts as empty. */
export function bytesOf(part: unknown): Uint8Array {
  return part instanceof Uint8Array ? part : Buffer.from(typeof part === "string" ? part : "");
}

export function textOf(part: unknown): string {
  return Buffer.from(bytesOf(part)).toString();
}

/** The SHA-512 of the parts in a row, in hexadecimal. */
export function digest(...parts: unknown[]): string {
  return createHash("sha512")
    .update(Buffer.concat(parts.map(bytesOf)))
    .digest("hex");
}
