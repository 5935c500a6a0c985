import dgram from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { type ClientTls, handshake, type Log, messageOf, milliseconds } from "../../../lib/index.ts";
import { Link } from "./link.ts";
import { logIn } from "./log-in.ts";
import type { Message } from "./messages.ts";
import type { ForwardSettings, ServerSettings } from "./params.ts";

const AN_ACK =
  "an ack; ack_response_timeout sets the wait, and a receiver that never acks needs require_ack_response false";
/** So few that their acks fit the socket's buffer, and the receiver never has to wait for us to read. */
const MESSAGES_IN_FLIGHT = 256;

/** The receiver was reached, and then did not take what was sent. */
export class NotTaken extends Error {}

/** One receiver: its connections, and whether it is thought to be up. */
export class Server {
  readonly weight: number;
  readonly standby: boolean;
  readonly name: string;
  private readonly idle: Link[] = [];
  private readonly busy = new Set<Link>();
  private checking = false;
  private failedAt: number | undefined;

  constructor(
    private readonly address: ServerSettings,
    private readonly settings: ForwardSettings,
    private readonly tls: ClientTls | undefined,
    private readonly log: Log,
  ) {
    this.weight = address.weight;
    this.standby = address.standby;
    this.name = address.name ?? `${address.host}:${address.port}`;
  }

  get up(): boolean {
    return this.failedAt === undefined || performance.now() > this.failedAt + this.settings.recover_wait * 1000;
  }

  get sending(): boolean {
    return this.busy.size > 0;
  }

  private async takeLink(): Promise<Link> {
    const oldest = performance.now() - (this.settings.keepalive_timeout ?? Number.POSITIVE_INFINITY) * 1000;
    for (let link = this.idle.pop(); link; link = this.idle.pop()) {
      if (link.usable && link.openedAt > oldest) return link;
      link.close();
    }
    const link = await Link.open(this.address, this.settings, this.tls);
    await logIn(link, this.address, this.settings).catch((error: unknown) => {
      link.close();
      throw error;
    });
    return link;
  }

  async send(messages: readonly Message[]): Promise<void> {
    const { keepalive, require_ack_response, send_timeout } = this.settings;
    let link: Link | undefined;
    try {
      link = await this.takeLink();
      this.busy.add(link);
      for (let at = 0; at < messages.length; at += MESSAGES_IN_FLIGHT)
        await this.exchange(link, messages.slice(at, at + MESSAGES_IN_FLIGHT));
      if (keepalive) this.idle.push(link);
      else if (require_ack_response) link.close();
      else await link.finish(send_timeout);
    } catch (error) {
      link?.close();
      this.failedAt = performance.now();
      throw new (link ? NotTaken : Error)(`${this.name}: ${messageOf(error)}`);
    } finally {
      if (link) this.busy.delete(link);
    }
    if (this.failedAt !== undefined) this.log.info("a server takes events again", { server: this.name });
    this.failedAt = undefined;
  }

  private async exchange(link: Link, messages: readonly Message[]): Promise<void> {
    await link.send(
      messages.flatMap(({ pieces }) => pieces),
      this.settings.send_timeout,
    );
    const awaited = new Set(messages.flatMap(({ ack }) => ack ?? []));
    while (awaited.size > 0) {
      const answer = await link.receive(this.settings.ack_response_timeout, AN_ACK);
      const ack = typeof answer === "object" && answer !== null && "ack" in answer ? answer.ack : undefined;
      if (!awaited.delete(handshake.textOf(ack))) {
        throw new Error(
          Array.isArray(answer) && handshake.textOf(answer[0]) === "HELO"
            ? "the receiver wants a <security> handshake"
            : "the receiver's answer is not the ack that was asked for",
        );
      }
    }
  }

  /** Keeps a server that has failed out of turn for as long as it does not answer, so that no chunk waits on it. */
  async checkPulse(): Promise<void> {
    if (this.failedAt === undefined || this.checking) return;
    this.checking = true;
    try {
      if (this.settings.heartbeat_type === "udp") await this.udpHeartbeat();
      else (await Link.open(this.address, { ...this.settings, connect_timeout: this.patience }, this.tls)).close();
      if (this.up) this.failedAt = undefined;
    } catch {
      if (this.failedAt !== undefined) this.failedAt = performance.now();
    }
    this.checking = false;
  }

  /** Short enough that a heartbeat fails before `recover_wait` runs out. */
  private get patience(): number {
    return Math.max(Math.min(this.settings.connect_timeout, this.settings.recover_wait / 2), 0.5);
  }

  private async udpHeartbeat(): Promise<void> {
    const { address, family } = await lookup(this.address.host);
    const socket = dgram.createSocket(family === 6 ? "udp6" : "udp4");
    socket.send(Buffer.of(0), this.address.port, address);
    await once(socket, "message", { signal: AbortSignal.timeout(milliseconds(this.patience)) }).finally(() =>
      socket.close(),
    );
  }

  close(): void {
    for (const link of [...this.idle, ...this.busy]) link.close();
  }
}
