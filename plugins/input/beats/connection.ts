import type { Socket } from "node:net";
import {
  BadInput,
  type Bytes,
  type Context,
  decompress,
  type Inbox,
  loadLines,
  milliseconds,
  type Origin,
  readStream,
  spanOf,
} from "../../../lib/index.ts";
import { ackFrame, type Frame, frameAt } from "./frames.ts";
import type { BeatsSettings } from "./params.ts";

const { Messages, MessageParser } = await loadLines();

/** A sender that never reads its acks is not read either. */
const MOST_UNREAD_ACKS = 1 << 16;

/** One Beat's stream of windows, and the acks that go back in the same order. */
export class Connection {
  private readonly messages = new Messages();
  private readonly origin: Origin;
  /** How many events the open window still lacks. */
  private awaited = 0;
  /** The last sequence number of each window that is whole but not yet submitted. */
  private ended: number[] = [];
  /** Windows that have been begun and not acknowledged. */
  private unanswered = 0;
  private answered: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly socket: Socket,
    private readonly settings: BeatsSettings,
    private readonly parser: InstanceType<typeof MessageParser>,
    private readonly context: Context,
  ) {
    this.origin = { tag: settings.tag ?? "beats" };
  }

  async serve(): Promise<void> {
    // An ack of 0 says "still here". Without it, a Beat that is kept waiting gives up and sends its window again.
    const timer = setInterval(
      () => this.unanswered > 0 && this.socket.writableLength === 0 && this.send(0),
      milliseconds(this.settings.keepalive_interval),
    );
    try {
      await readStream(this.socket, this.context.closing, (inbox) => this.consume(inbox));
    } finally {
      await this.answered;
      clearInterval(timer);
    }
  }

  private consume(inbox: Inbox): Promise<unknown> | undefined {
    const { socket, settings } = this;
    if (socket.writableLength > MOST_UNREAD_ACKS && !inbox.ended)
      return new Promise((resolve) => socket.once("drain", resolve).once("close", resolve));
    const { source } = inbox;
    const next = () => frameAt(source.view, inbox.start, inbox.end, settings.frame_size_limit);
    const busy = this.context.router.ready(settings.metadata_as_tag ? undefined : settings.tag);
    try {
      for (let frame = next(); frame; frame = next()) {
        if (busy && frame.type !== "W") return busy;
        inbox.start = frame.end;
        if (frame.type === "C") return this.takeCompressed(Buffer.from(source.buffer.subarray(frame.start, frame.end)));
        this.take(frame);
      }
    } finally {
      this.submit(source);
    }
    if (inbox.ended && inbox.start < inbox.end) throw new BadInput("the connection ended in the middle of a frame");
    return busy;
  }

  private async takeCompressed(compressed: Buffer): Promise<void> {
    const { decompression_size_limit, frame_size_limit } = this.settings;
    const { source, end } = spanOf(await decompress("deflate", compressed, decompression_size_limit));
    try {
      for (let at = 0; at < end; ) {
        const frame = frameAt(source.view, at, end, frame_size_limit);
        if (!frame || frame.type === "C")
          throw new BadInput("a compressed frame must hold whole frames, none of them compressed");
        this.take(frame);
        at = frame.end;
      }
    } finally {
      this.submit(source);
    }
  }

  private take({ type, number, start, end }: Frame): void {
    if (type === "W") {
      if (this.awaited > 0) throw new BadInput("a window began before the last had all its events");
      this.awaited = number;
      if (number > 0) this.unanswered++;
      return;
    }
    if (this.awaited === 0) throw new BadInput("an event came outside any window");
    this.messages.add(this.origin, start, end, 0);
    if (--this.awaited === 0) this.ended.push(number);
  }

  /** Hands in the events that have been taken from `source`. */
  private submit(source: Bytes): void {
    const { messages, ended } = this;
    if (messages.count === 0) return;
    this.ended = [];
    messages.source = source;
    this.parser.parse(messages);
    // Without its receipt there is no ack, and the closed connection tells the sender so.
    this.answered = Promise.all([this.answered, this.context.router.submit()]).then(
      () => {
        for (const sequence of ended) this.send(sequence);
        this.unanswered -= ended.length;
      },
      () => this.socket.destroy(),
    );
  }

  private send(sequence: number): void {
    if (this.socket.writable) this.socket.write(ackFrame(sequence));
  }
}
