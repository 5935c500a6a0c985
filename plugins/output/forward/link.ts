import { lookup } from "node:dns/promises";
import { once } from "node:events";
import net from "node:net";
import tls from "node:tls";
import { decodeMultiStream } from "@msgpack/msgpack";
import { type ClientTls, milliseconds } from "../../../lib/index.ts";
import type { ForwardSettings, ServerSettings } from "./params.ts";

/** An ack or a handshake is tiny, so a peer that announces more is not speaking this protocol. */
const ANSWER_OPTIONS = {
  // Salts are random bytes, which some peers send as strings.
  rawStrings: true,
  maxStrLength: 65_536,
  maxBinLength: 65_536,
  maxArrayLength: 64,
  maxMapLength: 64,
  maxExtLength: 64,
};

/** One connection to a receiver. Any failure destroys it. */
export class Link {
  readonly openedAt = performance.now();
  private answers: AsyncIterator<unknown> | undefined;

  private constructor(private readonly socket: net.Socket) {
    socket.on("error", () => socket.destroy());
  }

  static async open(
    { host, port, name }: ServerSettings,
    settings: ForwardSettings,
    secure?: ClientTls,
  ): Promise<Link> {
    const addresses = settings.dns_round_robin ? await lookup(host, { all: true }) : [];
    const address = { host: addresses[Math.floor(Math.random() * addresses.length)]?.address ?? host, port };
    const servername = [host, name].find((candidate) => candidate && !net.isIP(candidate));
    const socket = secure ? tls.connect({ ...address, ...secure.current, servername }) : net.connect(address);
    const link = new Link(socket.setNoDelay().setKeepAlive(true, 60_000));
    await link.within(
      settings.connect_timeout,
      "connecting; connect_timeout sets this",
      once(socket, secure ? "secureConnect" : "connect"),
    );
    return link;
  }

  get usable(): boolean {
    return this.socket.writable && !this.socket.readableEnded;
  }

  private async within<Result>(seconds: number, doing: string, work: Promise<Result>): Promise<Result> {
    let timedOut: Error | undefined;
    const timer = setTimeout(() => {
      timedOut = new Error(`timed out after ${seconds} s ${doing}`);
      this.socket.destroy(timedOut);
    }, milliseconds(seconds));
    try {
      const result = await work;
      if (timedOut) throw timedOut;
      return result;
    } catch (error) {
      this.close();
      throw timedOut ?? error;
    } finally {
      clearTimeout(timer);
    }
  }

  send(pieces: readonly Uint8Array[], seconds: number): Promise<void> {
    const { socket } = this;
    const sent = new Promise<void>((resolve, reject) => {
      socket.cork();
      for (const piece of pieces.slice(0, -1)) socket.write(piece);
      socket.write(pieces.at(-1) ?? "", (error) =>
        error || socket.destroyed ? reject(error ?? new Error("the connection was closed")) : resolve(),
      );
      socket.uncork();
    });
    return this.within(seconds, "sending; send_timeout sets this", sent);
  }

  private next(): Promise<IteratorResult<unknown>> {
    this.answers ??= decodeMultiStream<undefined>(this.socket, ANSWER_OPTIONS)[Symbol.asyncIterator]();
    return this.answers.next();
  }

  /** The peer's next message, with its strings as bytes. `awaited` names it for an error. */
  async receive(seconds: number, awaited: string): Promise<unknown> {
    const { done, value } = await this.within(seconds, `waiting for ${awaited}`, this.next());
    if (done) throw new Error(`the connection was closed while waiting for ${awaited}`);
    return value;
  }

  /** Without acks, an orderly close by the peer is the only sign that it has read everything. */
  async finish(seconds: number): Promise<void> {
    this.socket.end();
    const answer = await this.within(seconds, "closing; send_timeout sets this", this.next());
    this.close();
    // A receiver that was waiting for a handshake has not taken the events.
    if (!answer.done)
      throw new Error("the receiver answered, though no ack was asked for; it may want a <security> handshake");
  }

  close(): void {
    this.socket.destroy();
  }
}
