// Bytes that are held for long are kept as Latin-1 strings, one character a byte. Unlike a small Buffer, a string costs
// little to make, and does not keep a whole pooled block alive.
import { hash } from "node:crypto";
import { Bytes, type Span } from "../event/bytes.ts";
import { Event } from "../event/event.ts";
import type { Field } from "../event/field.ts";
import { toJson } from "../event/json-writer.ts";
import { packStringBytes } from "../event/pack.ts";
import { Packed, type Value } from "../event/value.ts";
import { Writer } from "../event/writer.ts";

export type Kept = string;

export const keep = ({ source, start, end }: Span): Kept => source.buffer.toString("latin1", start, end);

function fill(out: Writer, kept: Kept): Bytes {
  out.length = 0;
  out.reserve(kept.length);
  out.length = out.bytes.buffer.write(kept, "latin1");
  return out.bytes;
}

const written = new Writer();
const entry = new Writer();
const revived = new Event();

/** The time and the record, as they now stand. */
export function keepEvent(event: Event): Kept {
  written.length = 0;
  event.writeEntry(written);
  return written.bytes.buffer.toString("latin1", 0, written.length);
}

/** Valid until the next call. */
export const reviveEvent = (tag: string, kept: Kept): Event => revived.load(tag, fill(entry, kept), 0);

const text = new Writer();
const packedText = new Writer();

/** The bytes as a text, to `set` in a record. Valid until the next call. */
export function reviveText(kept: Kept): Packed {
  packedText.length = 0;
  packStringBytes(packedText, fill(text, kept), 0, kept.length);
  return new Packed(packedText.bytes, 0, packedText.length);
}

/** For a journal's `save`. */
export const saveKept = (kept: Kept): Uint8Array => Buffer.from(kept, "latin1");

/** For a journal's `load`, where bytes that happen to be UTF-8 have become a text. */
export const loadKept = (saved: Value | undefined): Kept =>
  Bytes.of(saved as string | Uint8Array).buffer.toString("latin1");

/** Equal for equal values, whatever the order of their keys. */
export function spell(value: Value | undefined): string {
  if (typeof value === "string") return `${value.length}"${value}`;
  if (value === undefined) return "?";
  if (Array.isArray(value)) return `[${value.map(spell).join("")}]`;
  if (!(value instanceof Map)) return `${typeof value === "object" ? toJson(value) : value},`;
  const pairs = [...value.keys()].sort().map((key) => spell(key) + spell(value.get(key)));
  return `{${pairs.join("")}}`;
}

const LONGEST_KEY = 160;

/** Senders choose what goes into a key, so a long one is replaced by its digest. */
export const boundedKey = (key: string): string => (key.length > LONGEST_KEY ? hash("sha256", key, "base64") : key);

/** A short key that is equal for events that agree in `prefix` and in all of `fields`. Missing is not null. */
export function keyOf(event: Event, fields: readonly (Field | string)[], prefix = ""): string {
  const parts = [spell(prefix)];
  for (const field of fields) parts.push(spell(event.get(field)));
  // Joined, as a key that was made with `+` would keep all of its pieces alive.
  return boundedKey(parts.join(""));
}
