import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readSaved } from "../../../../plugins/input/tail/position-format.ts";
import { startCommand } from "../../../support/command.js";
import { httpReceiver } from "../../../support/peers.js";
import { CAPTURE } from "../../../support/router.js";
import { eventually, scratchFolder, writeFiles } from "../../../support/scratch.js";
import { HEAD, numbered, POS, startTail, tailBench, tailSource } from "../../../support/tail.js";

const hex = (value) => value.toString(16).padStart(16, "0");
const posLine = (path, offset) => `${path}\t${hex(offset)}\t${hex(statSync(path, { bigint: true }).ino)}\n`;
const STACKS = "<multiline>\npattern /^ /\ntimeout 1h\n</multiline>";

test("the pos_file is in Fluentd's format, and private", async () => {
  const tail = await startTail(`${POS}\n${HEAD}`, { "app.log": "one\ntwo\nunfinished" });
  await eventually(() => expect(tail.read("pos/app.pos")).toBe(posLine(tail.path("app.log"), 8)));
  const modes = readdirSync(tail.path("pos")).map((name) => statSync(tail.path(`pos/${name}`)).mode & 0o777);
  expect([statSync(tail.path("pos")).mode & 0o777, ...new Set(modes)]).toEqual([0o700, 0o600]);
});

test("Fluentd's pos_file is resumed: the last line counts, and an unwatched one does not", async () => {
  const tail = tailBench(`path %DIR%/*.log\n${POS}`, { "a.log": "a1\na2\na3\n", "b.log": "b1\n" });
  const [a, b] = [tail.path("a.log"), tail.path("b.log")];
  const lines = posLine(a, 3) + posLine(b, 2n ** 64n - 1n) + posLine(a, 6);
  writeFiles(tail.folder, { "pos/app.pos": `\ufeff${lines.replaceAll("\n", "\r\n")}\r\n` });
  await tail.start();
  await tail.getsOnly(["a3"]);
});

test("what Fluentd read in between is not read again, and deleting the pos_file starts afresh", async () => {
  const tail = await startTail(`${POS}\n${HEAD}`, { "app.log": "one\n" });
  await tail.getsOnly(["one"]);
  tail.append("app.log", "this was read by Fluentd\nthree\n");
  writeFileSync(tail.path("pos/app.pos"), posLine(tail.path("app.log"), 29));
  await tail.start();
  await tail.getsOnly(["one", "three"]);
  rmSync(tail.path("pos/app.pos"));
  await tail.start();
  await tail.getsOnly(["one", "three", "one", "this was read by Fluentd", "three"]);
});

test("a file that is made while the router is down is read whole", async () => {
  const tail = await startTail("path %DIR%/*.log");
  await tail.stop();
  tail.append("a.log", "one\n");
  await tail.start();
  await tail.getsOnly(["one"]);
});

test("the position stays before a multiline event until that has gone, which it does at the stop", async () => {
  const tail = await startTail(`${POS}\n${HEAD}\n${STACKS}`, { "app.log": "one\ntwo\n at x\n" });
  await eventually(() => expect(tail.read("pos/app.pos")).toBe(posLine(tail.path("app.log"), 4)));
  await tail.stop();
  expect(tail.messages()).toEqual(["one", "two\n at x"]);
  expect(tail.read("pos/app.pos")).toBe(posLine(tail.path("app.log"), 14));
});

test("the position waits for the receipt, and refused events are read again", async () => {
  const refuse = `import { defineOutput } from ${JSON.stringify(new URL("../../../../lib/index.ts", import.meta.url).pathname)};
    export default defineOutput({ type: "picky", summary: "", params: {}, open: () => ({
      emit: (batches) => new Promise((take, refuse) => globalThis.offers.push({ count: batches[0].count, take, refuse })),
    }) });`;
  const offers = [];
  globalThis.offers = offers;
  const pluginFolder = scratchFolder({ "output/picky.js": refuse });
  const tail = tailBench(`${POS}\n${HEAD}`, { "app.log": "one\ntwo\n" }, "<match app>\n@type picky\n</match>");
  await tail.start(undefined, { pluginFolders: [pluginFolder] });
  await eventually(() => expect(offers.length).toBe(1));
  offers[0].refuse(new Error("no"));
  await eventually(() => expect(offers.map(({ count }) => count)).toEqual([2, 2]));
  expect(tail.read("pos/app.pos")).toBe(posLine(tail.path("app.log"), 0));
  offers[1].take();
  await eventually(() => expect(tail.read("pos/app.pos")).toBe(posLine(tail.path("app.log"), 8)));
});

test("damage at any byte of either state file never moves a position forward, or forgets a file", async () => {
  const tail = await startTail(`${POS}\n${HEAD}`, { "app.log": "fifteen letters\n".repeat(4) });
  await eventually(() => expect(tail.messages().length).toBe(4));
  await tail.stop();
  const posFile = tail.path("pos/app.pos");
  for (const path of [posFile, `${posFile}.fingerprints`]) {
    const sound = readFileSync(path);
    for (let at = 0; at < sound.length; at++) {
      const changed = (byte) => Buffer.from(sound).fill(byte, at, at + 1);
      for (const damaged of [sound.subarray(0, at), changed(0), changed(0x0a), changed(0x66), changed(sound[at] ^ 1)]) {
        writeFileSync(path, damaged);
        const { positions } = readSaved(posFile, false);
        const own = positions.filter((one) => one.path === tail.path("app.log")).map(({ offset }) => offset);
        expect(own).toContain(64);
        expect(Math.max(...own)).toBe(64);
      }
    }
    writeFileSync(path, sound);
  }
});

test("with both state files ruined, files are read again rather than skipped", async () => {
  const tail = await startTail(POS, { "app.log": "old\n" });
  await tail.stop();
  writeFiles(tail.folder, { "pos/app.pos": Buffer.alloc(50), "pos/app.pos.fingerprints": "" });
  tail.append("app.log", "new\n");
  await tail.start();
  await tail.getsOnly(["old", "new"]);
  expect(tail.run.log.join()).toContain("damaged");
});

test("a reload that replaces the source neither loses nor repeats a line", async () => {
  const tail = await startTail(POS, { "app.log": "" });
  const lines = numbered("line", 10);
  for (const line of lines) {
    tail.append("app.log", [line]);
    tail.run.write(tailSource(`${POS}\npath_key "${line}"`) + CAPTURE);
    await tail.run.router.reload();
  }
  await tail.getsOnly(lines);
});

test("a second router cannot use the same pos_file", async () => {
  const first = await startTail(POS);
  await expect(startTail(`pos_file ${first.path("pos/app.pos")}`)).rejects.toThrow("in use by another router");
});

test.each([POS, ""])("workers share the files, and their number can change (%s)", async (posFile) => {
  const names = numbered("f", 40).map((name) => name.replace(" ", ""));
  const folder = scratchFolder(Object.fromEntries(names.map((name) => [`logs/${name}.log`, ""])));
  const receiver = await httpReceiver();
  const output = `<match app>\n@type http\nendpoint ${receiver.url}\n<inject>\nworker_id_key worker\n</inject>\n<buffer>\nflush_interval 0.05\n</buffer>\n</match>`;
  const written = [];
  const write = (suffix, text) => {
    for (const name of names) writeFileSync(`${folder}/logs/${name}${suffix}`, `${name} ${text}\n`, { flag: "a" });
    written.push(...names.map((name) => `${name} ${text}`));
  };
  for (const workers of [2, 1]) {
    const config = `<system>\nworkers ${workers}\n</system>\n${tailSource(`path %DIR%/logs/*\n${posFile}`)}${output}`;
    const command = await startCommand(config, { folder });
    await eventually(() => expect(command.stderr.match(/is now running/g).length).toBe(workers));
    write(".log", `with ${workers}`);
    await eventually(() => expect(receiver.records().length).toBe(written.length));
    expect(await command.stop()).toBe(0);
    if (workers === 2) write(".log", "while down");
  }
  expect(
    receiver
      .records()
      .map(({ message }) => message)
      .sort(),
  ).toEqual(written.sort());
  expect(new Set(receiver.records().map(({ worker }) => worker))).toEqual(new Set([0, 1]));
});
