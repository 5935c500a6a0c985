import type net from "node:net";
import type { Log } from "../base/log.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { messageOf } from "../event/bad-input.ts";
import { listen } from "./listener.ts";

export const transportParams = {
  linger_timeout: param.ignored("Connections are always closed in order."),
  receive_buffer_size: param.size("The system's receive buffer for a UDP socket.").optional(),
};

/** The parameters of every input that listens on TCP. */
export function serverParams(defaultPort: number) {
  return {
    port: param.port("The port to listen on.").default(defaultPort),
    bind: param.name("The address to listen on.").default("0.0.0.0"),
    backlog: param.integer("How many connections may wait to be accepted.", 1).optional(),
    max_connections: param.integer("Further connections are closed at once.", 1).default(10_000),
    transport: param.section("How connections are carried.", {
      protocol: param.choice("The protocol.", ["tcp"]).argument().default("tcp"),
      ...transportParams,
    }),
    blocking_timeout: param.ignored("It is about Fluentd's event loop."),
  };
}

type ServerSettings = Settings<ReturnType<typeof serverParams>>;
export type TcpSettings = Pick<ServerSettings, "port" | "bind" | "backlog" | "max_connections"> & {
  readonly transport: Omit<ServerSettings["transport"], "protocol"> & { readonly protocol: string };
};

/** An IPv4 peer of a dual-stack socket is written as plain IPv4. */
export function peerAddress(socket: { readonly remoteAddress?: string | undefined }): string {
  return (socket.remoteAddress ?? "").replace(/^::ffff:(?=\d+\.)/, "");
}

/** Serves each connection with `serve`, and closes it when that settles. Connections arrive paused. */
export class TcpServer {
  private readonly connections = new Map<net.Socket, Promise<void>>();
  private stopListening: (() => void) | undefined;

  constructor(
    private readonly settings: TcpSettings,
    private readonly log: Log,
    private readonly serve: (socket: net.Socket) => Promise<unknown>,
  ) {}

  async start(): Promise<void> {
    const { bind, port } = this.settings;
    this.stopListening = await listen(this.settings, (socket) => this.accept(socket));
    this.log.info("listening", { bind, port });
  }

  private accept(socket: net.Socket): void {
    const { max_connections } = this.settings;
    if (this.connections.size >= max_connections) {
      this.log.warnRarely("a connection is refused, as max_connections are open", {
        max_connections,
        peer: peerAddress(socket),
      });
      socket.destroy();
      return;
    }
    // Finds peers that vanished without a word, while a quiet one may stay for as long as it likes.
    socket.setKeepAlive(true, 60_000);
    this.connections.set(socket, this.attend(socket));
  }

  private async attend(socket: net.Socket): Promise<void> {
    const peer = peerAddress(socket);
    await this.serve(socket).catch((error: unknown) =>
      this.log.warnRarely("a connection is closed", { peer, reason: messageOf(error) }),
    );
    socket.destroySoon();
    this.connections.delete(socket);
  }

  /** Waits for the open connections, so `serve` must end once its plugin is closing. */
  async close(): Promise<void> {
    this.stopListening?.();
    await Promise.all(this.connections.values());
  }
}
