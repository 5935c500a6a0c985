import {
  BadInput,
  type Bytes,
  type Event,
  type LineFeed,
  type LineStream,
  type Message,
  type Origin,
  type Packed,
  pack,
  Writer,
} from "../../../lib/index.ts";
import type { TailSettings } from "./params.ts";
import { tagFor } from "./paths.ts";

/** Turns the bytes of one file into events, and holds a line that is not whole yet. */
export class FileLines implements Origin {
  tag = "";
  readonly decorate: Origin["decorate"];
  private packedPath: Packed | undefined;
  private readonly stream: LineStream;
  private unfinished = new Writer();

  constructor(
    feed: LineFeed,
    private readonly settings: TailSettings,
    path: string,
    offset: number,
  ) {
    const { path_key, offset_key } = settings;
    const decorate = (event: Event, message: Message) => {
      if (path_key && (event.get(path_key) ?? false) === false) event.set(path_key, this.packedPath);
      if (offset_key) event.set(offset_key, message.offset);
    };
    this.decorate = path_key || offset_key ? decorate : undefined;
    this.stream = feed.stream(this, offset);
    this.rename(path);
  }

  rename(path: string): void {
    this.tag = tagFor(this.settings.tag, path);
    this.packedPath = this.settings.path_key && pack.prepack(path);
  }

  /** Everything before this place has been handed to the router. */
  get settled(): number {
    return this.stream.settled;
  }

  /** Whether a multiline event is waiting for more lines. */
  get holding(): boolean {
    return this.stream.holding;
  }

  /** Takes the next bytes, and returns how many lines they finish. */
  take(source: Bytes, start: number, end: number, ended = false): number {
    const { unfinished } = this;
    const carried = unfinished.length > 0;
    if (carried) unfinished.copy(source, start, end);
    const unread = carried
      ? { source: unfinished.bytes, start: 0, end: unfinished.length, ended }
      : { source, start, end, ended };
    let lines = 0;
    try {
      lines = this.stream.take(unread);
    } catch (error) {
      // What could not be framed has been rejected, and reading goes on after it.
      if (!(error instanceof BadInput)) throw error;
    }
    if (!carried || unread.start > 0) {
      this.unfinished = new Writer();
      if (unread.start < unread.end) this.unfinished.copy(unread.source, unread.start, unread.end);
      unfinished.release();
    }
    return lines;
  }

  /** Ends the multiline event in hand. */
  flush(): void {
    this.stream.flush();
  }

  /** Ends the last line too, though it has no newline. */
  end(): void {
    this.take(new Writer().bytes, 0, 0, true);
  }
}
