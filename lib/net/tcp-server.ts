import type net from "node:net";
import type { Log } from "../base/log.ts";
import { milliseconds } from "../base/waiting.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { messageOf } from "../event/bad-input.ts";
import { listen } from "./listener.ts";
import { withSharedReads } from "./shared-reads.ts";
import { refuseUnusedTls, serverTlsParams, TlsAcceptor } from "./tls-server.ts";

export const transportParams = {
  ...serverTlsParams,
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
    idle_timeout: param.duration("A connection that sends nothing for this long is closed.").default("1d"),
    transport: param.section("How connections are carried.", {
      protocol: param.choice("The protocol.", ["tcp", "tls"]).argument().default("tcp"),
      ...transportParams,
    }),
    blocking_timeout: param.ignored("It is about Fluentd's event loop."),
  };
}

type ServerSettings = Settings<ReturnType<typeof serverParams>>;
export type TcpSettings = Pick<ServerSettings, "port" | "bind" | "backlog" | "max_connections"> & {
  readonly idle_timeout?: number;
  readonly transport?: Omit<ServerSettings["transport"], "protocol"> & { readonly protocol: string };
};

/** An IPv4 peer of a dual-stack socket is written as plain IPv4. */
export function peerAddress(socket: { readonly remoteAddress?: string | undefined }): string {
  return (socket.remoteAddress ?? "").replace(/^::ffff:(?=\d+\.)/, "");
}

interface Connection {
  /** The secure socket, once there is one. */
  socket: net.Socket;
  serving: boolean;
  bytesAtLastLook: number;
  done?: Promise<void>;
}

/** The open connections of each plugin's servers, by the plugin's log, which is all that a server knows of it. */
const connectionsByOwner = new WeakMap<Log, Set<Connection>[]>();

export const openConnections = (log: Log) =>
  (connectionsByOwner.get(log) ?? []).reduce((sum, { size }) => sum + size, 0);

/** Serves each connection with `serve`, and closes it when that settles. Connections arrive paused, after any TLS handshake. */
export class TcpServer {
  private readonly connections = new Set<Connection>();
  private readonly tls: TlsAcceptor | undefined;
  private stopListening: (() => void) | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly settings: TcpSettings,
    private readonly log: Log,
    private readonly serve: (socket: net.Socket) => Promise<unknown>,
    /** Set it if `serve` reads only through `readStream`, which can then do without a Buffer for each read. */
    private readonly options: { readonly usesReadStream?: boolean } = {},
  ) {
    if (settings.transport?.protocol === "tls") this.tls = new TlsAcceptor(settings.transport, log);
    else if (settings.transport) refuseUnusedTls(settings.transport);
  }

  async start(): Promise<void> {
    const { bind, port, idle_timeout } = this.settings;
    await this.tls?.start();
    connectionsByOwner.set(this.log, [...(connectionsByOwner.get(this.log) ?? []), this.connections]);
    this.stopListening = await listen(this.settings, (socket) => this.accept(socket));
    if (idle_timeout) this.idleTimer = setInterval(() => this.closeIdle(), milliseconds(idle_timeout));
    this.log.info("listening", { bind, port, tls: this.tls && true });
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
    // Finds peers that vanished without a word, long before `idle_timeout` would.
    socket.setKeepAlive(true, 60_000);
    const connection: Connection = { socket, serving: false, bytesAtLastLook: -1 };
    this.connections.add(connection);
    connection.done = this.attend(connection).finally(() => this.connections.delete(connection));
  }

  private async attend(connection: Connection): Promise<void> {
    const peer = peerAddress(connection.socket);
    const socket = this.tls ? await this.tls.accept(connection.socket) : this.plain(connection.socket);
    if (!socket) return;
    connection.socket = socket;
    connection.serving = true;
    await this.serve(socket).catch((error: unknown) =>
      this.log.warnRarely("a connection is closed", { peer, reason: messageOf(error) }),
    );
    socket.destroySoon();
  }

  private plain(socket: net.Socket): net.Socket {
    return this.options.usesReadStream ? withSharedReads(socket) : socket;
  }

  private closeIdle(): void {
    for (const connection of this.connections) {
      const { socket, bytesAtLastLook } = connection;
      // A paused connection is quiet because of us.
      connection.bytesAtLastLook = socket.isPaused() ? -1 : socket.bytesRead;
      if (bytesAtLastLook < 0 || bytesAtLastLook !== connection.bytesAtLastLook) continue;
      this.log.warnRarely("a connection is closed after idle_timeout", { peer: peerAddress(socket) });
      socket.destroy();
    }
  }

  /** Waits for the open connections, so `serve` must end once its plugin is closing. */
  async close(): Promise<void> {
    this.stopListening?.();
    clearInterval(this.idleTimer);
    for (const { socket, serving } of this.connections) if (!serving) socket.destroy();
    await Promise.all(Array.from(this.connections, ({ done }) => done));
  }
}
