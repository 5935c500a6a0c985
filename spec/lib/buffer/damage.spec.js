import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Counters } from "../../../lib/base/counters.ts";
import { Log } from "../../../lib/base/log.ts";
import { DeadLetterStore } from "../../../lib/buffer/dead-letters.ts";
import { spanOf, WriteFailure } from "../../../lib/index.ts";
import { numbersIn, openBuffer } from "../../support/buffer.js";
import { T0 } from "../../support/router.js";
import { eventually, scratchFolder } from "../../support/scratch.js";

const BATCHES = [
  [0, 1],
  [2, 3],
  [4, 5],
];
const fileIn = (path, suffix) => readdirSync(path).find((name) => name.endsWith(suffix));

async function storedChunk() {
  const bench = await openBuffer(() => {}, { flush_mode: "interval", keys: "tag" });
  for (const batch of BATCHES) await bench.add(batch);
  await bench.close();
  const name = fileIn(bench.path, ".chunk");
  return { name, bytes: readFileSync(join(bench.path, name)), path: bench.path };
}

async function recover(files) {
  const delivered = [];
  const bench = await openBuffer(
    (chunk) => delivered.push(...numbersIn(chunk)),
    { keys: "tag" },
    { path: scratchFolder(files) },
  );
  while (bench.buffer.spool.size > 0) await turn();
  await bench.close();
  return { ...bench, delivered };
}

test("damage at any byte costs only its batch, which is set aside", async () => {
  const { name, bytes } = await storedChunk();
  const frameSize = bytes.length / BATCHES.length;
  for (let at = 0; at < bytes.length; at++) {
    const damaged = Buffer.from(bytes);
    damaged[at] ^= 0x41;
    const { delivered, path, log } = await recover({ [name]: damaged });
    const frame = Math.floor(at / frameSize);
    expect(delivered).toEqual(BATCHES.toSpliced(frame, 1).flat());
    expect(readFileSync(join(path, "damaged", fileIn(join(path, "damaged"), "")))).toEqual(
      damaged.subarray(frame * frameSize, (frame + 1) * frameSize),
    );
    expect(log.filter((line) => line.includes("damaged"))).toHaveLength(1);
  }
});

test("a file cut at any byte gives up every whole batch", async () => {
  const { name, bytes } = await storedChunk();
  for (let size = 0; size < bytes.length; size += 7) {
    const { delivered } = await recover({ [name]: bytes.subarray(0, size) });
    expect(delivered).toEqual(BATCHES.slice(0, Math.floor((size * BATCHES.length) / bytes.length)).flat());
  }
});

test("a chunk in format 1 opens", async () => {
  const frame = [
    "5452460100000003000000150000001e0000001e0000000000000000000000026384eb244dd9f8b7",
    "6170705b22746167222c22617070222c6e756c6c2c5b5d5d",
    "92d7006553f1000000000081a16e0092d7006553f1000000000081a16e01",
  ].join("");
  expect((await recover({ [`${"0".repeat(32)}.chunk`]: Buffer.from(frame, "hex") })).delivered).toEqual([0, 1]);
});

test("damaged progress costs duplicates, never events", async () => {
  let writes = 0;
  const bench = await openBuffer((chunk) => {
    if (chunk.count > 1) throw new WriteFailure("too-large", "413");
    if (writes++ > 0) throw new Error("down");
  });
  await bench.add([0, 1]);
  await eventually(() => expect(writes).toBeGreaterThan(1));
  await bench.close();
  const files = Object.fromEntries(
    [".chunk", ".progress"]
      .map((suffix) => fileIn(bench.path, suffix))
      .map((name) => [name, readFileSync(join(bench.path, name))]),
  );
  expect((await recover(files)).delivered).toEqual([1]);
  files[fileIn(bench.path, ".progress")][45] ^= 1;
  expect((await recover(files)).delivered).toEqual([0, 1]);
});

test("while the folder cannot be written there is no receipt and no admission, and both resume unaided", async () => {
  const delivered = [];
  const bench = await openBuffer((chunk) => delivered.push(...numbersIn(chunk)));
  rmSync(bench.path, { recursive: true });
  writeFileSync(bench.path, "");
  let receipted = false;
  const receipt = bench.add([1]).then(() => {
    receipted = true;
  });
  await eventually(() => expect(bench.buffer.admits()).toBe(false));
  expect(receipted).toBe(false);
  rmSync(bench.path);
  mkdirSync(bench.path);
  await receipt;
  await eventually(() => expect(delivered).toEqual([1]));
  expect(bench.buffer.admits()).toBe(true);
});

test("chunks are private, and a second buffer cannot have the folder", async () => {
  const path = join(scratchFolder(), "buffer");
  const bench = await openBuffer(() => {}, { flush_mode: "interval" }, { path });
  await bench.add([1]);
  expect([path, join(path, fileIn(path, ".chunk"))].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
  await expect(openBuffer(() => {}, {}, { path })).rejects.toThrow("in use by another router");
});

test("intake resumes by itself after the buffer's folder is removed", async () => {
  const bench = await openBuffer(() => {}, { flush_mode: "interval" });
  await bench.add([1]);
  rmSync(bench.path, { recursive: true });
  await bench.add([2]);
  expect(fileIn(bench.path, ".chunk")).toBeDefined();
});

test("letters are still evicted after older ones were moved away", async () => {
  const path = scratchFolder();
  const open = () =>
    new DeadLetterStore(path, { quota: 1000, unparsedQuota: 1000 }, new Log({ level: "fatal" }), new Counters());
  const add = (store) =>
    store.add({ tag: "app", time: T0, origin: {}, reason: "bad", content: { bytes: spanOf("x".repeat(500)) } });
  const first = open();
  await add(first);
  await first.close();
  const second = open();
  second.start([]);
  rmSync(join(path, "unparsed", fileIn(join(path, "unparsed"), ".chunk")));
  for (let i = 0; i < 3; i++) await add(second);
  await second.close();
  expect(second.unparsed.spool.chunks.size).toBeLessThan(3);
});

test("damage while the router runs is counted as a loss, not as a delivery", async () => {
  let down = true;
  const bench = await openBuffer(
    (chunk) => {
      if (down) throw new Error("down");
      numbersIn(chunk);
    },
    { flush_mode: "interval" },
  );
  for (const batch of BATCHES) await bench.add(batch);
  bench.buffer.flush();
  await eventually(() => expect(bench.counters.retries).toBeGreaterThan(0));
  const file = join(bench.path, fileIn(bench.path, ".chunk"));
  writeFileSync(file, readFileSync(file).fill(0, 0, 4));
  down = false;
  await eventually(() => expect(bench.buffer.spool.size).toBe(0));
  expect([bench.counters.eventsOut, bench.counters.dropped.get("damaged")]).toEqual([4, 2]);
});
