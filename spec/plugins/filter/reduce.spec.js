import { expect, test } from "vitest";
import { MAX_DEPTH } from "../../../lib/event/bad-input.ts";
import { float } from "../../../lib/index.ts";
import { startCommand } from "../../support/command.js";
import { forwardSender } from "../../support/peers.js";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";

const reduce = (body) => `<filter app>\n@type reduce\n${body}\n</filter>\n`;

async function reduced(body, records) {
  const router = await startRouter(PROBE + reduce(body) + CAPTURE);
  await router.emit("app", records);
  await router.stop();
  return router;
}

test.each([
  ["array", [1, [2], null], "[1,[2],null]"],
  ["concat", ["a", 1, "b"], '"a b"'],
  ["concat", [[1], [2, 3], 4], "[1,2,3,4]"],
  ["concat_newline", ["a", "b"], '"a\\nb"'],
  ["concat_raw", ["a", "b"], '"ab"'],
  ["discard", [null, 1], "null"],
  ["flat_unique", [[1, "1"], { x: 1, y: 2 }, 2], '[1,"1",2]'],
  ["longest_array", [[1], [2, 3], [4, 5]], "[2,3]"],
  ["shortest_array", [[1, 2], [3], [4]], "[3]"],
  ["max", [1, 2.5, "9", 2], "2.5"],
  ["min", [2n ** 60n + 1n, 2n ** 60n], `${2n ** 60n}`],
  ["retain", [1, 2, null], "2"],
  ["sum", [1, float(2)], "3.0"],
  ["sum", [Number.MAX_SAFE_INTEGER, 2], "9007199254740993"],
])("the strategy %s (%#)", async (strategy, values, json) => {
  const body = `<merge_strategies>\na.b ${strategy}\n</merge_strategies>`;
  const { events } = await reduced(
    body,
    values.map((b) => ({ a: { b } })),
  );
  expect(events.map((event) => event.json)).toEqual([`{"a":{"b":${json}}}`]);
});

test("by default sums numbers and keeps the first of the rest, at any depth", async () => {
  const records = [
    { a: "x", n: 1, in: { n: 1.5, list: [1] } },
    { a: "y", n: 2, in: { n: 1, list: [2], late: true } },
  ];
  expect((await reduced("", records)).records()).toEqual([{ a: "x", n: 3, in: { n: 2.5, list: [1], late: true } }]);
});

test.each([
  ['starts_when .m == "b"', ["a", "bc", "x"]],
  ['ends_when .m == "b"', ["ab", "c", "x"]],
  ["max_events 3", ["abc", "x"]],
])("%s ends a group", async (setting, expected) => {
  const records = [..."axbc"].map((m) => ({ m, id: m === "x" ? "other" : "one" }));
  const router = await reduced(`group_by id\nmerge_strategies.m concat_raw\n${setting}`, records);
  expect(
    router
      .records()
      .map(({ m }) => m)
      .sort(),
  ).toEqual(expected);
});

test.each(["expire_after_ms", "end_every_period_ms"])("%s ends a group", async (name) => {
  const router = await startRouter(PROBE + reduce(`${name} 20\nflush_period_ms 10`) + CAPTURE);
  await router.emit("app", [{ n: 1 }, { n: 2 }]);
  await eventually(() => expect(router.records()).toEqual([{ n: 3 }]));
});

test("a group that merging nests too deeply is a dead letter, and blocks no other", async () => {
  const a = Array.from({ length: MAX_DEPTH - 1 }).reduce((inner) => [inner], 1);
  const router = await reduced("group_by id\nmerge_strategies.a array", [{ id: 1, a }, { id: 2 }]);
  expect([router.records(), router.deadLetters().length]).toEqual([[{ id: 2 }], 1]);
});

test("kill -9 loses nothing that was acknowledged", async () => {
  const port = await freePort();
  const source = `<source>\n@type forward\nbind ${HOST}\nport ${port}\n</source>\n`;
  const config = `${source}${reduce("merge_strategies.all array")}<match app>\n@type stdout\n</match>`;
  const first = await startCommand(config);
  const sender = await forwardSender(port);
  const all = Array.from({ length: 30 }, (_, n) => `${n}`.repeat(200));
  for (const text of all) await sender.send(["app", 1, { n: 0.5, all: text }, { chunk: "c" }]);
  await first.stop("SIGKILL");
  const second = await startCommand(config, { folder: first.folder });
  await second.stop();
  expect(JSON.parse(second.stdout.split(" app: ")[1])).toEqual({ n: 15, all });
});

test("a group whose event got no receipt comes back at the next start", async () => {
  const filter = reduce("@id held\nmax_events 2");
  const first = await startRouter(`${PROBE}${filter}<match app>\n@type null\nnever_flush\n</match>`);
  await first.emit("app", { acknowledged: 1 });
  await expect(first.emit("app", { refused: 1 })).rejects.toThrow();
  await first.emit("app", { later: 1 });
  await first.stop();
  const second = await startRouter(PROBE + filter + CAPTURE, { folder: first.folder });
  await second.stop();
  expect(second.records()).toMatchObject([{ acknowledged: 1 }, { later: 1 }]);
});

test("refuses an unknown strategy, and an index", async () => {
  expect(await refusalOf(reduce("merge_strategies.a join"))).toContain("a cannot be merged by join");
  expect(await refusalOf(reduce('merge_strategies {"a[0]": "sum"}'))).toContain("holds an index");
});
