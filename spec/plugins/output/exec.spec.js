import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROBE, refusalOf, startRouter, T0 } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const SOON = "<buffer>\nflush_mode immediate\nretry_wait 0.01\n</buffer>";
const JSON_LINES = "<format>\n@type json\n</format>";
const read = ({ folder }, name) => readFileSync(join(folder, name), "utf8");

describe("exec", () => {
  const exec = (script, ...lines) =>
    startRouter(`${PROBE}<match **>\n@type exec\ncommand sh %DIR%/run.sh\n${lines.join("\n")}\n${SOON}\n</match>`, {
      files: { "run.sh": `cd "$(dirname "$0")"\n${script}` },
    });

  test("hands over a file, in which an event's text is only text, and removes it", async () => {
    const inject = "<inject>\ntag_key tag\ntime_key time\n</inject>";
    const router = await exec('cat "$1" > got; echo "$1" > path', "<format>\nkeys time,tag,text\n</format>", inject);
    await router.emit("a;b", { text: "$(touch made)" });
    await router.stop();
    expect(read(router, "got")).toBe("2023-11-14T22:13:20Z\ta;b\t$(touch made)\n");
    expect([join(router.folder, "made"), read(router, "path").trim()].filter(existsSync)).toEqual([]);
  });

  test.each([
    ["fails", "echo no luck >&2; exit 3", "", "exited with status 3: no luck"],
    ["hangs", "sleep 60", "command_timeout 0.3", "longer than command_timeout"],
  ])("tries again after a command that %s", async (_, trouble, more, message) => {
    const router = await exec(`if mkdir tried 2>&-; then ${trouble}; fi; cat "$1" > got`, JSON_LINES, more);
    await router.emit("app", { n: 1 });
    await eventually(() => expect(read(router, "got")).toBe('{"n":1}\n'));
    expect(router.log.join("")).toContain(message);
  });
});

describe("exec_filter", () => {
  const BOTH_JSON = `tag out\n${JSON_LINES}\n<parse>\n@type json\n</parse>`;
  const config = (lines, buffer = SOON) =>
    `${PROBE}<match in.**>\n@type exec_filter\ncommand sh %DIR%/run.sh\n${lines}\n${buffer}\n</match>
     <match **>\n@type capture\n</match>`;
  const filter = (script, lines = BOTH_JSON, options = {}) =>
    startRouter(config(lines), { ...options, files: { "run.sh": `cd "$(dirname "$0")"\n${script}` } });
  const numbered = (count) => Array.from({ length: count }, (_, n) => ({ n }));
  const numbersOf = (router) => [...new Set(router.records().map(({ n }) => n))].sort((a, b) => a - b);

  test("carries the tag and the time through the command, in v0.12's spelling too", async () => {
    const lines =
      "in_keys tag,time,n\nout_keys tag,time,n\ntag_key tag\ntime_key time\nremove_prefix in\nadd_prefix out";
    const router = await filter("cat", lines);
    await router.emit("in.web", { n: 1 });
    await eventually(() => expect(router.events).toMatchObject([{ tag: "out.web", time: T0, json: '{"n":"1"}' }]));
  });

  test("one child serves many chunks, and a clean stop repeats none", async () => {
    const router = await filter('n=0; while read -r line; do n=$((n+1)); echo "{\\"n\\":$n}"; done');
    for (const count of [1, 2, 3]) {
      await router.emit("in.a", {});
      await eventually(() => expect(router.events).toHaveLength(count));
    }
    await router.stop();
    expect(router.records()).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
    const again = await filter("cat", BOTH_JSON, { folder: router.folder });
    await again.stop();
    expect(again.events).toEqual([]);
  });

  test("what a child prints only at the end of its input comes with child_lifetime", async () => {
    const router = await filter("sort -r", `${BOTH_JSON}\nchild_lifetime 0.05\nnum_children 2`);
    await router.emit("in.a", numbered(2));
    await eventually(() => expect(router.records()).toEqual([{ n: 1 }, { n: 0 }]));
  });

  test.each([
    ["is killed", "read -r line; kill -9 $$", ""],
    ["exits early", "read -r line; exit 0", ""],
    ["hangs", "sleep 60", "child_lifetime 0.05\ncommand_timeout 0.3"],
  ])("nothing is lost with a child that %s", async (_, trouble, more) => {
    const router = await filter(`if mkdir tried; then ${trouble}; fi; cat`, `${BOTH_JSON}\n${more}`);
    await router.emit("in.a", numbered(20));
    await eventually(() => expect(numbersOf(router)).toHaveLength(20));
    expect(router.deadLetters()).toEqual([]);
  });

  test("an event that crashes every child becomes a dead letter, and the others pass", async () => {
    const router = await filter('while read -r line; do case $line in *:2*) exit 1;; esac; echo "$line"; done');
    await router.emit("in.a", numbered(5));
    await eventually(() => expect(router.deadLetters()).toMatchObject([{ record: { n: 2 } }]));
    await eventually(() => expect(numbersOf(router)).toEqual([0, 1, 3, 4]));
  });

  test("events wait in the buffer while the command cannot run at all", async () => {
    const router = await filter("exit 127");
    await router.emit("in.a", numbered(2));
    await router.stop();
    const again = await filter("cat", BOTH_JSON, { folder: router.folder });
    await eventually(() => expect(numbersOf(again)).toEqual([0, 1]));
  });

  test("at a stop, what the command prints last also leaves the buffer after it", async () => {
    const buffered = config(BOTH_JSON, "").replace("@type capture", "@type capture\n<buffer>\n</buffer>");
    const router = await startRouter(buffered, { files: { "run.sh": "cat" } });
    await router.emit("in.a", numbered(2));
    await router.stop();
    expect(numbersOf(router)).toEqual([0, 1]);
  });

  test("needs a tag", async () => {
    expect(await refusalOf(config(`${JSON_LINES}\n<parse>\n@type json\n</parse>`))).toContain("need a tag");
  });
});
