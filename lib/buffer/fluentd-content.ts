// Reads the events in one of Fluentd's chunks. What it holds depends on the output, and shows in its first byte.
import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import { BadInput } from "../event/bad-input.ts";
import type { BatchWriter } from "../event/batch-writer.ts";
import { Bytes, type Span } from "../event/bytes.ts";
import { MessagePackScanner } from "../event/check.ts";
import { addJsonRecords, addMessagePackRecords, addTimeAndRecord } from "../event/entries.ts";
import type { Event } from "../event/event.ts";
import { JsonScanner } from "../event/json-scanner.ts";
import { toText } from "../event/json-writer.ts";
import { isMap, skip, unpack } from "../event/unpack.ts";
import { Writer } from "../event/writer.ts";
import { addPreformatted } from "./preformatted.ts";

export interface Destination {
  readonly events: BatchWriter;
  readonly tag: string;
  /** The time of events that have none of their own. */
  readonly seconds: number;
  /** Whether the chunk is JSON records, each followed by a comma. */
  readonly jsonArray: boolean;
  /** Fluentd applies `<inject>` to entries as they leave its buffer, and the router as they enter. */
  readonly inject: ((event: Event) => void) | undefined;
  reject(bytes: Span, error: unknown): void;
}

interface Layout {
  /** The size of the item at `start`, or -1 if it is not whole yet. */
  measure(source: Bytes, start: number): number;
  add(item: Span): void;
  /** What to make of bytes that are left at the end. By default they were cut short. */
  rest?(item: Span): void;
}

const PAIR = 0x92;
const TRIPLE = 0x93;
const COMMA = 0x2c;

function layoutOf(first: number, { events, tag, seconds, jsonArray, inject }: Destination): Layout {
  const time = { seconds, nanoseconds: 0 };
  const scanner = jsonArray ? new JsonScanner() : new MessagePackScanner();
  const measure = ({ view, buffer }: Bytes, start: number) => scanner.measure(view, start, buffer.length);
  if (first === PAIR || first === TRIPLE) {
    const add = ({ source, start, end }: Span) => {
      if (source.buffer[start] !== first) throw new BadInput("it is not an entry");
      const mark = events.mark();
      if (first === PAIR) addTimeAndRecord(source, start + 1, end, events, tag);
      else addTimeAndRecord(source, skip(source.view, start + 1), end, events, toText(unpack(source, start + 1)));
      if (inject) events.edit(mark, inject);
    };
    return { measure, add };
  }
  if (isMap(first)) return { measure, add: (item) => addMessagePackRecords(item, events, tag, time) };
  if (jsonArray) {
    const add = (item: Span) => {
      const start = item.source.buffer.indexOf("{", item.start);
      addJsonRecords({ ...item, start }, events, tag, time);
    };
    const rest = ({ source, end }: Span) => {
      if (source.buffer[end - 1] !== COMMA) throw new BadInput("it was cut short");
    };
    return { measure, add, rest };
  }
  const add = (line: Span) => addPreformatted(line, events, tag, seconds);
  const toLineEnd = ({ buffer }: Bytes, start: number) => Math.max(-1, buffer.indexOf(0x0a, start) + 1 - start) || -1;
  return { measure: toLineEnd, add, rest: add };
}

const PIECE_SIZE = 256 << 10;

/** Each append to a compressed chunk is a gzip member of its own. One that was cut short gives what it has. */
async function contentOf(path: string): Promise<Readable> {
  const magic = Buffer.concat(await createReadStream(path, { end: 3 }).toArray()).toString("hex");
  if (magic === "28b52ffd") throw new Error("it is compressed with zstd, so Fluentd must flush it");
  const file = createReadStream(path, { highWaterMark: PIECE_SIZE });
  if (!magic.startsWith("1f8b")) return file;
  return pipeline(file, createGunzip({ chunkSize: PIECE_SIZE, finishFlush: constants.Z_SYNC_FLUSH }), () => {});
}

/** Adds the chunk's events to `destination`, and calls `take` after each piece. Damage costs only itself. */
export async function readFluentdChunk(path: string, destination: Destination, take: () => void): Promise<void> {
  const unread = new Writer();
  let layout: Layout | undefined;
  const attempt = (add: Layout["add"] | undefined, item: Span) => {
    try {
      if (!add) throw new BadInput("it was cut short");
      add(item);
    } catch (error) {
      destination.reject(item, error);
    }
  };
  for await (const piece of await contentOf(path)) {
    layout ??= layoutOf(piece[0], destination);
    unread.write(piece);
    const source = new Bytes(unread.content);
    let start = 0;
    for (let size = layout.measure(source, 0); size > 0; size = layout.measure(source, start)) {
      attempt(layout.add, { source, start, end: start + size });
      start += size;
    }
    source.buffer.copyWithin(0, start);
    unread.length -= start;
    take();
  }
  if (unread.length > 0) attempt(layout?.rest, { source: new Bytes(unread.content), start: 0, end: unread.length });
  take();
}
