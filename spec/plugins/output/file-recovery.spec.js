import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { appendTo } from "../../../plugins/output/file/appended.ts";
import { NUMBER } from "../../../plugins/output/file/names.ts";
import { NumberedFiles } from "../../../plugins/output/file/numbered.ts";
import { startCommand } from "../../support/command.js";
import { forwardSender } from "../../support/peers.js";
import { freePort, HOST, scratchFolder, writeFiles } from "../../support/scratch.js";

/** A chunk's content. Each of `steps` is a block of text, or something to do between two. */
function content(letter, ...steps) {
  async function* blocks() {
    for (const step of steps) {
      if (typeof step === "string") yield Buffer.from(step);
      else step();
    }
  }
  return {
    id: letter.repeat(32),
    signal: new AbortController().signal,
    whole: blocks,
    pieces: blocks,
    async skip() {},
  };
}

const fail = () => {
  throw new Error("the disk is full");
};
const filesIn = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

describe.each([
  ["appended", (folder, chunk) => appendTo(join(folder, "app"), chunk), { app: "old\none\ntwo\n" }],
  [
    "numbered",
    (folder, chunk) => new NumberedFiles().write(join(folder, `app${NUMBER}`), chunk),
    { app: "old\n", app0: "one\ntwo\n" },
  ],
])("%s", (_, write, expected) => {
  const whole = content("a", "one\n", "two\n");

  test("a write that fails leaves nothing of itself", async () => {
    const folder = scratchFolder({ app: "old\n" });
    await expect(write(folder, content("a", "one\n", fail))).rejects.toThrow("disk is full");
    expect(filesIn(folder)).toEqual({ app: "old\n" });
  });

  test("a chunk that was written but never confirmed is not written again", async () => {
    const folder = scratchFolder({ app: "old\n" });
    await (await write(folder, whole)).finish(false);
    await (await write(folder, whole)).finish(true);
    expect(filesIn(folder)).toEqual(expected);
  });
});

test("an unfinished append is left alone if another program has written after it", async () => {
  const folder = scratchFolder();
  const path = join(folder, "app");
  let atCrash;
  const crash = () => {
    atCrash = filesIn(folder);
  };
  await (await appendTo(path, content("a", "one\n", crash))).finish(true);
  writeFiles(folder, atCrash);
  appendFileSync(path, "theirs\n");
  await (await appendTo(path, content("a", "one\n"))).finish(true);
  expect(filesIn(folder)).toEqual({ app: "one\ntheirs\none\n" });
});

test.each(["append false", "append true", "append true\ncompress gzip"])(
  "with %j, a router that is killed as it writes ends up with each line once",
  async (more) => {
    const COUNT = 12_000;
    const port = await freePort();
    const config = `<source>\n@type forward\nbind ${HOST}\nport ${port}\n</source>
      <match app>\n@type file\npath out/app\n${more}\n<format>\n@type tsv\nkeys n,text\n</format>
      <buffer []>\nchunk_limit_records ${COUNT}\n</buffer>\n</match>`;
    const first = await startCommand(config, { files: { "out/keep": "" } });
    const out = join(first.folder, "out");
    const text = "x".repeat(1000);
    const entries = Array.from({ length: COUNT }, (_, n) => [1, { n, text }]);
    await (await forwardSender(port)).send(["app", entries, { chunk: "1" }]);
    const hasBegun = (name) => statSync(join(out, name), { throwIfNoEntry: false })?.size > 1000;
    while (!readdirSync(out).some(hasBegun)) await nextTurn();
    await first.stop("SIGKILL");
    expect(await (await startCommand(config, { folder: first.folder })).stop()).toBe(0);
    const names = readdirSync(out).filter((name) => name.startsWith("app"));
    const bytes = readFileSync(join(out, names[0]));
    const lines = (more.includes("gzip") ? gunzipSync(bytes) : bytes).toString().split("\n");
    expect([names.length, lines.length]).toEqual([1, COUNT + 1]);
    expect(lines.findIndex((line, n) => line !== `${n}\t${text}`)).toBe(COUNT);
  },
);
