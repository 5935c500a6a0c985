// The unit of everything that the router stores. docs/formats.md describes the layout.
import { crc32, gunzipSync, gzipSync } from "node:zlib";
import { Bytes, type Span } from "../event/bytes.ts";
import type { Writer } from "../event/writer.ts";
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

const SEARCH_STEP = 256 << 10;
const MAGIC_BYTES = Buffer.from(MAGIC.toString(16), "hex");

/** Walks the frames of a body, stepping over damage. */
export class FrameReader {
  private readonly reader: BodyReader;
  private current = 0;

  constructor(
    private readonly body: Body,
    private readonly onDamage: DamageHandler,
    private position = 0,
  ) {
    this.reader = body.open();
  }

  private matches({ buffer, view }: Bytes, start: number, end: number, checksumAt: number): boolean {
    return this.reader.sound || crc32(buffer.subarray(start, end)) === view.getUint32(checksumAt);
  }

  /** Undefined if no sound header is at `position`. */
  private headerAt(position: number): (FrameHeader & { readonly end: number }) | undefined {
    const { source, start, end } = this.reader.see(position, HEADER_SIZE);
    const field = (offset: number) => source.view.getUint32(start + offset);
    if (end - start < HEADER_SIZE || field(0) !== MAGIC) return undefined;
    if (!this.matches(source, start, start + HEADER_CRC, start + HEADER_CRC)) return undefined;
    const size = HEADER_SIZE + field(TAG_SIZE) + field(KEY_SIZE) + field(STORED_SIZE);
    return {
      position,
      end: position + size,
      first: field(FIRST),
      count: field(COUNT),
      contentSize: field(CONTENT_SIZE),
    };
  }

  private nextSoundHeader(after: number): number {
    for (let position = after + 1; ; position++) {
      const { source, start, end } = this.reader.see(position, SEARCH_STEP);
      if (end - start < HEADER_SIZE) return this.body.size;
      const found = source.buffer.subarray(start, end).indexOf(MAGIC_BYTES);
      position += found < 0 ? end - start - MAGIC_BYTES.length : found;
      if (found >= 0 && this.headerAt(position)) return position;
    }
  }

  /** Moves to the next frame, without reading its content. */
  next(): FrameHeader | undefined {
    while (this.position < this.body.size) {
      const header = this.headerAt(this.position);
      if (header && header.end <= this.body.size) {
        this.current = this.position;
        this.position = header.end;
        return header;
      }
      this.skipDamage(this.position);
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
    const { source, start: at, end: seen } = this.reader.see(this.current, size);
    const { view, buffer } = source;
    const end = at + size;
    if (seen < end || !this.matches(source, at + HEADER_SIZE, end, at + BODY_CRC)) {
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
