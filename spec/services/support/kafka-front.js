// Stands before the mock cluster, and adds what that lacks: outages, refusals, TLS and logging in.
import { createHash, createHmac, pbkdf2Sync } from "node:crypto";
import net from "node:net";
import tls from "node:tls";
import { serving } from "../../support/peers.js";
import { HOST } from "../../support/scratch.js";

const API = {
  produce: 0,
  metadata: 3,
  findCoordinator: 10,
  syncGroup: 14,
  handshake: 17,
  versions: 18,
  logIn: 36,
};
/** The newest version of each request. The mock claims some that it answers wrongly, and the rest are simpler to read. */
const VERSIONS = { 0: 7, 1: 11, 2: 5, 3: 8, 8: 7, 9: 5, 10: 2, 11: 5, 12: 3, 13: 1, 14: 3, 17: 1, 18: 2, 22: 1, 36: 1 };
export const CODES = { UNKNOWN_TOPIC: 3, MESSAGE_TOO_LARGE: 10, NOT_ENOUGH_REPLICAS: 19, INVALID_RECORD: 87 };
const UNSUPPORTED_VERSION = 35;
const LOGIN_FAILED = 58;

function int(size, value) {
  const bytes = Buffer.alloc(size);
  bytes.writeIntBE(value, 0, size);
  return bytes;
}
const sized = (size, content) => Buffer.concat([int(size, Buffer.byteLength(content)), Buffer.from(content)]);

function onFrames(socket, take) {
  let rest = Buffer.alloc(0);
  socket.on("data", (data) => {
    rest = Buffer.concat([rest, data]);
    while (rest.length >= 4 && rest.length >= 4 + rest.readUInt32BE(0)) {
      const frame = rest.subarray(4, 4 + rest.readUInt32BE(0));
      rest = rest.subarray(4 + frame.length);
      take(frame);
    }
  });
}

/** The router sends one partition's batch in each request. */
function readProduce(body) {
  const end = 14 + body.readInt16BE(12);
  return {
    acks: body.readInt16BE(2),
    topic: body.toString("utf8", 14, end),
    partition: body.readInt32BE(end + 4),
    batch: body.subarray(end + 12),
  };
}

/** The server's side of PLAIN (RFC 4616) and SCRAM (RFC 5802). Each step gives its answer, or undefined to refuse. */
function loginSteps(mechanism, { username, password }) {
  if (mechanism === "PLAIN") return [(text) => (text.endsWith(`\0${username}\0${password}`) ? "" : undefined)];
  const hash = `sha${mechanism.slice(-3)}`;
  const mac = (key, text) => createHmac(hash, key).update(text).digest();
  const salted = pbkdf2Sync(password, "salt", 4096, mechanism.slice(-3) / 8, hash);
  let opening;
  return [
    (text) => {
      const challenge = `r=${text.split(",r=")[1]}more,s=${btoa("salt")},i=4096`;
      opening = `${text.slice(3)},${challenge}`;
      return text.includes(`n=${username},`) ? challenge : undefined;
    },
    (text) => {
      const [closing, proof] = text.split(",p=");
      const key = mac(salted, "Client Key");
      const signature = mac(createHash(hash).update(key).digest(), `${opening},${closing}`);
      if (!Buffer.from(proof, "base64").equals(key.map((byte, at) => byte ^ signature[at]))) return undefined;
      return `v=${mac(mac(salted, "Server Key"), `${opening},${closing}`).toString("base64")}`;
    },
  ];
}

/**
 * Listens for each broker, on `ports`, until the test ends, and can go `down` and `up`. `produced` lists each batch that was sent, and
 * `refuse(batch)` may give an error code for it. Topics in `unknown` do not exist. `options` may hold `tls`, for
 * `tls.createServer`, and `login`, which is `{ mechanism, username, password }`.
 */
export async function kafkaFront(kafka, options = {}) {
  const placeOf = (port) => Buffer.concat([sized(2, HOST), int(4, port)]);
  const serverFor = (port) => (client) => {
    const broker = net.connect(port, HOST).setNoDelay();
    const asked = new Map();
    const steps = options.login ? loginSteps(options.login.mechanism, options.login) : [];
    client.setNoDelay().on("close", () => broker.destroy());
    for (const socket of [client, broker]) socket.on("error", () => client.destroy());
    onFrames(client, (frame) => {
      const [api, version, id] = [frame.readInt16BE(0), frame.readInt16BE(2), frame.readInt32BE(4)];
      const body = frame.subarray(10 + frame.readInt16BE(8));
      const answer = (...parts) => void client.write(sized(4, Buffer.concat([int(4, id), ...parts])));
      if (api === API.versions) {
        if (version > 2) return answer(int(2, UNSUPPORTED_VERSION), int(4, 0));
        const all = Object.entries(VERSIONS).flatMap(([key, most]) => [int(2, Number(key)), int(2, 0), int(2, most)]);
        return answer(int(2, 0), int(4, all.length / 3), ...all, int(4, 0));
      }
      if (api === API.handshake) return answer(int(2, 0), int(4, 1), sized(2, options.login.mechanism));
      if (api === API.logIn) {
        const reply = steps[0](body.toString("utf8", 4));
        if (reply !== undefined) steps.shift();
        return answer(
          int(2, reply === undefined ? LOGIN_FAILED : 0),
          int(2, -1),
          sized(4, reply ?? ""),
          Buffer.alloc(8),
        );
      }
      if (steps.length > 0) return client.destroy();
      if (api === API.produce) {
        const sent = readProduce(body);
        sent.code = front.refuse(sent);
        front.produced.push(sent);
        const place = [int(4, 1), sized(2, sent.topic), int(4, 1), int(4, sent.partition)];
        if (sent.code) return answer(...place, int(2, sent.code), Buffer.alloc(24, 0xff), int(4, 0));
      }
      asked.set(id, { api, body });
      // Only the leader's is this long. The mock fails any member whose own request comes after it.
      if (api === API.syncGroup && !frame.subarray(-4).equals(int(4, 0)))
        setTimeout(() => broker.write(sized(4, frame)), 300);
      else broker.write(sized(4, frame));
    });
    onFrames(broker, (frame) => {
      const { api, body } = asked.get(frame.readInt32BE(0));
      asked.delete(frame.readInt32BE(0));
      if (api === API.metadata || api === API.findCoordinator) {
        kafka.ports().forEach((real, index) => {
          const at = frame.indexOf(placeOf(real));
          if (at >= 0) placeOf(front.ports[index]).copy(frame, at);
        });
        for (const topic of front.unknown) {
          const name = frame.indexOf(sized(2, topic));
          if (body.includes(topic)) frame.writeInt16BE(CODES.UNKNOWN_TOPIC, name - 2);
        }
      }
      client.write(sized(4, frame));
    });
  };
  const peers = [];
  for (const serve of kafka.ports().map(serverFor))
    peers.push(await serving(options.tls ? tls.createServer(options.tls, serve) : net.createServer(serve)));
  const front = {
    ports: peers.map(({ port }) => port),
    brokers: `${HOST}:${peers[0].port}`,
    down: () => Promise.all(peers.map((peer) => peer.down())),
    up: () => Promise.all(peers.map((peer) => peer.up())),
    produced: [],
    unknown: new Set(),
    refuse: () => 0,
  };
  return front;
}
