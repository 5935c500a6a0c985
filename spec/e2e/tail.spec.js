import { appendFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand, startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { httpReceiver } from "../support/peers.js";
import { eventually, scratchFolder } from "../support/scratch.js";

const recordsIn = (stdout) => stdout.match(/\{.*/g).map((json) => JSON.parse(json));
const pipe = (config, input) =>
  runCommand(["-c", "test.conf"], { folder: scratchFolder({ "test.conf": config }), input });

test("filebeat.conf ships joined events in Filebeat's shape", async () => {
  const receiver = await httpReceiver();
  const config = example("filebeat.conf", { "/var/log/app": "%DIR%", "timeout 5s": "timeout 0.1s" });
  const files = { "a.log": "[1] started\n[2] failed\n  at main\n" };
  const router = await startCommand(config, { files, env: { LOG_ENDPOINT: receiver.url } });
  const path = join(router.folder, "a.log");
  appendFileSync(path, "[3] the last\n");
  await eventually(() => expect(receiver.records().length).toBe(3));
  expect(receiver.records()[1]).toEqual({
    "@timestamp": expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
    "@metadata": { beat: "filebeat", type: "_doc", version: "8.17.0" },
    agent: { type: "filebeat", name: hostname(), version: "8.17.0" },
    ecs: { version: "8.0.0" },
    host: { name: hostname() },
    input: { type: "log" },
    log: { file: { path }, offset: 12 },
    message: "[2] failed\n  at main",
  });
});

const JOINED = "[Aug/08/09 14:54:04] hello logstash\n    second line\n    third line";
const FIVE_LINES = `[Aug/08/08 14:54:03] hello world\n${JOINED}\n[Aug/08/10 14:54:05] the end\n`;

test.each([{}, { "pattern /^\\[/": "grok_pattern ^\\[%{MONTH}/%{INT}/%{INT} %{TIME}\\]" }])(
  "stdin-multiline.conf makes three events of five lines, and exits (%j)",
  async (changes) => {
    const { code, stdout } = await pipe(example("stdin-multiline.conf", changes), FIVE_LINES);
    expect(code).toBe(0);
    expect(recordsIn(stdout)).toEqual([
      { message: "[Aug/08/08 14:54:03] hello world" },
      { message: JOINED, tags: ["multiline"] },
      { message: "[Aug/08/10 14:54:05] the end" },
    ]);
  },
);

test("on a pipe that stays open, the last event goes out on the timer", async () => {
  const router = await startCommand(example("stdin-multiline.conf", { "match after": "timeout 0.05" }));
  router.child.stdin.write(FIVE_LINES);
  await eventually(() => expect(router.stdout).toContain("the end"));
  expect(await router.stop()).toBe(0);
});

test("at the end of standard input, a buffer is delivered before the router exits, even if that takes retries", async () => {
  const receiver = await httpReceiver(() => (receiver.requests.length < 3 ? 503 : 200));
  const source = "<source>\n@type stdin\n<multiline>\npattern /,$/\nmatch before\n</multiline>\n</source>";
  const { code } = await pipe(
    `${source}\n<match stdin.*>\n@type http\nendpoint ${receiver.url}\n<buffer>\n@type file\nretry_wait 0.01\n</buffer>\n</match>`,
    "a,\nb\nc",
  );
  expect(code).toBe(0);
  expect(receiver.records()).toEqual([{ message: "a,\nb" }, { message: "c" }]);
});
