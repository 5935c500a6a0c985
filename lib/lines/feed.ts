// How an input that carries text or bytes feeds its parser: cut into messages, decode, tidy, join, parse.
import type { Readable } from "node:stream";
import { milliseconds } from "../base/waiting.ts";
import { BadInput } from "../event/bad-input.ts";
import type { Bytes, Span } from "../event/bytes.ts";
import type { Text } from "../event/text.ts";
import { Writer } from "../event/writer.ts";
import { readStream } from "../net/stream-reader.ts";
import type { Context } from "../plugin/context.ts";
import type { Encoding } from "./encoding.ts";
import { delimited, type Framer, type FrameSink, type Framing, messagePackValues, type Unread } from "./framing.ts";
import { Joiner, type JoinRule } from "./joiner.ts";
import { MessageParser, type ParsingOptions } from "./message-parser.ts";
import { type Message, Messages, type Origin } from "./messages.ts";
import { USUAL_WAIT_SECONDS } from "./params.ts";

export interface FeedOptions extends ParsingOptions {
  /** What ends a line. By default, a newline. */
  readonly delimiter?: string | undefined;
  /** Takes the place of lines. */
  readonly framing?: Framing | undefined;
  readonly encoding?: Encoding | undefined;
  /** Nobody waits for a receipt, so small reads may wait a moment for others, to share a write and a sync. */
  readonly lingers?: boolean | undefined;
  /** Hands each message on as it came, with its line ending. */
  readonly verbatim?: boolean | undefined;
  /** The most bytes that a message may hold. A longer one is rejected, and only its start is kept. */
  readonly limit?: number | undefined;
  /** The setting to name when that happens. */
  readonly limitSetting?: string | undefined;
  /** Joins lines before they are parsed. Without it, a multiline parser's own rule does. */
  readonly join?: JoinRule | undefined;
  /** How long a multiline parser's event waits for another line. */
  readonly waitSeconds?: number | undefined;
}

const USUAL_LIMIT = 16 << 20;
const LINGER_MS = 10;
const WORTH_A_WRITE = 32 << 10;
const KEPT_OF_LONG_MESSAGE = 1024;
/** Without a first line to go by, all the lines in hand are parsed again at each new one. */
const MOST_LINES_ON_TRIAL = 1000;
const BOM = 0xefbbbf;

/** Takes off what is no part of a line: NULs and a byte order mark before it, and NULs and a line ending after it. */
function tidy(view: DataView, message: Message): void {
  let { start, end } = message;
  while (start < end && view.getUint8(start) === 0) start++;
  if (start + 3 <= end && view.getUint8(start) === 0xef && (0xef0000 | view.getUint16(start + 1)) === BOM) start += 3;
  while (start < end && view.getUint8(end - 1) === 0) end--;
  if (start < end && view.getUint8(end - 1) === 0x0a) end--;
  if (start < end && view.getUint8(end - 1) === 0x0d) end--;
  message.start = start;
  message.end = end;
}

/** One for each input. Make it in `open`. */
export class LineFeed {
  readonly limit: number;
  readonly join: JoinRule | undefined;
  /** @internal */
  readonly framing: Framing;
  /** @internal */
  readonly parser: MessageParser;
  private readonly decoded = new Writer();
  private readonly datagrams = new Messages();
  private readonly datagramBytes = new Writer();
  private lingering: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly options: FeedOptions,
  ) {
    const { parser, encoding, delimiter = "\n" } = options;
    this.limit = options.limit ?? USUAL_LIMIT;
    this.framing =
      options.framing ??
      parser.framing ??
      (parser.binary ? messagePackValues : delimited(encoding?.encode(delimiter) ?? delimiter, encoding?.unit));
    this.parser = new MessageParser(context, options, options.join?.mark);
    this.join = options.join ?? this.parsersRule();
  }

  private parsersRule(): JoinRule | undefined {
    const { parser, waitSeconds = USUAL_WAIT_SECONDS } = this.options;
    const { multiline, timeout } = parser;
    if (!multiline) return undefined;
    const starts = multiline.isFirstLine?.bind(multiline);
    const isWhole = multiline.isWhole?.bind(multiline) ?? ((text: Text) => this.parser.accepts(text));
    return starts
      ? { starts, needsStart: true, mostLines: Number.POSITIVE_INFINITY, waitSeconds, timeout }
      : { isWhole, mostLines: MOST_LINES_ON_TRIAL, waitSeconds, timeout };
  }

  /** For an input that does its own reading. `offset` is where in the stream it starts. */
  stream(origin: Origin, offset = 0): LineStream {
    return new LineStream(this, origin, offset);
  }

  /**
   * Reads a stream to its end, or until the plugin closes, pausing while the router pushes back. Resolves once all its
   * events have their receipt, with whether every one was stored. Rejects with a `BadInput` if the framing is lost; the
   * caller then closes the stream.
   */
  async read(readable: Readable, origin: Origin): Promise<boolean> {
    const { router, closing } = this.context;
    const stream = this.stream(origin);
    const receipts = new Set<Promise<unknown>>();
    let stored = true;
    let paused = false;
    const submit = () => {
      const receipt = router.submit();
      receipts.add(receipt);
      receipt.catch(() => (stored = false)).then(() => receipts.delete(receipt));
    };
    const flush = () => {
      // While the stream is paused, the next line may be waiting in it.
      if (paused) return;
      stream.flush();
      submit();
    };
    const timer = this.join && setTimeout(flush, milliseconds(this.join.waitSeconds));
    try {
      await readStream(readable, closing, (inbox) => {
        const wait = router.ready();
        paused = wait !== undefined;
        if (wait) return wait;
        stream.take(inbox);
        if (this.options.lingers && router.events.size < WORTH_A_WRITE) this.linger();
        else submit();
        timer?.refresh();
        return undefined;
      });
    } finally {
      clearTimeout(timer);
      stream.flush();
      submit();
      await Promise.allSettled(receipts);
    }
    return stored;
  }

  /** Takes a message that needs no framing. Those that come close together are parsed together, and submitted. */
  datagram({ source, start, end }: Span, origin: Origin): void {
    const { datagrams, datagramBytes } = this;
    if (end - start > this.limit) {
      this.rejectLong(origin, source, start, end);
      this.context.router.submit();
      return;
    }
    datagrams.add(origin, datagramBytes.length, datagramBytes.length + end - start, 0);
    datagramBytes.copy(source, start, end);
    if (datagramBytes.length < 8 * WORTH_A_WRITE) this.linger();
    else this.flushDatagrams();
  }

  private linger(): void {
    this.lingering ??= setTimeout(() => this.flushDatagrams(), LINGER_MS);
  }

  /** An input that takes datagrams calls this as it closes. */
  flushDatagrams(): Promise<unknown> {
    clearTimeout(this.lingering);
    this.lingering = undefined;
    this.datagrams.source = this.datagramBytes.bytes;
    this.deliver(this.datagrams);
    this.datagramBytes.release();
    return this.context.router.submit();
  }

  /** @internal */
  deliver(messages: Messages, joiner?: Joiner): void {
    const { parser, encoding } = this.options;
    if (!parser.binary && !this.options.verbatim) {
      if (encoding) this.decode(messages, encoding);
      for (let index = 0; index < messages.count; index++) tidy(messages.source.view, messages.at(index));
    }
    if (joiner) joiner.add(messages);
    else this.parser.parse(messages);
    messages.clear();
    this.decoded.release();
  }

  private decode(messages: Messages, encoding: Encoding): void {
    const { decoded } = this;
    for (let index = 0; index < messages.count; index++) {
      const message = messages.at(index);
      const text = encoding.decode(messages.source.buffer.subarray(message.start, message.end));
      message.start = decoded.length;
      decoded.text(text);
      message.end = decoded.length;
    }
    messages.source = decoded.bytes;
  }

  /** @internal */
  checkStart({ source, start, end }: Span, { tag }: Origin): void {
    const { encoding, parser } = this.options;
    if (encoding || parser.binary || end - start < 2 || ![0xfffe, 0xfeff].includes(source.view.getUint16(start)))
      return;
    this.context.log.warnRarely("the text is in UTF-16: set from_encoding to UTF-16LE or UTF-16BE", { tag });
  }

  /** @internal */
  rejectLong(origin: Origin, source: Bytes, start: number, end: number): void {
    const { limitSetting } = this.options;
    const reason = `the message is longer than ${this.limit} bytes${limitSetting ? ` (${limitSetting})` : ""}`;
    const kept = { source, start, end: Math.min(end, start + KEPT_OF_LONG_MESSAGE) };
    this.reject(origin, kept, reason);
  }

  /** @internal */
  reject(origin: Origin, bytes: Span, reason: string): void {
    this.context.rejectUnparsed(origin.tag, bytes, reason);
  }
}

/** Cutting and parsing are synchronous, so all streams share this. */
const frames = new Messages();

/** The messages of one file or connection. Their events go to the router's `events`, for the caller to submit. */
export class LineStream implements FrameSink {
  private framer: Framer;
  private readonly joiner: Joiner | undefined;
  /** What to add to a place in the block in hand, to get its place in the stream. */
  private shift = 0;

  constructor(
    private readonly feed: LineFeed,
    private readonly origin: Origin,
    /** Where the first byte that is not used up lies in the stream. */
    public offset: number,
  ) {
    this.framer = feed.framing(feed.limit);
    this.joiner = feed.join && new Joiner(feed.join, origin, feed.limit, (joined) => feed.parser.parse(joined));
  }

  /** Whether lines are waiting for the rest of their event. */
  get holding(): boolean {
    return this.joiner?.holding ?? false;
  }

  /** Everything before this place has been handed to the router, so a new stream could start here. */
  get settled(): number {
    return this.joiner?.holding ? this.joiner.offset : this.offset - (this.framer.skipped ?? 0);
  }

  /**
   * Uses up the whole messages in `unread`, and all of it if it has ended, and returns how many there were. If the
   * framing is lost, it rejects the remaining bytes and throws a `BadInput`.
   */
  take(unread: Unread): number {
    const { source, end } = unread;
    this.shift = this.offset - unread.start;
    if (this.offset === 0) this.feed.checkStart(unread, this.origin);
    frames.source = source;
    let count = 0;
    try {
      this.framer.cut(unread, this);
      if (unread.ended && unread.start < end) throw new BadInput("the stream ends in the middle of a message");
    } catch (error) {
      if (error instanceof BadInput) this.feed.reject(this.origin, unread, error.message);
      this.framer = this.feed.framing(this.feed.limit);
      unread.start = end;
      throw error;
    } finally {
      this.offset = unread.start + this.shift;
      count = frames.count;
      this.feed.deliver(frames, this.joiner);
      if (unread.ended) this.flush();
    }
    return count;
  }

  /** Ends the multiline event in hand. */
  flush(): void {
    this.joiner?.flush();
  }

  /** @internal */
  message(start: number, end: number): void {
    frames.add(this.origin, start, end, start + this.shift);
  }

  /** @internal */
  tooLong(start: number, end: number): void {
    this.feed.rejectLong(this.origin, frames.source, start, end);
  }
}
