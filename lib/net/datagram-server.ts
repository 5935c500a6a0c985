// UDP for inputs. A sender cannot be made to wait, so whatever the router cannot take is counted.
import type { Socket } from "node:dgram";
import type { Context } from "../plugin/context.ts";
import { kernelDrops } from "./kernel-drops.ts";
import { peerAddress } from "./tcp-server.ts";
import { listenUdp, type UdpSettings } from "./udp-server.ts";

/** Room for a burst while the router is busy. Linux grants no more than `net.core.rmem_max`. */
const USUAL_RECEIVE_BUFFER = 4 << 20;
const COUNT_EVERY_SECONDS = 5;

/** Make it in `open`. `take` is given each datagram that is admitted, and may keep it. */
export class DatagramServer {
  private socket: Socket | undefined;
  private freshDrops: (() => Promise<number>) | undefined;
  private busy = false;

  constructor(
    private readonly settings: UdpSettings,
    private readonly context: Context,
    private readonly take: (datagram: Buffer, address: string, port: number) => void,
  ) {
    context.every(COUNT_EVERY_SECONDS, () => this.countKernelDrops());
  }

  async start(): Promise<void> {
    const { bind, port, receiveBufferSize = USUAL_RECEIVE_BUFFER } = this.settings;
    const { log } = this.context;
    this.socket = await listenUdp({ bind, port, receiveBufferSize }, log, (datagram, peer) => {
      if (this.admits()) this.take(datagram, peerAddress({ remoteAddress: peer.address }), peer.port);
      else this.drop("backpressure", 1, "the router cannot take them");
    });
    this.freshDrops = await kernelDrops(this.socket.address().port);
    log.info("listening", { bind, port, udp: true });
  }

  private admits(): boolean {
    if (this.busy) return false;
    const ready = this.context.router.ready();
    this.busy = ready !== undefined;
    ready?.then(() => {
      this.busy = false;
    });
    return !this.busy;
  }

  private drop(reason: string, count: number, cause: string): void {
    this.context.counters.drop(reason, count);
    this.context.log.warnRarely("datagrams are discarded", { cause, count });
  }

  private async countKernelDrops(): Promise<void> {
    const count = await this.freshDrops?.();
    if (count) this.drop("socket_overflow", count, "they overflowed receive_buffer_size or net.core.rmem_max");
  }

  async close(): Promise<void> {
    // This takes several turns of the event loop, in which datagrams that were waiting are still read.
    await this.countKernelDrops();
    this.socket?.close();
  }
}
