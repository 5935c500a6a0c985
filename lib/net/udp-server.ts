import dgram from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import type { Log } from "../base/log.ts";
import { messageOf } from "../event/bad-input.ts";

export interface UdpSettings {
  readonly bind: string;
  readonly port: number;
  readonly receiveBufferSize?: number | undefined;
}

/** Close the socket to stop. */
export async function listenUdp(
  settings: UdpSettings,
  log: Log,
  onMessage: (message: Buffer, peer: dgram.RemoteInfo) => void,
): Promise<dgram.Socket> {
  const { bind, port, receiveBufferSize } = settings;
  const socket = dgram.createSocket(
    { type: isIPv6(bind) ? "udp6" : "udp4", recvBufferSize: receiveBufferSize },
    onMessage,
  );
  try {
    await once(socket.bind(port, bind), "listening");
  } catch (error) {
    socket.close();
    throw error;
  }
  return socket.on("error", (error) => log.warnRarely("a UDP socket failed", { error: messageOf(error) }));
}
