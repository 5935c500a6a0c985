// Where a chunk's bytes are: in a file, or in memory.
import { closeSync, fdatasync, fsync, ftruncateSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { promisify } from "node:util";
import { PRIVATE_FILE } from "../base/state-folder.ts";
import { Writer } from "../event/writer.ts";

export interface BodyReader {
  /** Appends up to `size` bytes to `into`. */
  read(position: number, size: number, into: Writer): void;
  close(): void;
}

export interface Body {
  readonly size: number;
  /** All of `content`, or, if it throws, none. */
  append(content: Buffer): void;
  open(): BodyReader;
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

  append(content: Buffer): void {
    const descriptor = openSync(this.path, this.size === 0 ? "w" : "r+", this.mode);
    try {
      for (let done = 0; done < content.length; )
        done += writeSync(descriptor, content, done, content.length - done, this.size + done);
      this.size += content.length;
    } catch (error) {
      if (this.size === 0) this.remove();
      else ftruncateSync(descriptor, this.size);
      throw error;
    } finally {
      closeSync(descriptor);
    }
  }

  open(): BodyReader {
    const descriptor = openSync(this.path, "r");
    return {
      read(position, size, into) {
        into.reserve(size);
        for (let done = 0, got = 1; done < size && got > 0; done += got) {
          got = readSync(descriptor, into.bytes.buffer, into.length, size - done, position + done);
          into.length += got;
        }
      },
      close: () => closeSync(descriptor),
    };
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}

export class MemoryBody implements Body {
  readonly content = new Writer();

  get size(): number {
    return this.content.length;
  }

  append(content: Buffer): void {
    this.content.write(content);
  }

  open(): BodyReader {
    return {
      read: (position, size, into) =>
        into.copy(this.content.bytes, position, Math.max(position, Math.min(position + size, this.size))),
      close() {},
    };
  }

  remove(): void {
    this.content.release();
  }
}
