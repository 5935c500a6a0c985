import {
  ClientNetwork,
  type Context,
  clientNetworkParams,
  type Input,
  type LineFeed,
  param,
  peerAddress,
  type Settings,
  TcpServer,
} from "../../../lib/index.ts";
import { originOf, type SenderSettings } from "./senders.ts";

export const streamParams = {
  delimiter: param.name("What ends a message.").default("\n"),
  security: param
    .section("Admits only the listed senders.", {
      client: param.section("A sender, or a network of them.", clientNetworkParams).many(1),
    })
    .optional(),
  send_keepalive_packet: param.ignored("TCP keep-alive is always on."),
};

export type StreamSettings = ConstructorParameters<typeof TcpServer>[0] &
  Pick<Settings<typeof streamParams>, "security"> &
  SenderSettings;

/** Feeds each TCP connection to the parser. */
export function serveStreams(settings: StreamSettings, feed: LineFeed, { log }: Context): Input {
  const clients = settings.security?.client.map((client) => new ClientNetwork(client));
  const server = new TcpServer(settings, log, async (socket) => {
    const address = peerAddress(socket);
    if (clients && !clients.some((client) => client.has(address))) {
      socket.destroy();
      throw new Error("no <client> covers the sender");
    }
    await feed.read(socket, await originOf(settings, address));
  });
  return {
    async start() {
      for (const client of clients ?? []) await client.resolve();
      await server.start();
    },
    close: () => server.close(),
  };
}
