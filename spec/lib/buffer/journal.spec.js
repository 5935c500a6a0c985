import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Log } from "../../../lib/base/log.ts";
import { StateFolder } from "../../../lib/base/state-folder.ts";
import { Journal } from "../../../lib/buffer/journal.ts";
import { deferred } from "../../../lib/index.ts";
import { scratchFolder } from "../../support/scratch.js";

async function open(path = scratchFolder(), leftovers = []) {
  const journal = new Journal({ save: (state) => state, load: (state) => state }, new Log({ level: "fatal" }));
  const folder = new StateFolder(path);
  await journal.open(folder, leftovers);
  onTestFinished(() => folder.close());
  const commit = (key, state, after) => {
    if (state === undefined) journal.delete(key);
    else journal.set(key, state);
    return journal.commit(after);
  };
  return { journal, path, commit, file: join(path, "held.journal") };
}

/** What a router would find after a crash at this instant. */
async function afterCrash({ path }) {
  const copy = scratchFolder();
  cpSync(path, copy, { recursive: true });
  return Object.fromEntries((await open(copy)).journal);
}

test("a group is let go only once the event made of it has its receipt", async () => {
  const bench = await open();
  await bench.commit("stream", "line 1");
  const joined = deferred();
  const receipt = bench.commit("stream", "the next group", joined.promise);
  await turn();
  expect(await afterCrash(bench)).toEqual({ stream: "line 1" });
  joined.resolve();
  await receipt;
  expect(await afterCrash(bench)).toEqual({ stream: "the next group" });
  await bench.commit("stream", undefined);
  expect(await afterCrash(bench)).toEqual({});
});

test("the file stays in proportion to what is held", async () => {
  const bench = await open();
  await Promise.all(Array.from({ length: 200 }, (_, i) => bench.commit("key", `${i}`.padEnd(50_000))));
  expect(statSync(bench.file).size).toBeLessThan(1_300_000);
  expect((await afterCrash(bench)).key.trim()).toBe("199");
});

test("damage costs only the change that it hit", async () => {
  const bench = await open();
  for (const key of ["a", "b", "c"]) await bench.commit(key, 1);
  const bytes = readFileSync(bench.file);
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(bench.file, bytes);
  expect(await afterCrash(bench)).toEqual({ a: 1, c: 1 });
});

test("what a worker that no longer runs held is taken over, beside what is held here", async () => {
  const [own, gone] = [await open(), await open()];
  await Promise.all([own.commit("stream", "own"), gone.commit("stream", "left over")]);
  const copy = scratchFolder();
  cpSync(own.path, copy, { recursive: true });
  expect(Object.values(await afterCrash(await open(copy, [gone.path])))).toEqual(["own", "left over"]);
  expect(await afterCrash(gone)).toEqual({});
});

test("a journal whose folder is removed is written anew", async () => {
  const bench = await open();
  await bench.commit("a", 1);
  rmSync(bench.path, { recursive: true });
  await bench.commit("b", 2);
  await bench.commit("c", 3);
  expect(await afterCrash(bench)).toEqual({ a: 1, b: 2, c: 3 });
});
