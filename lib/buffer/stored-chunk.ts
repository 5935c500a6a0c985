import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import type { Log } from "../base/log.ts";
import { PRIVATE_FOLDER, type StateFolder } from "../base/state-folder.ts";
import { messageOf } from "../event/bad-input.ts";
import { Batch } from "../event/batch.ts";
import { spanOf } from "../event/bytes.ts";
import { skip } from "../event/unpack.ts";
import { Writer } from "../event/writer.ts";
import { appendToFile, type Body, FileBody, MemoryBody, WarmFileBody } from "./body.ts";
import { type ChunkKey, NO_KEY, parseChunkKey } from "./chunk-key.ts";
import { type Frame, type FrameHeader, FrameReader, framesOf, writeFrame } from "./frame.ts";
import { type Range, Selection } from "./selection.ts";

/** A batch from a chunk, with the number of its first event there. */
export class NumberedBatch extends Batch {
  constructor(
    frame: Frame,
    start: number,
    end: number,
    readonly first: number,
    count: number,
  ) {
    super(frame.tag, frame.source, start, end, count);
  }
}

/** What the chunks of one buffer share. */
export interface ChunkHome {
  readonly folder: StateFolder;
  readonly log: Log;
  readonly fileMode?: number | undefined;
  /** Hears how many events damage has cost, as far as that can be told. */
  onLost?(count: number): void;
}

const CHUNK_FILE = /^([0-9a-f]{32})\.chunk$/;
const COPY_STEP = 1 << 20;
let lastStamp = 0;
let randomPart: string | undefined;

/** Ids sort by age, and differ between processes and machines. */
function newChunkId(): string {
  lastStamp = Math.max(lastStamp + 1, Date.now() * 1000);
  randomPart ??= randomBytes(9).toString("hex");
  return lastStamp.toString(16).padStart(14, "0") + randomPart;
}

const stampOf = (id: string) => Number.parseInt(id.slice(0, 14), 16);

/** A run of frames with one chunk key, and the record of which of its events are still to be delivered. */
export class StoredChunk {
  /** Events and their size before compression. Unknown for a recovered chunk until `plan` has read it. */
  count = 0;
  contentSize = 0;
  /** It was closed by a limit on its size, not by time. */
  full = false;
  private recoveredCount: number | undefined;
  private recovered = false;
  private hasProgressFile = false;
  private damagedAt: Set<number> | undefined;
  /** A frame to start reading from, which makes reading a large chunk part by part linear. */
  private bookmark = { first: 0, position: 0 };

  private constructor(
    readonly id: string,
    public key: ChunkKey,
    public body: Body,
    private readonly home: ChunkHome,
  ) {}

  static create(key: ChunkKey, home: ChunkHome, inMemory: boolean): StoredChunk {
    const id = newChunkId();
    return new StoredChunk(
      id,
      key,
      inMemory ? new MemoryBody() : new WarmFileBody(home.folder.file(`${id}.chunk`), 0, home.fileMode),
      home,
    );
  }

  /** The chunks in a folder, oldest first. Only the first sound frame of each is read. */
  static recoverAll(home: ChunkHome): StoredChunk[] {
    const names = new Set(readdirSync(home.folder.path).sort());
    const chunks: StoredChunk[] = [];
    const keys = new Map<string, ChunkKey>();
    for (const name of names) {
      const path = home.folder.file(name);
      const id = CHUNK_FILE.exec(name)?.[1];
      const leftOver = name.endsWith(".progress")
        ? !names.has(name.replace(".progress", ".chunk"))
        : name.endsWith(".progress.new");
      if (leftOver) rmSync(path);
      if (!id) continue;
      const chunk = new StoredChunk(id, NO_KEY, new FileBody(path, statSync(path).size), home);
      chunk.recovered = true;
      chunk.hasProgressFile = names.has(`${id}.progress`);
      lastStamp = Math.max(lastStamp, stampOf(id));
      const [first] = chunk.frames();
      if (first) {
        chunk.key = keys.get(first.key) ?? parseChunkKey(first.key);
        keys.set(chunk.key.id, chunk.key);
        chunks.push(chunk);
      } else {
        chunk.remove();
      }
    }
    return chunks;
  }

  /** In milliseconds since 1970. */
  get createdAt(): number {
    return stampOf(this.id) / 1000;
  }

  get exists(): boolean {
    return !(this.body instanceof FileBody) || existsSync(this.body.path);
  }

  private frames(): Generator<Frame> {
    return framesOf(this.body, (start, end) => this.setAside(start, end));
  }

  /** Only a chunk that has lain on the disk is checked ahead, so that the plan leaves its damaged frames out. */
  private *headers(checked = this.recovered): Generator<FrameHeader> {
    const reader = new FrameReader(this.body, (start, end) => this.setAside(start, end));
    try {
      for (let header = reader.next(); header; header = reader.next()) if (!checked || reader.read()) yield header;
    } finally {
      reader.close();
    }
  }

  private setAside(start: number, end: number): void {
    this.damagedAt ??= new Set();
    if (this.damagedAt.has(start)) return;
    this.damagedAt.add(start);
    const { folder, log } = this.home;
    const copy = folder.file(`damaged/${this.id}.${start}`);
    const reader = this.body.open();
    try {
      mkdirSync(folder.file("damaged"), { recursive: true, mode: PRIVATE_FOLDER });
      for (let at = start; at < end; at += COPY_STEP) {
        const size = Math.min(end - at, COPY_STEP);
        const piece = reader.see(at, size);
        appendToFile(
          copy,
          at - start,
          piece.source.buffer.subarray(piece.start, Math.min(piece.end, piece.start + size)),
        );
      }
      log.error("part of a chunk is damaged or was cut short by a crash; the rest is delivered", {
        bytes: end - start,
        set_aside: copy,
      });
    } catch (error) {
      log.error("part of a chunk is damaged, and could not be set aside", {
        chunk: this.id,
        bytes: end - start,
        error: messageOf(error),
      });
    } finally {
      reader.close();
    }
  }

  /** The events still to deliver, in parts of at most `sizeLimit` bytes where frames allow it. */
  plan(sizeLimit: number): Selection[] {
    if (!this.recovered && this.contentSize <= sizeLimit) return [new Selection([[0, this.count]])];
    const parts: Range[][] = [];
    let partSize = Number.POSITIVE_INFINITY;
    let sound = 0;
    this.contentSize = 0;
    for (const { first, count, contentSize } of this.headers()) {
      if (parts.length === 0 || partSize + contentSize > sizeLimit) {
        parts.push([]);
        partSize = 0;
      }
      parts.at(-1)?.push([first, first + count]);
      partSize += contentSize;
      sound += count;
      this.contentSize += contentSize;
      this.count = Math.max(this.count, first + count);
    }
    if (sound < this.count) this.home.onLost?.(this.count - sound);
    return this.readProgress() ?? parts.map(Selection.joining);
  }

  /** How many events it has to deliver, before `plan`. Of a recovered chunk only the headers are read, and only once. */
  get pending(): number {
    if (!this.recovered || !this.exists) return this.count;
    this.recoveredCount ??= [...(this.readProgress() ?? this.headers(false))].reduce(
      (sum, { count }) => sum + count,
      0,
    );
    return this.recoveredCount;
  }

  /** The selected events that are sound. Each batch is lent until the next is asked for. */
  *read(selection: Selection): Generator<NumberedBatch> {
    const { ranges } = selection;
    const firstWanted = ranges[0]?.[0] ?? 0;
    const reader = new FrameReader(
      this.body,
      (start, end) => this.setAside(start, end),
      this.bookmark.first <= firstWanted ? this.bookmark.position : 0,
    );
    try {
      let index = 0;
      for (let header = reader.next(); header && index < ranges.length; header = reader.next()) {
        const frameEnd = header.first + header.count;
        if (header.first <= firstWanted) this.bookmark = header;
        const wanted: Range[] = [];
        for (let range = ranges[index]; range && range[0] < frameEnd; range = ranges[++index]) {
          if (range[1] > header.first) wanted.push([Math.max(range[0], header.first), Math.min(range[1], frameEnd)]);
          if (range[1] > frameEnd) break;
        }
        const frame = wanted.length > 0 && reader.read();
        if (frame) yield* cut(frame, wanted);
      }
    } finally {
      reader.close();
    }
  }

  private get progressFile(): string {
    return this.home.folder.file(`${this.id}.progress`);
  }

  private readProgress(): Selection[] | undefined {
    if (!this.hasProgressFile) return undefined;
    const warn = () =>
      this.home.log.warn("a chunk's progress is damaged, so all of it is sent again", { chunk: this.id });
    for (const { source, start, end } of framesOf(
      new FileBody(this.progressFile, statSync(this.progressFile).size),
      warn,
    )) {
      return (JSON.parse(source.text(start, end)) as Range[][]).map((ranges) => new Selection(ranges));
    }
    return undefined;
  }

  /** Not synced: progress that is lost costs duplicates, never events. */
  saveProgress(parts: readonly Selection[]): void {
    if (this.body instanceof MemoryBody) return;
    const out = new Writer();
    writeFrame(
      out,
      { tag: "", key: "", first: 0, count: parts.length },
      spanOf(JSON.stringify(parts.map((part) => part.ranges))),
    );
    try {
      appendToFile(`${this.progressFile}.new`, 0, out.finish());
      renameSync(`${this.progressFile}.new`, this.progressFile);
      this.hasProgressFile = true;
    } catch (error) {
      this.home.log.warnRarely("progress through a chunk could not be stored", { error: messageOf(error) });
    }
  }

  /** Moves a chunk that is in memory to its folder. */
  moveToDisk(): void {
    if (!(this.body instanceof MemoryBody)) return;
    const file = new FileBody(this.home.folder.open().file(`${this.id}.chunk`), 0, this.home.fileMode);
    file.append(this.body.content);
    this.body.remove();
    this.body = file;
  }

  remove(): void {
    this.body.remove();
    if (this.hasProgressFile) rmSync(this.progressFile, { force: true });
  }
}

function* cut(frame: Frame, ranges: readonly Range[]): Generator<NumberedBatch> {
  let number = frame.first;
  let at = frame.start;
  const advanceTo = (target: number) => {
    if (target === frame.first + frame.count) return frame.end;
    for (; number < target; number++) at = skip(frame.source.view, at);
    return at;
  };
  for (const [from, to] of ranges) yield new NumberedBatch(frame, advanceTo(from), advanceTo(to), from, to - from);
}
