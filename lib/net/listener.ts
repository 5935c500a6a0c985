// Listening sockets belong to the process, not to a plugin, so that a reload hands them over without refusing anyone.
import { once } from "node:events";
import net from "node:net";

export interface Address {
  /** A host, or the absolute path of a Unix socket. */
  readonly bind: string;
  readonly port: number;
  readonly backlog?: number | undefined;
}

class Listener {
  onConnection: ((socket: net.Socket) => void) | undefined;
  /** Connections that came between two owners. */
  readonly parked: net.Socket[] = [];
  readonly server = net.createServer({ pauseOnConnect: true, allowHalfOpen: true, noDelay: true }, (socket) => {
    // Every error ends in "close", which is where owners look.
    socket.on("error", () => socket.destroy());
    if (this.onConnection) this.onConnection(socket);
    else this.parked.push(socket);
  });
}

const listeners = new Map<string, Listener>();
let handingOver = false;

function closeUnowned(port?: number): void {
  for (const [key, listener] of listeners) {
    if (listener.onConnection || (port !== undefined && !key.endsWith(` ${port}`))) continue;
    listeners.delete(key);
    listener.server.close();
    for (const socket of listener.parked) socket.destroy();
  }
}

/** Connections arrive paused. Returns the function that stops them coming. */
export async function listen(
  { bind, port, backlog }: Address,
  onConnection: (socket: net.Socket) => void,
): Promise<() => void> {
  const key = `${bind} ${port}`;
  const inherited = listeners.get(key);
  const listener = inherited && !inherited.onConnection ? inherited : new Listener();
  listener.onConnection = onConnection;
  if (listener !== inherited) {
    closeUnowned(port);
    const place = bind.startsWith("/") ? { path: bind } : { host: bind, port };
    await once(listener.server.listen({ ...place, backlog: backlog ?? 4096 }), "listening");
    // Running out of descriptors fails one accept, not the listener.
    listener.server.on("error", () => undefined);
    listeners.set(key, listener);
  }
  for (const socket of listener.parked.splice(0)) if (!socket.destroyed) onConnection(socket);
  return () => {
    listener.onConnection = undefined;
    if (!handingOver) closeUnowned();
  };
}

/** While `work` runs, a socket that loses its owner stays open for the next. */
export async function handOverListeners<Result>(work: () => Promise<Result>): Promise<Result> {
  handingOver = true;
  try {
    return await work();
  } finally {
    handingOver = false;
    closeUnowned();
  }
}
