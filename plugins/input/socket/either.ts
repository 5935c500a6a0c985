// For inputs that listen on UDP or on TCP, as the configuration chooses.
import {
  type Context,
  type Input,
  type LineFeed,
  param,
  refuseUnusedTls,
  SettingError,
  type Settings,
  transportParams,
} from "../../../lib/index.ts";
import { type DatagramSettings, serveDatagrams } from "./datagrams.ts";
import { type StreamSettings, serveStreams } from "./streams.ts";

export const eitherTransport = (usual: "udp" | "tcp") =>
  param.section("How messages are carried.", {
    protocol: param.choice("The protocol.", ["udp", "tcp", "tls"]).argument().default(usual),
    ...transportParams,
  });

type Transport = Settings<{ transport: ReturnType<typeof eitherTransport> }>;

export function serveEither(
  settings: StreamSettings & DatagramSettings & Transport,
  feed: LineFeed,
  context: Context,
): Input {
  if (settings.transport.protocol !== "udp") return serveStreams(settings, feed, context);
  refuseUnusedTls(settings.transport);
  if (settings.security)
    throw new SettingError(
      "security",
      "a UDP sender's address proves nothing",
      "use <transport tcp> or <transport tls>",
    );
  return serveDatagrams(settings, feed, context);
}
