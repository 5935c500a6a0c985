// Signals, crashes and workers, on the built command.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runCommand, startCommand } from "../support/command.js";
import { forwardSender, httpReceiver, post } from "../support/peers.js";
import { eventually, freePort, HOST, scratchFolder, writeFiles } from "../support/scratch.js";

const source = (type, port) => `<source>\n@type ${type}\nbind ${HOST}\nport ${port}\n</source>\n`;
const output = (url, buffer = "") =>
  `<match app>\n@type http\nendpoint ${url}\n<inject>\nworker_id_key worker\n</inject>\n<buffer>\n${buffer}\n</buffer>\n</match>\n`;
const system = (settings) => `<system>\n${settings}\n</system>\n`;
const numbersAt = (receiver) => [...new Set(receiver.records().map(({ n }) => n))].sort((a, b) => a - b);
const childrenOf = ({ child: { pid } }) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ").map(Number);

test("kill -9 under load loses no acknowledged event", async () => {
  const [port, receiver, folder] = [await freePort(), await httpReceiver(), scratchFolder()];
  const config = source("forward", port) + output(receiver.url, "flush_interval 0.02");
  const acknowledged = [];
  let next = 0;
  for (const life of [5, 40, 17]) {
    const router = await startCommand(config, { folder });
    const goal = acknowledged.length + life;
    const load = async () => {
      const sender = await forwardSender(port);
      for (let n = next++; await sender.send(["app", 1, { n }, { chunk: "c" }]); n = next++)
        if (acknowledged.push(n) === goal) router.child.kill("SIGKILL");
    };
    await Promise.all([load(), load(), load(), router.exited]);
  }
  await startCommand(config, { folder });
  await eventually(() => expect(numbersAt(receiver)).toEqual(expect.arrayContaining(acknowledged)));
});

test("SIGUSR1 flushes, SIGHUP and SIGUSR2 reload, and SIGINT flushes and stops", async () => {
  const [port, receiver] = [await freePort(), await httpReceiver()];
  const router = await startCommand(source("http", port) + output(receiver.url));
  await post(port, "/app", { n: 0 });
  router.child.kill("SIGUSR1");
  await eventually(() => expect(numbersAt(receiver)).toEqual([0]));
  for (const [n, signal] of ["SIGHUP", "SIGUSR2"].entries()) {
    const moved = await freePort();
    writeFiles(router.folder, { "test.conf": source("http", moved) + output(receiver.url) });
    router.child.kill(signal);
    await eventually(() => post(moved, "/app", { n: n + 1 }));
  }
  expect(await router.stop("SIGINT")).toBe(0);
  expect(numbersAt(receiver)).toEqual([0, 1, 2]);
});

test("rpc_endpoint does the same, but not for a web page", async () => {
  const [port, rpc, receiver] = [await freePort(), await freePort(), await httpReceiver()];
  const router = await startCommand(
    system(`rpc_endpoint ${HOST}:${rpc}`) + source("http", port) + output(receiver.url),
  );
  const call = (name, headers = {}) => post(rpc, `/api/${name}`, undefined, headers, "GET");
  await post(port, "/app", { n: 0 });
  await eventually(async () => expect((await call("plugins.flushBuffers")).body).toBe('{"ok":true}'));
  await eventually(() => expect(numbersAt(receiver)).toEqual([0]));
  writeFiles(router.folder, { "test.conf": "<match" });
  expect(await call("config.gracefulReload")).toMatchObject({
    status: 500,
    body: expect.stringContaining("test.conf:1:1"),
  });
  expect((await call("processes.killWorkers", { "sec-fetch-site": "cross-site" })).status).toBe(403);
  await call("processes.killWorkers");
  expect(await router.exited).toBe(0);
});

test("workers share a port, a crashed one is replaced, and fewer workers drain what more left", async () => {
  const [port, own, receiver] = [await freePort(), await freePort(), await httpReceiver(undefined, { down: true })];
  const rules = source("http", port) + output(receiver.url);
  const router = await startCommand(
    `${system("workers 2\nrestart_worker_interval 0")}<worker 1>\n${source("http", own)}</worker>\n${rules}`,
  );
  await eventually(() => expect(router.stderr).toContain("all workers are running"));
  for (let n = 0; n < 4; n++) await post(port, "/app", { n });
  process.kill(childrenOf(router)[1], "SIGKILL");
  await eventually(() => expect(router.stderr.match(/#1 router is now running/g)).toHaveLength(2));
  await post(own, "/app", { n: 4 });
  router.child.kill("SIGHUP");
  await eventually(() => expect(router.stderr.match(/is reloaded/g)).toHaveLength(2));
  expect(await router.stop()).toBe(0);
  await receiver.up();
  await startCommand(rules, { folder: router.folder });
  await eventually(() => expect(numbersAt(receiver)).toEqual([0, 1, 2, 3, 4]));
  expect(
    receiver
      .records()
      .map(({ worker }) => worker)
      .sort(),
  ).toEqual([0, 0, 1, 1, 1]);
});

test("--dry-run opens no socket and writes no file", async () => {
  const receiver = await httpReceiver();
  const folder = scratchFolder({ "a.conf": source("http", receiver.port) + output(receiver.url) });
  expect((await runCommand(["-c", "a.conf", "--dry-run"], { folder })).code).toBe(0);
  expect(readdirSync(folder)).toEqual(["a.conf"]);
});

test("mistakes are all reported at once, with no stack trace", async () => {
  const folder = scratchFolder({
    "a.conf": "<source>\n  @type htp\n</source>\n<source>\n  @type http\n  port eighty\n</source>\n",
  });
  const { code, stderr } = await runCommand(["-c", "a.conf"], { folder });
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /a\.conf:2:9: error: there is no input plugin called htp\n {2}2 \| {3}@type htp\n.*\^\n {2}hint: did you mean http\?/,
  );
  expect(stderr).toContain('a.conf:6:8: error: port cannot be "eighty"');
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("the log can be JSON, and -q makes it quiet", async () => {
  const folder = scratchFolder({ "a.conf": system("<log>\nformat json\n</log>") });
  const run = (...flags) => runCommand(["-c", "a.conf", "--dry-run", ...flags], { folder });
  expect(JSON.parse((await run()).stderr)).toMatchObject({ level: "info", message: "the configuration is sound" });
  expect((await run("-q")).stderr).toBe("");
});
