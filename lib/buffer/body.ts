// Where a chunk's bytes are: in a file, or in memory.
import { closeSync, fdatasync, fsync, ftruncateSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { promisify } from "node:util";
import { PRIVATE_FILE } from "../base/state-folder.ts";
import type { Bytes, Span } from "../event/bytes.ts";
import { recycle, Writer } from "../event/writer.ts";

export interface BodyReader {
  /** Whether the bytes come straight from memory, where they need no checking. */
  readonly sound: boolean;
  /** Lends the bytes from `position` on: `size` of them or more, unless the body ends first. */
  see(position: number, size: number): Span;
  close(): void;
}

export interface Body {
  readonly size: number;
  /** Takes all of `frames`, and may leave it empty; or, if it throws, takes none. */
  append(frames: Writer): void;
  open(): BodyReader;
  /** Says that the body will not be read soon. */
  cool(): void;
  remove(): void;
}

export const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ENOENT";

const syncData = promisify(fdatasync);
const syncAll = promisify(fsync);

/** Waits until a file's content, or a folder's list of files, is on the device. What is gone needs no sync. */
export async function syncToDevice(path: string, what: "file" | "folder"): Promise<void> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    await (what === "file" ? syncData : syncAll)(descriptor);
  } catch (error) {
    if (!isMissing(error)) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Writes all of `content` at `position`, which is the file's end; or, if it throws, none. */
export function appendToFile(path: string, position: number, content: Buffer, mode = PRIVATE_FILE): void {
  const descriptor = openSync(path, position === 0 ? "w" : "r+", mode);
  try {
    for (let done = 0; done < content.length; )
      done += writeSync(descriptor, content, done, content.length - done, position + done);
  } catch (error) {
    if (position === 0) rmSync(path, { force: true });
    else ftruncateSync(descriptor, position);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

const READ_AHEAD = 16 << 10;

class FileReader implements BodyReader {
  readonly sound = false;
  private readonly descriptor: number;
  private readonly window = new Writer();
  private windowStart = 0;

  constructor(private readonly body: FileBody) {
    this.descriptor = openSync(body.path, "r");
  }

  see(position: number, size: number): Span {
    const { window } = this;
    if (position < this.windowStart || position + size > this.windowStart + window.length) {
      const wanted = Math.max(0, Math.min(size + READ_AHEAD, this.body.size - position));
      this.windowStart = position;
      window.length = 0;
      window.reserve(wanted);
      for (let got = 1; window.length < wanted && got > 0; window.length += got) {
        got = readSync(
          this.descriptor,
          window.bytes.buffer,
          window.length,
          wanted - window.length,
          position + window.length,
        );
      }
    }
    return { source: window.bytes, start: position - this.windowStart, end: window.length };
  }

  close(): void {
    closeSync(this.descriptor);
    this.window.release();
  }
}

/**
 * Holds no descriptor between calls, so any number of chunks fit under any limit. Reads and writes are synchronous:
 * they meet the page cache, which takes less time than a hand-over to another thread.
 */
export class FileBody implements Body {
  constructor(
    readonly path: string,
    public size = 0,
    private readonly mode = PRIVATE_FILE,
  ) {}

  append(frames: Writer): void {
    appendToFile(this.path, this.size, frames.content, this.mode);
    this.size += frames.length;
  }

  open(): BodyReader {
    return new FileReader(this);
  }

  cool(): void {}

  remove(): void {
    rmSync(this.path, { force: true });
  }
}

/** The memory that all warm files may hold together. */
const WARM_LIMIT = 12 << 20;
let warmSize = 0;

/** A new file that also keeps what was written to it while memory lasts, so that a prompt flush reads nothing back. */
export class WarmFileBody extends FileBody {
  private blocks: { readonly source: Bytes; readonly position: number; readonly end: number }[] | undefined = [];
  private readers = 0;

  override append(frames: Writer): void {
    const position = this.size;
    super.append(frames);
    if (warmSize + frames.bytes.buffer.length > WARM_LIMIT) this.cool();
    if (!this.blocks) return;
    const end = frames.length;
    const source = frames.detach();
    warmSize += source.buffer.length;
    this.blocks.push({ source, position, end });
  }

  override open(): BodyReader {
    const { blocks } = this;
    if (!blocks) return super.open();
    let index = 0;
    const see = (position: number) => {
      while (position >= (blocks[index + 1]?.position ?? Number.POSITIVE_INFINITY)) index++;
      const block = blocks[index] as (typeof blocks)[number];
      return { source: block.source, start: position - block.position, end: block.end };
    };
    this.readers++;
    return { sound: true, see, close: () => void this.readers-- };
  }

  override cool(): void {
    for (const { source } of this.blocks ?? []) {
      warmSize -= source.buffer.length;
      // A write that a reload has abandoned may still be reading, and must not send another chunk's bytes.
      if (this.readers === 0) recycle(source);
    }
    this.blocks = undefined;
  }

  override remove(): void {
    this.cool();
    super.remove();
  }
}

export class MemoryBody implements Body {
  readonly content = new Writer();
  private readers = 0;

  get size(): number {
    return this.content.length;
  }

  append(frames: Writer): void {
    this.content.copy(frames.bytes, 0, frames.length);
  }

  open(): BodyReader {
    const { bytes: source, length: end } = this.content;
    this.readers++;
    return { sound: true, see: (start) => ({ source, start, end }), close: () => void this.readers-- };
  }

  cool(): void {}

  remove(): void {
    const block = this.content.detach();
    if (this.readers === 0) recycle(block);
  }
}
