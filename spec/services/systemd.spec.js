import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CAPTURE, startRouter } from "../support/router.js";
import { eventually, scratchFolder } from "../support/scratch.js";
import { findProgram } from "./support/programs.js";

const REMOTE = findProgram("/usr/lib/systemd/systemd-journal-remote", "systemd-journal-remote from Debian");
const BOOT = "0123456789abcdef0123456789abcdef";
let clock = 1_700_000_000_000_000;

function field(name, value) {
  const size = Buffer.alloc(8);
  size.writeBigUInt64LE(BigInt(Buffer.byteLength(value)));
  return Buffer.concat([Buffer.from(`${name}\n`), size, Buffer.from(`${value}\n`)]);
}

/** Appends to a real journal file in `folder`. */
function log(folder, ...entries) {
  const input = entries.flatMap((entry) => [
    Buffer.from(`__REALTIME_TIMESTAMP=${++clock}\n__MONOTONIC_TIMESTAMP=${clock % 1e9}\n_BOOT_ID=${BOOT}\n`),
    ...Object.entries(entry).map(([name, value]) => field(name, value)),
    Buffer.from("\n"),
  ]);
  mkdirSync(join(folder, "journal"), { recursive: true });
  const args = [`--output=${folder}/journal/test.journal`, "-"];
  execFileSync(REMOTE, args, { input: Buffer.concat(input), stdio: "pipe" });
}

const source = (more = "") => `<source>\n@type systemd\ntag journal\npath %DIR%/journal\n${more}\n</source>\n`;
const STORAGE = "<storage>\npersistent true\npath %DIR%/cursor.json\n</storage>";
const messages = (router) => router.records().map(({ MESSAGE }) => MESSAGE);

test("reads what matches, with its time and whatever its fields hold", async () => {
  const folder = scratchFolder();
  const long = "é\n\n".repeat(100_000);
  log(folder, { MESSAGE: long, _UNIT: "a", PRIORITY: "3" }, { MESSAGE: "no", _UNIT: "a", PRIORITY: "6" });
  log(folder, { MESSAGE: "b=c", _UNIT: "b" });
  const matches = 'matches [{"_UNIT": "a", "priority": [2, 3]}, {"_UNIT": "b"}]';
  const router = await startRouter(source(`read_from_head true\n${matches}`) + CAPTURE, { folder });
  await eventually(() => expect(messages(router)).toEqual([long, "b=c"]));
  expect(router.events[1].record).toEqual({ _BOOT_ID: BOOT, MESSAGE: "b=c", _UNIT: "b" });
  expect(router.events[1].time).toEqual({ seconds: 1_700_000_000, nanoseconds: (clock % 1e6) * 1000 });
});

test("starts at the end, follows, and misses nothing across restarts", async () => {
  const folder = scratchFolder();
  const config = source('matches [{"_UNIT": "a"}]') + CAPTURE;
  log(folder, { MESSAGE: "old", _UNIT: "a" }, { MESSAGE: "other", _UNIT: "b" });
  await (await startRouter(config, { folder })).stop();
  for (const run of ["1", "2"]) {
    log(folder, { MESSAGE: `while down ${run}`, _UNIT: "a" });
    const router = await startRouter(config, { folder });
    await eventually(() => expect(messages(router)).toEqual([`while down ${run}`]));
    log(folder, { MESSAGE: "live", _UNIT: "a" });
    await eventually(() => expect(messages(router)).toEqual([`while down ${run}`, "live"]));
    await router.stop();
  }
});

test("resumes from Fluentd's storage file, and moves it only after the receipt", async () => {
  const folder = scratchFolder();
  log(folder, { MESSAGE: "sent by Fluentd" });
  const { __CURSOR: journal } = JSON.parse(execFileSync("journalctl", ["-D", `${folder}/journal`, "-o", "json"]));
  log(folder, { MESSAGE: "next" });
  const files = { "cursor.json": JSON.stringify({ journal }) };
  const failing = await startRouter(`${source(STORAGE)}<match **>\n@type null\nnever_flush\n</match>`, {
    folder,
    files,
  });
  await eventually(() => expect(failing.log.join()).toContain("never_flush is set"));
  await failing.stop();
  expect(readFileSync(join(folder, "cursor.json"), "utf8")).toBe(files["cursor.json"]);
  const router = await startRouter(source(STORAGE) + CAPTURE, { folder });
  await eventually(() => expect(messages(router)).toEqual(["next"]));
});

test("outlasts a cursor that is nonsense, and a journal that comes later", async () => {
  const files = { "cursor.json": '{"journal":"nonsense"}' };
  const entry = "<entry>\nfields_lowercase true\nfields_strip_underscores true\n</entry>";
  const router = await startRouter(source(`read_from_head true\n${STORAGE}\n${entry}`) + CAPTURE, { files });
  await eventually(() => expect(router.log.join()).toContain("the journal cannot be read"));
  log(router.folder, { MESSAGE: "first" });
  await eventually(() => expect(router.records()).toEqual([{ boot_id: BOOT, message: "first" }]));
});

test("strip_underscores, of the first versions, renames fields", async () => {
  const folder = scratchFolder();
  log(folder, { MESSAGE: "up", _UNIT: "a" });
  const router = await startRouter(source("read_from_head true\nstrip_underscores true") + CAPTURE, { folder });
  await eventually(() => expect(router.records()).toEqual([{ BOOT_ID: BOOT, MESSAGE: "up", UNIT: "a" }]));
});
