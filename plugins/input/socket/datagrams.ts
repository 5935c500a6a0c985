import {
  type Context,
  DatagramServer,
  type Input,
  type LineFeed,
  param,
  serverParams,
  spanOf,
  transportParams,
} from "../../../lib/index.ts";
import { originNamed, originOf, type SenderSettings } from "./senders.ts";

/** The parameters of every input that listens on UDP alone. */
export function datagramParams(defaultPort: number) {
  const { port, bind, blocking_timeout } = serverParams(defaultPort);
  const { receive_buffer_size, linger_timeout } = transportParams;
  return {
    port,
    bind,
    receive_buffer_size,
    transport: param.section("How datagrams are carried.", {
      protocol: param.choice("The protocol.", ["udp"]).argument().default("udp"),
      receive_buffer_size,
      linger_timeout,
    }),
    blocking_timeout,
  };
}

export const datagramLimit = param
  .size("A longer datagram is not parsed, and goes whole to `@ERROR` or the dead letters. By default none is too long.")
  .optional();

export interface DatagramSettings extends SenderSettings {
  readonly bind: string;
  readonly port: number;
  readonly message_length_limit?: number | undefined;
  readonly receive_buffer_size?: number | undefined;
  readonly transport: { readonly receive_buffer_size: number | undefined };
}

/** How many datagrams may wait for their sender's name. For further ones the address stands in, as if it had no name. */
const MOST_WAITING = 10_000;

/** Feeds each UDP datagram to the parser, as one message. */
export function serveDatagrams(settings: DatagramSettings, feed: LineFeed, context: Context): Input {
  const { bind, port, tag, message_length_limit: limit = Number.POSITIVE_INFINITY } = settings;
  const waiting = new Set<Promise<unknown>>();

  function take(datagram: Buffer, address: string): void {
    const bytes = spanOf(datagram);
    if (datagram.length > limit) {
      context.rejectUnparsed(tag, bytes, `the datagram is longer than ${limit} bytes (message_length_limit)`);
      context.router.submit();
    } else if (settings.source_hostname_key && waiting.size < MOST_WAITING) {
      const fed: Promise<unknown> = originOf(settings, address)
        .then((origin) => feed.datagram(bytes, origin))
        .finally(() => waiting.delete(fed));
      waiting.add(fed);
    } else {
      feed.datagram(bytes, originNamed(settings, address, address));
    }
  }

  const receiveBufferSize = settings.transport.receive_buffer_size ?? settings.receive_buffer_size;
  const server = new DatagramServer({ bind, port, receiveBufferSize }, context, take);
  return {
    start: () => server.start(),
    async close() {
      await server.close();
      await Promise.all(waiting);
      await feed.flushDatagrams();
    },
  };
}
