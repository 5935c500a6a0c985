import dgram from "node:dgram";
import { once } from "node:events";
import net from "node:net";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { connect } from "./peers.js";
import { CAPTURE, startRouter } from "./router.js";
import { freePort, HOST } from "./scratch.js";

/** Sends each of `pieces` on one connection, and resolves when the router has closed it. */
export async function sendStream(port, ...pieces) {
  const socket = await connect(port);
  const closed = new Promise((resolve) => socket.once("close", resolve));
  for (const piece of pieces) await new Promise((resolve) => socket.write(piece, resolve));
  socket.end().resume();
  await closed;
}

export async function sendDatagrams(port, ...datagrams) {
  const socket = dgram.createSocket("udp4");
  onTestFinished(() => socket.close());
  await once(socket.bind(0, HOST), "listening");
  for (const datagram of datagrams) await promisify(socket.send.bind(socket))(datagram, port, HOST);
}

export const socketSource = (type, port, body) =>
  `<source>\n@type ${type}\nbind ${HOST}\nport ${port}\n${body}\n</source>\n`;

/** A router with one input of this type, on `port`. */
export async function startListening(type, body, rest = CAPTURE, options = {}) {
  const port = await freePort();
  return Object.assign(await startRouter(socketSource(type, port, body) + rest, options), { port });
}

/** Keeps the text of each connection that was read to its end in `received`. `serve` may take one over instead. */
export async function tcpReceiver(serve = () => false) {
  const received = [];
  const server = net.createServer(async (socket) => {
    socket.on("error", () => {});
    if (!serve(socket)) received.push(Buffer.concat(await socket.toArray()).toString());
  });
  const port = await freePort();
  onTestFinished(() => server.close());
  await once(server.listen(port, HOST), "listening");
  return { port, received };
}
