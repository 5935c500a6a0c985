// A tail source on a scratch folder, which a test can stop and start again.
import { appendFileSync, copyFileSync, readFileSync, renameSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CAPTURE, startRouter } from "./router.js";
import { eventually, scratchFolder } from "./scratch.js";

export const HEAD = "read_from_head true";
export const POS = "pos_file %DIR%/pos/app.pos";

/** `path`, `tag` and `<parse>` have defaults. */
export function tailSource(body = "") {
  const usual = [
    [/^path /m, "path %DIR%/app.log"],
    [/^tag /m, "tag app"],
    [/^<parse>/m, "<parse>\n@type none\n</parse>"],
  ];
  const rest = usual.filter(([stated]) => !stated.test(body)).map(([, text]) => text);
  return `<source>\n@type tail\n${[...rest, body].join("\n")}\n</source>\n`;
}

export const numbered = (name, count, from = 0) => Array.from({ length: count }, (_, i) => `${name} ${from + i}`);
export const textOf = (lines) => lines.map((line) => `${line}\n`).join("");

export function tailBench(body, files = {}, output = CAPTURE) {
  const folder = scratchFolder(files);
  const runs = [];
  const bench = {
    folder,
    path: (name) => join(folder, name),
    read: (name) => readFileSync(bench.path(name), "utf8"),
    append: (name, content) => appendFileSync(bench.path(name), Array.isArray(content) ? textOf(content) : content),
    rename: (from, to) => renameSync(bench.path(from), bench.path(to)),
    copyTruncate(from, to) {
      copyFileSync(bench.path(from), bench.path(to));
      truncateSync(bench.path(from));
    },
    async start(stated = body, options = {}) {
      runs.push(await startRouter(tailSource(stated) + output, { ...options, folder }));
      return bench;
    },
    stop: () => bench.run.stop(),
    get run() {
      return runs.at(-1);
    },
    /** Of all its runs. */
    events: () => runs.flatMap(({ events }) => events),
    messages: () => bench.events().map(({ record }) => record.message),
    gets: (messages) => eventually(() => expect(bench.messages()).toEqual(messages)),
    getsInAnyOrder: (messages) => eventually(() => expect(bench.messages().sort()).toEqual([...messages].sort())),
    /** Also stops it, which shows that nothing more was on its way. */
    async getsOnly(messages) {
      await bench.getsInAnyOrder(messages);
      await bench.stop();
      await bench.getsInAnyOrder(messages);
    },
  };
  return bench;
}

export const startTail = (...given) => tailBench(...given).start();
