import { expect, test } from "vitest";
import { outputContract } from "../../support/output-contract.js";
import { forwardReceiver } from "../../support/peers.js";
import { CAPTURE, PROBE, startRouter, T0 } from "../../support/router.js";
import { eventually, freePort } from "../../support/scratch.js";

const server = (port, more = "") => `<server>\nhost 127.0.0.1\nport ${port}\n${more}\n</server>\n`;
const start = (body, buffer = "") =>
  startRouter(
    `${PROBE}<match **>\n@type forward\n${body}\n<buffer>\nflush_mode immediate\nretry_wait 0.01\n${buffer}\n</buffer>\n</match>`,
  );

outputContract("forward", async () => {
  const receiver = await forwardReceiver();
  return {
    port: receiver.port,
    section: (port) => `@type forward\nack_response_timeout 0.5\n${server(port)}`,
    stored: receiver.records,
  };
});

/** One at a time, so that each is a chunk of its own. */
async function emitEach(router, count, receivers) {
  const total = () => receivers.reduce((sum, receiver) => sum + receiver.records().length, 0);
  for (let n = 0, before = total(); n < count; n++) {
    await router.emit("app", { n });
    await eventually(() => expect(total()).toBe(before + n + 1));
  }
}

test("compresses, sends whole seconds and reuses its connection when told to", async () => {
  const receiver = await forwardReceiver();
  await emitEach(await start(`${server(receiver.port)}compress gzip\ntime_as_integer true\nkeepalive true`), 2, [
    receiver,
  ]);
  expect(receiver.messages[1]).toMatchObject({
    tag: "app",
    entries: [[T0.seconds, { n: 1 }]],
    option: { compressed: "gzip", size: 1 },
  });
  expect(receiver.sockets.size).toBe(1);
});

test("sends a large chunk as separately acked messages of at most 4 MB", async () => {
  const receiver = await forwardReceiver();
  const router = await start(server(receiver.port), "chunk_limit_size 64m");
  await router.emit(
    "app",
    Array.from({ length: 100 }, (_, n) => ({ n, text: "x".repeat(100_000) })),
  );
  await eventually(() => expect(receiver.records().map(({ n }) => n)).toEqual([...Array(100).keys()]));
  expect(Math.max(...receiver.messages.map(({ size }) => size))).toBeLessThanOrEqual(4_000_000);
  expect(new Set(receiver.messages.map(({ option }) => option.chunk)).size).toBe(receiver.messages.length);
});

test("shares chunks by weight", async () => {
  const receivers = [await forwardReceiver(), await forwardReceiver()];
  await emitEach(
    await start(server(receivers[0].port, "weight 3") + server(receivers[1].port, "weight 1")),
    8,
    receivers,
  );
  expect(receivers.map((receiver) => receiver.records().length)).toEqual([6, 2]);
});

test("uses a standby only while a server is down", async () => {
  const [main, standby] = [await forwardReceiver(), await forwardReceiver()];
  const router = await start(
    `${server(main.port)}${server(standby.port, "standby")}recover_wait 0.1\nheartbeat_interval 0.02`,
  );
  await emitEach(router, 2, [main]);
  await main.down();
  await emitEach(router, 2, [standby]);
  await main.up();
  await eventually(async () => {
    await emitEach(router, 1, [main, standby]);
    expect(main.records().length).toBe(3);
  });
});

test("names require_ack_response when a peer never acks, and does without acks when told to", async () => {
  const receiver = await forwardReceiver();
  receiver.acking = false;
  const router = await start(`${server(receiver.port)}ack_response_timeout 0.05`);
  await router.emit("app", { n: 1 });
  await eventually(() => expect(router.log.join()).toContain("require_ack_response false"));
  const trusting = await start(`${server(receiver.port)}require_ack_response false`);
  await trusting.emit("app", { n: 2 });
  await eventually(() => expect(trusting.router.plugins.find(({ buffer }) => buffer).counters.eventsOut).toBe(1));
  expect(receiver.messages.find(({ entries }) => entries[0][1].n === 2).option.chunk).toBeUndefined();
});

test("an event that is too large for the receiver costs one dead letter, and blocks no other", async () => {
  const port = await freePort();
  const receiver = await startRouter(
    `<source>\n@type forward\nbind 127.0.0.1\nport ${port}\nchunk_size_limit 5m\n</source>\n${CAPTURE}`,
  );
  const router = await start(server(port));
  await router.emit("app", [{ n: 1 }, { text: "x".repeat(6_000_000) }, { n: 2 }]);
  await eventually(() => expect(router.deadLetters().length).toBe(1));
  expect(receiver.records()).toEqual([{ n: 1 }, { n: 2 }]);
});
