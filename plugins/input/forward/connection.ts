import type { Socket } from "node:net";
import {
  addTimeAndRecord,
  BadInput,
  type Batch,
  Bytes,
  bothReceipts,
  type Context,
  decompress,
  type ForwardMessage,
  hostNameOf,
  type Inbox,
  JsonReader,
  JsonScanner,
  MessagePackScanner,
  messageOf,
  Packed,
  pack,
  peerAddress,
  type Receipt,
  readEntries,
  readForwardMessage,
  readStream,
  type Span,
  spanOf,
  TooLarge,
  toJson,
  Writer,
} from "../../../lib/index.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import type { ForwardSettings } from "./params.ts";

type ConnectionSettings = Partial<ForwardSettings> &
  Pick<ForwardSettings, "chunk_size_limit" | "decompression_size_limit">;

const json = new JsonReader();
const transcoded = new Writer();
/** A sender that asks for acks and never reads them is not read either. */
const MOST_UNREAD_ACKS = 1 << 20;

/** One sender's stream of messages, and the acks that go back in the same order. */
export class Connection {
  private scanner: JsonScanner | MessagePackScanner | undefined;
  private readonly extras = new Map<string, string>();
  /** Settles when every message so far has been answered. */
  private answered: Promise<unknown> = Promise.resolve();
  /** The acks that wait for the same receipt, which leave in one write. */
  private acks: { readonly receipt: Receipt; readonly out: Writer } | undefined;
  private messages = 0;

  constructor(
    private readonly socket: Socket,
    private readonly settings: ConnectionSettings,
    private readonly context: Context,
  ) {}

  async serve(gatekeeper: Gatekeeper | undefined): Promise<void> {
    const { source_address_key, source_hostname_key } = this.settings;
    const address = peerAddress(this.socket);
    if (source_address_key) this.extras.set(source_address_key, address);
    if (source_hostname_key) this.extras.set(source_hostname_key, await hostNameOf(address));
    const passes = gatekeeper?.challenge(this.socket);
    try {
      await readStream(this.socket, this.context.closing, (inbox) =>
        !passes || passes(inbox) ? this.consume(inbox) : undefined,
      );
    } finally {
      await this.answered;
    }
  }

  private consume(inbox: Inbox): Promise<unknown> | undefined {
    const { socket, settings } = this;
    if (socket.writableLength > MOST_UNREAD_ACKS && !inbox.ended)
      return new Promise((resolve) => socket.once("drain", resolve).once("close", resolve));
    while (!(settings.deny_keepalive && this.messages > 0)) {
      const end = this.findMessage(inbox);
      if (end < 0) return undefined;
      const message = this.decode(inbox.source, inbox.start, end);
      const stated = settings.tag ?? message.tag;
      const tag = settings.add_tag_prefix ? `${settings.add_tag_prefix}.${stated}` : stated;
      const busy = this.context.router.ready(tag);
      if (busy) return busy;
      inbox.start = end;
      this.messages++;
      if (message.compressed) return this.takeCompressed(message, message.compressed, tag);
      this.answer(
        message.chunk,
        message.single ? this.takeSingle(message.entries, tag) : this.takeEntries(message.entries, tag),
      );
    }
    inbox.stop();
    return undefined;
  }

  /** Moves to the next message, and returns its end, or -1 if it is not whole yet. */
  private findMessage(inbox: Inbox): number {
    const { view } = inbox.source;
    const { chunk_size_limit, chunk_size_warn_limit = chunk_size_limit } = this.settings;
    // Between messages there may be nil, which is a heartbeat, or JSON's white space.
    while (inbox.start < inbox.end && isFiller(view.getUint8(inbox.start))) inbox.start++;
    if (inbox.start === inbox.end) return -1;
    this.scanner ??= view.getUint8(inbox.start) === 0x5b ? new JsonScanner() : new MessagePackScanner();
    const size = this.scanner.measure(view, inbox.start, inbox.end);
    if (Math.max(size, this.scanner.size) > chunk_size_limit)
      throw new TooLarge(`a message is over chunk_size_limit (${chunk_size_limit} bytes)`);
    if (size > chunk_size_warn_limit)
      this.context.log.warnRarely("a message is over chunk_size_warn_limit", { size, peer: peerAddress(this.socket) });
    if (size < 0 && inbox.ended) throw new BadInput("the connection ended in the middle of a message");
    return size < 0 ? -1 : inbox.start + size;
  }

  private decode(source: Bytes, start: number, end: number): ForwardMessage {
    if (!(this.scanner instanceof JsonScanner)) return readForwardMessage(source, start, end);
    transcoded.release();
    json.open(source, start, end).read(transcoded);
    return readForwardMessage(transcoded.bytes, 0, transcoded.length);
  }

  private async takeCompressed({ entries, chunk }: ForwardMessage, encoding: string, tag: string): Promise<void> {
    const compressed = Buffer.from(entries.source.buffer.subarray(entries.start, entries.end));
    const content = await decompress(encoding, compressed, this.settings.decompression_size_limit);
    this.answer(chunk, this.takeEntries(spanOf(content), tag));
  }

  private takeSingle(entry: Span, tag: string): Receipt {
    const { router } = this.context;
    const mark = router.events.mark();
    try {
      addTimeAndRecord(entry.source, entry.start, entry.end, router.events, tag);
      if (this.extras.size > 0) router.events.edit(mark, (event) => event.merge(this.extras));
    } catch (error) {
      this.context.rejectUnparsed(tag, entry, messageOf(error), true);
    }
    return router.submit();
  }

  private takeEntries(entries: Span, tag: string): Receipt {
    const { context } = this;
    let rejected: Receipt;
    const reject = (entry: Span, reason: string) => {
      context.rejectUnparsed(tag, entry, reason, true);
      rejected = context.router.submit();
    };
    const receipt = readEntries(entries, tag, reject, (batch) => this.emit(batch));
    return bothReceipts(receipt, rejected);
  }

  private emit(batch: Batch): Receipt {
    const { router } = this.context;
    if (this.extras.size === 0) return router.emit(batch);
    batch.forEach((event) => {
      event.merge(this.extras);
      router.events.addEvent(event);
    });
    return router.submit();
  }

  private answer(chunk: Buffer | undefined, receipt: Receipt): void {
    if (!this.acks || this.acks.receipt !== receipt) {
      const acks = { receipt, out: new Writer() };
      this.acks = acks;
      // Without its receipt there is no ack, and the closed connection tells the sender so.
      this.answered = Promise.all([this.answered, receipt]).then(
        () => this.send(acks),
        () => this.socket.destroy(),
      );
    }
    if (!chunk) return;
    const ack = { ack: new Packed(new Bytes(chunk), 0, chunk.length) };
    if (this.scanner instanceof JsonScanner) this.acks.out.text(toJson(ack));
    else pack.packValue(this.acks.out, ack);
  }

  private send(acks: { readonly out: Writer }): void {
    if (this.acks === acks) this.acks = undefined;
    if (acks.out.length > 0 && this.socket.writable) this.socket.write(acks.out.finish());
  }
}

const isFiller = (byte: number) =>
  byte === pack.NIL || byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
