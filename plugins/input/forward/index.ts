import type { Socket } from "node:dgram";
import type net from "node:net";
import { defineInput, ignore, listenUdp, TcpServer } from "../../../lib/index.ts";
import { Connection } from "./connection.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { params } from "./params.ts";

const HEARTBEAT = Buffer.of(0);

export default defineInput({
  type: "forward",
  summary: "Takes events in Fluentd's forward protocol, and acknowledges them once they are safe.",
  params,
  open(settings, context) {
    const gatekeeper = settings.security && new Gatekeeper(settings.security, !settings.deny_keepalive);
    const serve = (socket: net.Socket) => new Connection(socket, settings, context).serve(gatekeeper);
    const server = new TcpServer(settings, context.log, serve, { usesReadStream: true });
    let heartbeats: Socket | undefined;
    return {
      async start() {
        await gatekeeper?.start();
        heartbeats = await listenUdp(settings, context.log, (message, { port, address }) => {
          // An answer is itself a heartbeat, so two routers that answered each other's port would never stop.
          if (message.length <= 1 && port !== 0 && port !== settings.port)
            heartbeats?.send(HEARTBEAT, port, address, ignore);
        });
        await server.start().catch((error: unknown) => {
          heartbeats?.close();
          throw error;
        });
      },
      close() {
        heartbeats?.close();
        return server.close();
      },
    };
  },
});
