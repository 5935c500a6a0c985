import dgram from "node:dgram";
import { once } from "node:events";
import { setImmediate as turn } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mangled } from "../../support/arbitraries.js";
import { connect, forwardSender, httpReceiver } from "../../support/peers.js";
import { CAPTURE, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";

const T = 1_700_000_000;
const packed = (...numbers) => Buffer.concat(numbers.map((n) => encode([T, { n }])));
const MODES = [
  ["app", T, { n: 0 }, { chunk: "a" }],
  [
    "app",
    [
      [T, { n: 1 }],
      [[T, {}], { n: 2 }],
    ],
    { chunk: "b" },
  ],
  ["app", packed(3, 4), { chunk: "c" }],
  ["app", gzipSync(packed(5, 6)), { compressed: "gzip", chunk: "d" }],
];
const STREAM = Buffer.concat(MODES.map((message) => encode(message)));

async function start(settings = "", rules = CAPTURE) {
  const port = await freePort();
  const router = await startRouter(
    `<source>\n@type forward\nbind ${HOST}\nport ${port}\n${settings}\n</source>\n${rules}`,
  );
  return Object.assign(router, { port });
}

test.each([STREAM.length, 1, 7])("takes all four modes in pieces of %i bytes, and acks in order", async (size) => {
  const router = await start("source_address_key peer");
  const sender = await forwardSender(router.port);
  for (let at = 0; at < STREAM.length; at += size) {
    sender.socket.write(STREAM.subarray(at, at + size));
    await turn();
  }
  for (const ack of "abcd") expect(await sender.next()).toEqual({ ack });
  expect(router.records()).toEqual([0, 1, 2, 3, 4, 5, 6].map((n) => ({ n, peer: HOST })));
});

test("takes the JSON form, and acks in JSON, even after the sender has ended its half", async () => {
  const router = await start();
  const socket = await connect(router.port);
  socket.end(`["app",${T},{"text":"]\\""}]\n["app",[[${T},{"n":1}]],{"chunk":"x"}]`);
  expect(Buffer.concat(await socket.toArray()).toString()).toBe('{"ack":"x"}');
  expect(router.records()).toEqual([{ text: ']"' }, { n: 1 }]);
});

test("a record that is no map is a dead letter, and its neighbours go on", async () => {
  const router = await start();
  expect(
    await (await forwardSender(router.port)).send([
      "app",
      [
        [T, "text"],
        [T, { n: 1 }],
      ],
      { chunk: "a" },
    ]),
  ).toEqual({ ack: "a" });
  expect(router.records()).toEqual([{ n: 1 }]);
  expect(router.deadLetters()).toMatchObject([
    { kind: "input", reason: "a record must be a map", bytes: Buffer.from(encode([T, "text"])) },
  ]);
});

test.each([
  ["chunk_size_limit", Buffer.from("93a161c67fffffff", "hex")],
  ["decompression_size_limit", encode(["app", gzipSync(Buffer.alloc(100_000)), { compressed: "gzip", chunk: "a" }])],
])("refuses a message past %s at once", async (limit, message) => {
  const router = await start("decompression_size_limit 1k");
  expect(await (await forwardSender(router.port)).send(message)).toBeUndefined();
  expect(router.log.join()).toContain(limit);
});

test("no damaged stream keeps the next sender out", async () => {
  const router = await start();
  await fc.assert(
    fc.asyncProperty(mangled(fc.constant(STREAM)), async (bytes) => {
      const socket = await connect(router.port);
      await new Promise((resolve) => socket.end(bytes).resume().on("close", resolve));
    }),
    { numRuns: 100 },
  );
  expect(await (await forwardSender(router.port)).send(MODES[0])).toEqual({ ack: "a" });
});

test("holds back the ack while the buffer is full", async () => {
  const receiver = await httpReceiver(undefined, { down: true });
  const router = await start(
    "",
    `<match **>\n@type http\nendpoint ${receiver.url}\n<buffer>\ntotal_limit_size 10\nretry_max_interval 0.02\n</buffer>\n</match>`,
  );
  const sender = await forwardSender(router.port);
  await sender.send(MODES[0]);
  const ack = sender.send(MODES[2]).then(() => receiver.records().length);
  await eventually(() => expect(router.log.join()).toContain("the buffer is full"));
  await receiver.up();
  expect(await ack).toBeGreaterThan(0);
});

test("closes connections past max_connections, and idle ones", async () => {
  const router = await start("max_connections 1\nidle_timeout 0.1");
  const first = await forwardSender(router.port);
  await first.send(MODES[0]);
  expect(await (await forwardSender(router.port)).next()).toBeUndefined();
  expect(await first.next()).toBeUndefined();
  expect(router.log.join()).toMatch(/idle_timeout/);
});

test("answers a UDP heartbeat", async () => {
  const socket = dgram.createSocket("udp4");
  socket.send(Buffer.of(0), (await start()).port, HOST);
  const [answer] = await once(socket, "message");
  socket.close();
  expect([...answer]).toEqual([0]);
});
