// Appending a chunk to a file, all of it or none. A hidden note beside the file says what is being added, from before
// the first byte until the buffer has let go of the chunk. Whoever next holds the file's lock takes back an unfinished
// append, and skips a finished one.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { type FileHandle, open, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { ignore, syncToDevice, tryLock, until } from "../../../lib/index.ts";
import { failedWith } from "./folders.ts";
import type { Content, Written } from "./store.ts";

interface Note {
  readonly chunk: string;
  readonly inode: string;
  /** The chunk's bytes start here, and those written so far end no later than `end`. */
  readonly start: number;
  readonly end: number;
  readonly finished: boolean;
}

/** Every note fills the same part of one sector, so that the next replaces it whole. */
const NOTE_SIZE = 192;

class NoteFile {
  private readonly path: string;
  private file: FileHandle | undefined;

  constructor(target: string) {
    const name = createHash("sha256").update(basename(target)).digest("hex").slice(0, 32);
    this.path = join(dirname(target), `.router-${name}.append`);
  }

  read(): Promise<Note | undefined> {
    return readFile(this.path, "utf8").then(JSON.parse).catch(ignore);
  }

  async open(): Promise<void> {
    this.file = await open(this.path, "w", 0o600).catch((error: unknown) => {
      // A file that was made for us may lie in a folder that is closed to us.
      if (failedWith(error, "EACCES", "EPERM", "EROFS")) return undefined;
      throw error;
    });
    await syncToDevice(dirname(this.path), "folder");
  }

  async write(note: Note): Promise<void> {
    await this.file?.write(JSON.stringify(note).padEnd(NOTE_SIZE), 0);
    await this.file?.datasync();
  }

  async close(remove: boolean): Promise<void> {
    await this.file?.close();
    if (remove) await rm(this.path, { force: true });
  }
}

async function appendNoted(file: FileHandle, notes: NoteFile, content: Content): Promise<void> {
  const stats = await file.stat({ bigint: true });
  const inode = String(stats.ino);
  let start = Number(stats.size);
  const earlier = await notes.read();
  if (earlier?.finished && earlier.chunk === content.id) return content.skip();
  // A file that has grown past `end` holds somebody else's lines too, and is left alone.
  if (earlier && !earlier.finished && earlier.inode === inode && earlier.start < start && start <= earlier.end) {
    start = earlier.start;
    await file.truncate(start);
  }
  await notes.open();
  const note = { chunk: content.id, inode, start, end: start, finished: false };
  try {
    for await (const block of content.pieces()) {
      note.end += block.length;
      await notes.write(note);
      await file.writeFile(block);
    }
    await file.datasync();
    await notes.write({ ...note, finished: true });
  } catch (error) {
    const { size } = await file.stat();
    if (size > start && size <= note.end) await file.truncate(start);
    await notes.close(true);
    throw error;
  }
}

export async function appendTo(path: string, content: Content, mode: number | undefined): Promise<Written> {
  const isNew = !existsSync(path);
  const file = await open(path, "a", mode ?? 0o644);
  try {
    if (isNew && mode !== undefined) await file.chmod(mode);
    if (!(await file.stat()).isFile()) {
      // A pipe or a device, such as /dev/stdout, can be neither synced nor cut back.
      for await (const block of content.pieces()) await file.writeFile(block);
      return { path, finish: () => file.close() };
    }
    await until(() => content.signal.aborted || tryLock(file.fd));
    content.signal.throwIfAborted();
    const notes = new NoteFile(path);
    await appendNoted(file, notes, content);
    return { path, finish: (confirmed) => notes.close(confirmed).finally(() => file.close()) };
  } catch (error) {
    await file.close();
    throw error;
  }
}
