import { expect, test, vi } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter, throughFilter } from "../../support/router.js";

const dedupe = (body, records) => throughFilter(`@type dedupe\n${body}`, records);
const config = (body, output = CAPTURE) => `${PROBE}<filter **>\n@type dedupe\n${body}\n</filter>\n${output}`;

test("by default compares time, host and message, or else the whole record", async () => {
  const kept = [{ message: "a" }, { message: "a", host: "h" }, { message: "a", timestamp: 1 }, { log: 1 }, { log: 2 }];
  expect(await dedupe("", [...kept, { message: "a", other: 1 }, { log: 1 }])).toEqual(kept);
});

test.each(["fields.match a.b", "<fields>\nmatch $.a.b\n</fields>", 'fields {"match": [".a.\\"b\\""]}'])(
  "%j tells null, missing and types apart",
  async (body) => {
    const kept = [{ a: { b: null } }, {}, { a: { b: 1 } }, { a: { b: "1" } }];
    expect(await dedupe(body, [...kept, { a: { b: 1, c: 2 } }, { a: 5 }])).toEqual(kept);
  },
);

test("ignore compares the rest in any order, and leaves the record whole", async () => {
  const first = { id: 1, a: { x: 1, y: "y".repeat(500) } };
  expect(await dedupe("fields.ignore id", [first, { a: { y: first.a.y, x: 1 }, id: 2 }])).toEqual([first]);
});

test("a duplicate renews its place in the cache", async () => {
  const records = await dedupe(
    "fields.match n\ncache.num_events 2",
    [1, 2, 1, 3, 1, 2].map((n) => ({ n })),
  );
  expect(records.map(({ n }) => n)).toEqual([1, 2, 3, 2]);
});

test.each([
  [false, 2],
  [true, 1],
])("max_age_ms, with refresh_on_drop %s", async (refresh, passed) => {
  const router = await startRouter(config(`time_settings {"max_age_ms": 100, "refresh_on_drop": ${refresh}}`));
  const clock = vi.spyOn(performance, "now");
  for (const now of [0, 60, 120]) {
    clock.mockReturnValue(now);
    await router.emit("app", { message: "a" });
  }
  clock.mockRestore();
  expect(router.events).toHaveLength(passed);
});

test("the retry of an event that got no receipt is no duplicate", async () => {
  const router = await startRouter(config("", "<match **>\n@type null\nnever_flush\n</match>"));
  for (const _ of [1, 2]) await expect(router.emit("app", { message: "a" })).rejects.toThrow("never_flush");
});

test("refuses match beside ignore, and a path that is none", async () => {
  expect(await refusalOf(config("fields.match a\nfields.ignore b"))).toContain("cannot both be set");
  expect(await refusalOf(config("fields.match a..b"))).toMatch(/test\.conf:6:\d+: .*a\.\.b is not a path/);
});
