import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { eventually, scratchFolder } from "../../support/scratch.js";

const config = (body) => `${PROBE}<filter **>\n@type aggregate\n${body}\n</filter>\n${CAPTURE}`;
const metric = (kind, fields) => ({ name: "m", kind, ...fields });
const gauge = (value) => metric("absolute", { gauge: { value } });
const histogram = (count, upper_limit = 1) => ({
  aggregated_histogram: { buckets: [{ upper_limit, count }], count, sum: count / 2 },
});

async function aggregated(mode, records) {
  const router = await startRouter(config(`mode ${mode}`));
  await router.emit("app", records);
  await router.stop();
  return router.records();
}

test.each([
  [{ counter: { value: 1.5 } }, { counter: { value: 2 } }, { counter: { value: 3.5 } }],
  [{ set: { values: ["a"] } }, { set: { values: ["b", "a"] } }, { set: { values: ["a", "b"] } }],
  [histogram(1), histogram(2), histogram(3)],
  [[{ value: 1 }], [{ value: 2 }], [{ value: 1 }, { value: 2 }]].map((samples) => ({ distribution: { samples } })),
])("adds incremental metrics (%#)", async (...values) => {
  const [first, second, sum] = values.map((value) => metric("incremental", value));
  expect(await aggregated("Auto", [first, second])).toEqual([sum]);
});

test("keeps series apart by tags and layout, and takes the latest timestamp", async () => {
  const at = (second, tags, value) =>
    metric("incremental", { timestamp: `2024-01-01T00:00:0${second}Z`, tags, ...value });
  const others = [at(1, { a: "2", b: "1" }, histogram(1)), at(1, { a: "1", b: "1" }, histogram(1, 5))];
  const records = [at(1, { a: "1", b: "1" }, histogram(1)), ...others, at(2, { b: "1", a: "1" }, histogram(1))];
  expect(await aggregated("Sum", records)).toEqual([at(2, { a: "1", b: "1" }, histogram(2)), ...others]);
});

test.each([
  ["Auto", gauge(5)],
  ["Latest", gauge(5)],
  ["Max", gauge(9)],
  ["Min", gauge(1)],
  ["Mean", gauge(5)],
  ["Stdev", gauge(expect.closeTo(Math.sqrt(8)))],
  ["Count", metric("absolute", { counter: { value: 4 } })],
])("%s, of absolute gauges", async (mode, expected) => {
  expect(await aggregated(mode, [1, 5, 9, 5].map(gauge))).toEqual([expected]);
});

test("Diff gives the change since the interval before", async () => {
  const router = await startRouter(config("mode Diff\ninterval_ms 20"));
  for (const [index, value] of [10, 25, 20].entries()) {
    await router.emit("app", gauge(value));
    await eventually(() => expect(router.events).toHaveLength(index + 1));
  }
  expect(router.records()).toEqual([10, 15, -5].map(gauge));
});

test("what the mode does not take passes, and a broken metric is rejected", async () => {
  const router = await startRouter(config("mode Sum"));
  await router.emit("app", [gauge(1), { message: "a log" }, metric("incremental", { counter: { value: "x" } })]);
  expect(router.records()).toEqual([gauge(1), { message: "a log" }]);
  expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining("counter lacks a part") }]);
});

test("goes on after a crash", async () => {
  const first = await startRouter(config("mode Mean"));
  await first.emit("app", [1, 2].map(gauge));
  const folder = scratchFolder();
  cpSync(join(first.folder, "state"), join(folder, "state"), { recursive: true });
  const second = await startRouter(config("mode Mean"), { folder });
  await second.emit("app", gauge(6));
  await second.stop();
  expect(second.records()).toEqual([gauge(3)]);
});
