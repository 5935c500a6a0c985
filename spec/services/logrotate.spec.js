import { execFile } from "node:child_process";
import { closeSync, openSync, writeSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { HEAD, numbered, tailBench, textOf } from "../support/tail.js";
import { findProgram } from "./support/programs.js";

const LOGROTATE = findProgram("logrotate", "logrotate from Debian");

const ways = ["create", "copytruncate"].flatMap((mode) =>
  ["", "compress", "compress\ndelaycompress"].flatMap((compression) =>
    ["app.log", "app.log*"].map((path) => [mode, compression, path]),
  ),
);

test.each(ways)("logrotate with %s %j, following %s, up and down: every line once", async (mode, compression, path) => {
  const tail = tailBench(`path %DIR%/${path}\nrotate_wait 0.5\n${HEAD}`, { "app.log": "" });
  const log = tail.path("app.log");
  writeFiles(tail.folder, { "rotate.conf": `${log} {\nrotate 20\n${mode}\n${compression}\n}\n` });
  const written = [];
  let descriptor = openSync(log, "a");
  const write = () => {
    const lines = numbered("line", 200, written.length);
    writeSync(descriptor, textOf(lines));
    written.push(...lines);
  };
  await tail.start();
  for (let round = 0; round < 8; round++) {
    if (round === 4) await tail.getsOnly(written);
    write();
    await promisify(execFile)(LOGROTATE, ["--force", "--state", tail.path("status"), tail.path("rotate.conf")]);
    // A program goes on in its old file until it is told to reopen. After `compress` that file is gone.
    if (compression !== "compress") write();
    closeSync(descriptor);
    descriptor = openSync(log, "a");
    if (round === 5) await tail.start();
  }
  write();
  closeSync(descriptor);
  await tail.getsOnly(written);
  expect(tail.run.log.join("")).not.toContain("[error]");
});
