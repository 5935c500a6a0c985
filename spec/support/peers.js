// Senders and receivers on loopback, written on the MessagePack library and Node alone.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { gunzipSync } from "node:zlib";
import { decodeMulti, decodeMultiStream, encode } from "@msgpack/msgpack";
import { onTestFinished } from "vitest";
import { freePort, HOST } from "./scratch.js";

/** `up` and `down` may be called again and again; the port stays. */
export async function serving(server, { down = false } = {}) {
  const sockets = new Set();
  const port = await freePort();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  });
  const peer = {
    port,
    sockets,
    up: () => once(server.listen(port, HOST), "listening"),
    down() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  onTestFinished(peer.down);
  if (!down) await peer.up();
  return peer;
}

/**
 * Keeps every request in `requests`. `answer(request)` gives a status, `{ status, headers, body }`, or a promise of either.
 * `records()` are the JSON lines of the requests that were answered with a success.
 */
export async function httpReceiver(answer = () => 200, options = {}) {
  const requests = [];
  const server = options.server ?? http.createServer();
  server.on("request", async (incoming, response) => {
    const raw = await incoming.toArray().then(Buffer.concat, () => undefined);
    if (!raw) return;
    const { method, url, headers } = incoming;
    const bytes = headers["content-encoding"] === "gzip" ? gunzipSync(raw) : raw;
    const request = { method, url, headers, raw, bytes, body: bytes.toString() };
    requests.push(request);
    const answered = await receiver.answer(request);
    const reply = typeof answered === "number" ? { status: answered } : answered;
    request.status = reply.status;
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  const peer = await serving(server, options);
  const receiver = {
    ...peer,
    url: `http://${HOST}:${peer.port}`,
    answer,
    requests,
    records: () =>
      requests
        .filter(({ status }) => status < 300)
        .flatMap(({ body }) =>
          body
            .split("\n")
            .filter(Boolean)
            .map((line) => JSON.parse(line)),
        ),
  };
  return receiver;
}

/** Takes PackedForward messages into `messages`. While `acking` is false it reads them and never answers. */
export async function forwardReceiver(options = {}) {
  const messages = [];
  const server = net.createServer(async (socket) => {
    try {
      for await (const [tag, bytes, option] of decodeMultiStream(socket)) {
        const entries = [...decodeMulti(option.compressed === "gzip" ? gunzipSync(bytes) : bytes)];
        messages.push({ tag, entries, option, size: bytes.length, acked: receiver.acking });
        if (option.chunk && receiver.acking) socket.write(encode({ ack: option.chunk }));
      }
    } catch {
      socket.destroy();
    }
  });
  const receiver = {
    ...(await serving(server, options)),
    acking: true,
    messages,
    records: () => messages.filter(({ acked }) => acked).flatMap(({ entries }) => entries.map(([, record]) => record)),
  };
  return receiver;
}

export async function connect(port) {
  const socket = net.connect(port, HOST).setNoDelay();
  onTestFinished(() => socket.destroy());
  await once(socket, "connect");
  return socket.on("error", () => {});
}

/** `send` writes a message and resolves with the next answer, or undefined if the connection closes first. */
export async function forwardSender(port) {
  const socket = await connect(port);
  const answers = decodeMultiStream(socket);
  const next = () =>
    answers.next().then(
      ({ value }) => value,
      () => undefined,
    );
  return {
    socket,
    next,
    send(message) {
      socket.write(message instanceof Uint8Array ? message : encode(message));
      return next();
    },
  };
}

/** Resolves with `{ status, headers, body }`. */
export async function post(port, path, body, headers = { "content-type": "application/json" }, method = "POST") {
  const request = http.request({ host: HOST, port, path, method, headers, agent: false });
  request
    .on("error", () => {})
    .end(typeof body === "object" && !(body instanceof Uint8Array) ? JSON.stringify(body) : body);
  const [response] = await once(request, "response");
  return {
    status: response.statusCode,
    headers: response.headers,
    body: Buffer.concat(await response.toArray()).toString(),
  };
}
