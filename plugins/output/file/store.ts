// What `file` and `secondary_file` share: a chunk goes into a file once, whole and synced.
import { dirname, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Chunk,
  type Context,
  chunkContent,
  compressor,
  expandPath,
  type Formatter,
  messageOf,
  streamCompressor,
  type Template,
  WriteFailure,
} from "../../../lib/index.ts";
import { appendTo } from "./appended.ts";
import { checkWritable, failedWith, makeFolder } from "./folders.ts";
import { NUMBER } from "./names.ts";
import { NumberedFiles } from "./numbered.ts";

/** One chunk's bytes. */
export interface Content {
  readonly id: string;
  readonly signal: AbortSignal;
  /** Compressed, if at all, as one stream. */
  whole(): AsyncIterable<Buffer>;
  /** Each piece stands by itself, as whole events in one gzip member, so a file can be read between any two. */
  pieces(): AsyncIterable<Buffer>;
  /** For a chunk that is written already. The events that the formatter refused then must be refused again. */
  skip(): Promise<void>;
}

export interface Written {
  /** Undefined if no new file came of it. */
  readonly path: string | undefined;
  /** Lets go of the file. With `confirmed`, the chunk will not come again, so what would recognise it is removed. */
  finish(confirmed: boolean): Promise<void>;
}

export class FileStore {
  private readonly numbered: NumberedFiles;
  private readonly finishing = new Set<Promise<unknown>>();
  private readonly compress: ReturnType<typeof compressor> | undefined;
  private readonly compressStream: ReturnType<typeof streamCompressor> | undefined;

  /** Chunks are appended, unless `path` has a place for a number. */
  constructor(
    private readonly path: Template,
    private readonly formatter: Pick<Formatter, "format">,
    compression: "text" | "gzip" | "zstd",
    private readonly context: Context,
  ) {
    this.numbered = new NumberedFiles(context.fileMode);
    if (compression === "text") return;
    this.compress = compressor(compression);
    this.compressStream = streamCompressor(compression);
  }

  start(): Promise<void> {
    return checkWritable(this.path);
  }

  /** `announce` is given the file's path. It must not throw, as the chunk is written by then. */
  async write(chunk: Chunk, announce?: (path: string) => Promise<void>): Promise<void> {
    const { path, finish } = await this.put(chunk);
    if (path) await announce?.(path);
    // By the next turn the buffer has removed the chunk, unless it had stopped waiting for this write.
    const finished = nextTurn()
      .then(() => finish(!chunk.signal.aborted))
      .catch((error: unknown) => this.context.log.warnRarely("a hidden file stays", { error: messageOf(error) }))
      .finally(() => this.finishing.delete(finished));
    this.finishing.add(finished);
  }

  private async put(chunk: Chunk): Promise<Written> {
    const { fileMode, folderMode } = this.context;
    const path = resolve(expandPath(this.path, chunk));
    const content = this.contentOf(chunk);
    try {
      await makeFolder(dirname(path), folderMode);
      return await (path.includes(NUMBER) ? this.numbered.write(path, content) : appendTo(path, content, fileMode));
    } catch (error) {
      // A sender's text can make a name that is too long, or that puts a folder where a file is.
      const isSendersDoing =
        this.path.names.size > 0 && failedWith(error, "ENAMETOOLONG", "ENOTDIR", "EISDIR", "EEXIST");
      throw isSendersDoing ? new WriteFailure("hopeless", messageOf(error)) : error;
    }
  }

  private contentOf(chunk: Chunk): Content {
    const { formatter, compress, compressStream } = this;
    return {
      id: chunk.id,
      signal: chunk.signal,
      whole: () => chunkContent(chunk, formatter, compressStream),
      async *pieces() {
        for await (const block of chunkContent(chunk, formatter)) yield compress ? await compress(block) : block;
      },
      async skip() {
        for await (const _ of chunkContent(chunk, formatter)) await nextTurn();
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all(this.finishing);
  }
}
