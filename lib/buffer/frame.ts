// The unit of everything that the router stores. docs/formats.md describes the layout.
import { crc32, gunzipSync, gzipSync } from "node:zlib";
import { Bytes, type Span } from "../event/bytes.ts";
import { Writer } from "../event/writer.ts";
import type { Body, BodyReader } from "./body.ts";

/** "TRF" and the format's version, 1. */
const MAGIC = 0x54524601;

// Where each 32-bit field of the header is.
const TAG_SIZE = 4;
const KEY_SIZE = 8;
const STORED_SIZE = 12;
const CONTENT_SIZE = 16;
const ENCODING = 20;
const FIRST = 24;
const COUNT = 28;
const BODY_CRC = 32;
const HEADER_CRC = 36;
const HEADER_SIZE = 40;

const PLAIN = 0;
const GZIP = 1;

export interface FrameLabel {
  readonly tag: string;
  /** The chunk key, in every frame, so that no one damaged place can orphan the rest. */
  readonly key: string;
  /** The number of the frame's first event in its chunk. Numbers hold even when an earlier frame is lost. */
  readonly first: number;
  readonly count: number;
}

export function writeFrame(out: Writer, label: FrameLabel, content: Span, gzip = false): void {
  const start = out.length;
  out.reserve(HEADER_SIZE + content.end - content.start + 256);
  out.length += HEADER_SIZE;
  out.text(label.tag);
  const keyAt = out.length;
  out.text(label.key);
  const contentAt = out.length;
  if (gzip) out.write(gzipSync(content.source.buffer.subarray(content.start, content.end), { level: 1 }));
  else out.copy(content.source, content.start, content.end);
  const { view, buffer } = out.bytes;
  view.setUint32(start, MAGIC);
  view.setUint32(start + TAG_SIZE, keyAt - start - HEADER_SIZE);
  view.setUint32(start + KEY_SIZE, contentAt - keyAt);
  view.setUint32(start + STORED_SIZE, out.length - contentAt);
  view.setUint32(start + CONTENT_SIZE, content.end - content.start);
  view.setUint32(start + ENCODING, gzip ? GZIP : PLAIN);
  view.setUint32(start + FIRST, label.first);
  view.setUint32(start + COUNT, label.count);
  view.setUint32(start + BODY_CRC, crc32(buffer.subarray(start + HEADER_SIZE, out.length)));
  view.setUint32(start + HEADER_CRC, crc32(buffer.subarray(start, start + HEADER_CRC)));
}

/** A frame whose header is sound. */
export interface FrameHeader {
  readonly position: number;
  readonly first: number;
  readonly count: number;
  readonly contentSize: number;
}

/** The content is lent until the reader moves on. */
export type Frame = FrameLabel & Span;

export type DamageHandler = (start: number, end: number) => void;

const READ_AHEAD = 16 << 10;
const SEARCH_STEP = 256 << 10;
const MAGIC_BYTES = Buffer.from(MAGIC.toString(16), "hex");

/** Walks the frames of a body, stepping over damage. */
export class FrameReader {
  private readonly reader: BodyReader;
  private readonly window = new Writer();
  private windowStart = 0;
  private current = 0;

  constructor(
    private readonly body: Body,
    private readonly onDamage: DamageHandler,
    private position = 0,
  ) {
    this.reader = body.open();
  }

  /** Brings `size` bytes at `position` into the window, and returns where they are in it; -1 if there are not so many. */
  private see(position: number, size: number): number {
    if (position < this.windowStart || position + size > this.windowStart + this.window.length) {
      this.window.length = 0;
      this.windowStart = position;
      this.reader.read(position, Math.min(size + READ_AHEAD, this.body.size - position), this.window);
    }
    return position + size <= this.windowStart + this.window.length ? position - this.windowStart : -1;
  }

  /** Where the frame at `position` ends, or -1 if no sound header is there. */
  private frameEnd(position: number): number {
    const at = this.see(position, HEADER_SIZE);
    const { view, buffer } = this.window.bytes;
    if (at < 0 || view.getUint32(at) !== MAGIC) return -1;
    if (crc32(buffer.subarray(at, at + HEADER_CRC)) !== view.getUint32(at + HEADER_CRC)) return -1;
    return (
      position +
      HEADER_SIZE +
      view.getUint32(at + TAG_SIZE) +
      view.getUint32(at + KEY_SIZE) +
      view.getUint32(at + STORED_SIZE)
    );
  }

  private nextSoundHeader(after: number): number {
    for (let position = after + 1; position + HEADER_SIZE <= this.body.size; ) {
      const at = this.see(position, HEADER_SIZE);
      if (at < 0) break;
      const found = this.window.content.indexOf(MAGIC_BYTES, at);
      if (found < 0) {
        position = this.windowStart + this.window.length - MAGIC_BYTES.length + 1;
        this.see(position, Math.min(SEARCH_STEP, this.body.size - position));
        continue;
      }
      position = this.windowStart + found;
      if (this.frameEnd(position) >= 0) return position;
      position++;
    }
    return this.body.size;
  }

  /** Moves to the next frame, without reading its content. */
  next(): FrameHeader | undefined {
    while (this.position < this.body.size) {
      const { position } = this;
      const end = this.frameEnd(position);
      if (end >= 0 && end <= this.body.size) {
        const at = position - this.windowStart;
        const { view } = this.window.bytes;
        this.current = position;
        this.position = end;
        return {
          position,
          first: view.getUint32(at + FIRST),
          count: view.getUint32(at + COUNT),
          contentSize: view.getUint32(at + CONTENT_SIZE),
        };
      }
      this.skipDamage(position);
    }
    return undefined;
  }

  private skipDamage(position: number): void {
    this.position = this.nextSoundHeader(position);
    this.onDamage(position, this.position);
  }

  /** The frame that `next` moved to, or undefined if it is damaged. */
  read(): Frame | undefined {
    const size = this.position - this.current;
    const at = this.see(this.current, size);
    const source = this.window.bytes;
    const { view, buffer } = source;
    const end = at + size;
    if (at < 0 || crc32(buffer.subarray(at + HEADER_SIZE, end)) !== view.getUint32(at + BODY_CRC)) {
      // Bytes may be missing as well as wrong, so the stated end is not trusted either.
      this.skipDamage(this.current);
      return undefined;
    }
    const keyAt = at + HEADER_SIZE + view.getUint32(at + TAG_SIZE);
    const start = keyAt + view.getUint32(at + KEY_SIZE);
    const frame = {
      tag: source.text(at + HEADER_SIZE, keyAt),
      key: source.text(keyAt, start),
      first: view.getUint32(at + FIRST),
      count: view.getUint32(at + COUNT),
      source,
      start,
      end,
    };
    if (view.getUint32(at + ENCODING) === PLAIN) return frame;
    const content = gunzipSync(buffer.subarray(start, end));
    return { ...frame, source: new Bytes(content), start: 0, end: content.length };
  }

  close(): void {
    this.reader.close();
    this.window.release();
  }
}

/** Every sound frame of a body. */
export function* framesOf(body: Body, onDamage: DamageHandler): Generator<Frame> {
  const reader = new FrameReader(body, onDamage);
  try {
    while (reader.next()) {
      const frame = reader.read();
      if (frame) yield frame;
    }
  } finally {
    reader.close();
  }
}
