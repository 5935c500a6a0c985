import type { Readable } from "node:stream";
import { noteGarbage } from "../base/garbage.ts";
import { deferred } from "../base/waiting.ts";
import { Bytes, type Span } from "../event/bytes.ts";
import { Writer } from "../event/writer.ts";
import { SHARED_READ, sharedReads } from "./shared-reads.ts";

/** The bytes that have arrived and are not used up. A consumer moves `start` past what it is done with. */
export interface Inbox extends Span {
  start: number;
  /** No more will come. */
  readonly ended: boolean;
  /** Ends the reading after this call. */
  stop(): void;
}

/** Returning a promise pauses the stream. When that resolves, the consumer is called again with what it left. */
export type Consumer = (inbox: Inbox) => Promise<unknown> | undefined;

/** When its plugin closes, a stream is read on until it has been quiet for a moment, but not for long. */
const QUIET_MS = 50;
const LONGEST_DRAIN_MS = 1000;

/** Feeds a stream to `consume` until it ends or `closing` aborts. Rejects with what `consume` throws. */
export function readStream(stream: Readable, closing: AbortSignal, consume: Consumer): Promise<void> {
  return new StreamReader(stream, consume).run(closing);
}

class StreamReader implements Inbox {
  source = Bytes.of("");
  start = 0;
  end = 0;
  ended = false;

  /** Holds the start of a message that is not whole yet. Whole messages are read where they arrived. */
  private readonly leftover = new Writer();
  private readonly done = deferred();
  private waiting = false;
  private finished = false;
  private reads = 0;

  constructor(
    private readonly stream: Readable,
    private readonly consume: Consumer,
  ) {}

  async run(closing: AbortSignal): Promise<void> {
    const { stream } = this;
    const onSharedRead = (size: number) => this.take(sharedReads, size);
    const onData = (chunk: Buffer) => {
      noteGarbage(chunk.length);
      this.take(new Bytes(chunk), chunk.length);
    };
    const onEnd = () => this.endInput();
    const onClosing = () => this.drain(performance.now() + LONGEST_DRAIN_MS);
    stream.on(SHARED_READ, onSharedRead).on("data", onData).on("end", onEnd).on("close", onEnd).resume();
    closing.addEventListener("abort", onClosing);
    if (stream.destroyed || closing.aborted) onClosing();
    try {
      await this.done.promise;
    } finally {
      this.finished = true;
      stream.off(SHARED_READ, onSharedRead).off("data", onData).off("end", onEnd).off("close", onEnd).pause();
      closing.removeEventListener("abort", onClosing);
      this.leftover.release();
    }
  }

  stop(): void {
    this.finished = true;
    this.done.resolve();
  }

  private drain(deadline: number): void {
    const { reads } = this;
    // Behind a full buffer, reading on would only overfill it.
    if (this.waiting || performance.now() > deadline) this.endInput();
    else setTimeout(() => (this.reads === reads ? this.endInput() : this.drain(deadline)), QUIET_MS);
  }

  private endInput(): void {
    if (this.ended) return;
    this.ended = true;
    this.stream.pause();
    this.feed();
  }

  private take(bytes: Bytes, size: number): void {
    const { leftover } = this;
    this.reads++;
    if (leftover.length > 0) leftover.copy(bytes, 0, size);
    this.source = leftover.length > 0 ? leftover.bytes : bytes;
    this.start = 0;
    this.end = leftover.length > 0 ? leftover.length : size;
    this.feed();
  }

  private feed(): void {
    if (this.waiting || this.finished) return;
    try {
      const wait = this.consume(this);
      this.keepLeftover();
      if (wait) this.pauseFor(wait);
      else if (this.ended) this.stop();
      else if (!this.finished && this.stream.isPaused()) this.stream.resume();
    } catch (error) {
      this.finished = true;
      this.done.reject(error);
    }
  }

  private pauseFor(wait: Promise<unknown>): void {
    this.waiting = true;
    this.stream.pause();
    wait.then(() => {
      this.waiting = false;
      this.feed();
    }, this.done.reject);
  }

  private keepLeftover(): void {
    const { leftover, source, start, end } = this;
    if (start === end) leftover.release();
    else if (source !== leftover.bytes) leftover.copy(source, start, end);
    else if (start > 0) leftover.length = source.buffer.copy(source.buffer, 0, start, end);
    this.source = leftover.bytes;
    this.start = 0;
    this.end = leftover.length;
  }
}
