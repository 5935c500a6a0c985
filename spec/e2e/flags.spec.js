// Fluentd's command line, and `router cat`.
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { encode } from "@msgpack/msgpack";
import { describe, expect, onTestFinished, test } from "vitest";
import { logFile } from "../../lib/runtime/log-file.ts";
import { runCommand, startCommand } from "../support/command.js";
import { eventually, freePort, HOST, scratchFolder } from "../support/scratch.js";

const PRINT = "<match app.**>\n@type stdout\n</match>\n";
const PIPE = `<source>\n@type stdin\ntag app\n</source>\n${PRINT}`;

test("an image's flags are honoured or noted, and FLUENTD_CONF names the file", async () => {
  const folder = scratchFolder({
    "a.yaml": "config:\n- source:\n    $type: debug_agent\n- source:\n    $type: dummy\n    tag: a",
    "plugins/old.rb": "",
  });
  const args = "--dry-run -p plugins --gemfile Gemfile -r lib --no-supervisor --suppress-config-dump -o out.log";
  const { code, stderr } = await runCommand(args.split(" "), { folder, env: { FLUENTD_CONF: join(folder, "a.yaml") } });
  expect(code).toBe(0);
  for (const note of [
    "--gemfile does nothing",
    "--no-supervisor does nothing",
    "written in Ruby",
    "debug_agent is about",
  ])
    expect(stderr).toContain(note);
  expect(existsSync(join(folder, "out.log"))).toBe(false);
});

test("-i adds directives, -p adds plugins, and -o takes the log", async () => {
  const plugin =
    'export default { kind: "filter", type: "mine", params: {}, open: () => ({ filter: (e) => e.set("by", "me") }) };';
  const folder = scratchFolder({
    "a.conf": "<filter **>\n@type mine\nodd 1\n</filter>",
    "own/filter/mine.mjs": plugin,
  });
  const args = ["-c", "a.conf", "-p", "own", "-o", "logs/out.log", "-i", PIPE.replaceAll("\n", "\\n")];
  const { code, stdout, stderr } = await runCommand(args, { folder, input: "hello\n" });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toContain('app: {"message":"hello","by":"me"}');
  expect(readFileSync(join(folder, "logs/out.log"), "utf8")).toMatch(/odd is not used.*is now running/s);
});

test("-d goes on in the background, and --without-source starts no input", async () => {
  const system = "<system>\n<log>\npath out.log\n</log>\n</system>\n";
  const folder = scratchFolder({ "a.conf": system + PIPE });
  expect((await runCommand(["-c", "a.conf", "-d", "pid", "--without-source"], { folder })).code).toBe(0);
  const pid = Number(readFileSync(join(folder, "pid"), "utf8"));
  onTestFinished(() => existsSync(join(folder, "pid")) && process.kill(pid, "SIGKILL"));
  await eventually(() => expect(readFileSync(join(folder, "out.log"), "utf8")).toContain(`running pid=${pid}`));
  // With its input, it would have stopped at once, at the end of an empty pipe.
  process.kill(pid);
  await eventually(() => expect(existsSync(join(folder, "pid"))).toBe(false));
});

describe("the log file", () => {
  test("is rotated by size, keeping rotate_age files", () => {
    const folder = scratchFolder();
    const write = logFile(join(folder, "a.log"), { rotate_age: 3, rotate_size: 1 }, "1");
    for (const line of ["1\n", "2\n", "3\n", "4\n"]) write(line);
    const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
    expect(Object.fromEntries(files)).toEqual({ "a-1.log": "4\n", "a-1.log.0": "3\n", "a-1.log.1": "2\n" });
  });

  test("is rotated by day", () => {
    const folder = scratchFolder({ "a.log": "old\n" });
    const noon = new Date(2020, 0, 2, 12);
    utimesSync(join(folder, "a.log"), noon, noon);
    logFile(join(folder, "a.log"), { rotate_age: "daily" })("new\n");
    expect(readdirSync(folder)).toEqual(["a.log", "a.log.20200102"]);
  });
});

describe("router cat", () => {
  test("sends JSON, lines and MessagePack, and stops at a bad line", async () => {
    const port = await freePort();
    const router = await startCommand(`<source>\n@type forward\nbind ${HOST}\nport ${port}\n</source>\n${PRINT}`);
    const cat = (input, ...args) => runCommand(["cat", "-h", HOST, "-p", String(port), ...args, "app"], { input });
    const runs = await Promise.all([
      cat('\ufeff{"a":1.0}\r\n\r\n{"a":2}\nnot json\n{"a":3}', "--event-time", "2020-01-02T03:04:05Z"),
      cat("one\r\ntwo", "--none", "--message-key", "m", "--time-as-integer"),
      cat(encode({ packed: true }), "-f", "msgpack"),
    ]);
    expect(runs.map(({ code }) => code)).toEqual([1, 0, 0]);
    expect(runs[0].stderr).toMatch(/^error: line 4: /);
    await router.stop();
    expect(router.stdout.match(/\{.*/g).sort()).toEqual([
      '{"a":1.0}',
      '{"a":2}',
      '{"m":"one"}',
      '{"m":"two"}',
      '{"packed":true}',
    ]);
    expect(router.stdout).toMatch(/^2020-01-0.* app: \{"a":2\}$/m);
  });

  test("fails if nobody listens", async () => {
    const port = await freePort();
    const { code, stderr } = await runCommand(["cat", "-p", String(port), "--retry-limit", "1", "a"], { input: "{}" });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(`cannot send to ${HOST}:${port}`) });
  });
});
