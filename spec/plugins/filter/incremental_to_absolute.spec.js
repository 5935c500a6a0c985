import { expect, onTestFinished, test, vi } from "vitest";
import { counter, distribution } from "../../support/metrics.js";
import { CAPTURE, PROBE, startRouter, throughFilter } from "../../support/router.js";

const TYPE = "@type incremental_to_absolute";
const start = (body) => startRouter(`${PROBE}<filter **>\n${TYPE}\n${body}\n</filter>\n${CAPTURE}`);
const values = (router) => router.records().map((record) => record.counter.value);
const of = (id) => counter(1, { tags: { id: String(id) } });

test("adds up a series, until time_to_live passes without a metric", async () => {
  const router = await start("cache.time_to_live 10");
  await router.emit("app", [counter(1.5), counter(1.5), counter(1.5)]);
  const later = performance.now() + 11_000;
  const clock = vi.spyOn(performance, "now").mockReturnValue(later);
  onTestFinished(() => clock.mockRestore());
  await router.emit("app", counter(1.5));
  expect(router.records()).toEqual([1.5, 3, 4.5, 1.5].map((value) => counter(value, { kind: "absolute" })));
});

const histogram = (count) => ({ buckets: [{ upper_limit: 1, count }], count, sum: count });

test.each([
  ["gauge", { value: 2 }, { value: -3 }, { value: -1 }],
  ["set", { values: ["a"] }, { values: ["b", "a"] }, { values: ["a", "b"] }],
  ["aggregated_histogram", histogram(1), histogram(2), histogram(3)],
  [
    "distribution",
    ...[
      [[1, 1]],
      [[2, 1]],
      [
        [1, 1],
        [2, 1],
      ],
    ].map((samples) => distribution("histogram", samples).distribution),
  ],
])("adds up a %s", async (type, first, second, total) => {
  const records = await throughFilter(
    TYPE,
    [first, second].map((value) => ({ name: "m", kind: "incremental", [type]: value })),
  );
  expect(records).toEqual([first, total].map((value) => ({ name: "m", kind: "absolute", [type]: value })));
});

test("passes absolute metrics and logs, and keeps series apart", async () => {
  const others = [counter(7, { kind: "absolute" }), { message: "hello" }];
  const records = await throughFilter(TYPE, [...others, counter(1), of(1), counter(1, { namespace: "n" })]);
  expect(records).toMatchObject([...others, ...Array(3).fill({ counter: { value: 1 } })]);
});

test("max_events forgets the series that was seen longest ago", async () => {
  const router = await start("cache.max_events 2");
  await router.emit("app", [1, 2, 1, 3, 1, 2].map(of));
  expect(values(router)).toEqual([1, 1, 2, 1, 3, 1]);
  expect(router.log.join()).toContain("the oldest series are forgotten");
});

test("max_bytes bounds the series that are kept", async () => {
  const router = await start("<cache>\nmax_bytes 10k\n</cache>");
  await router.emit("app", [...Array(100).keys(), 99, 0].map(of));
  expect(values(router).slice(-2)).toEqual([2, 1]);
});

test("a distribution starts again once it is full", async () => {
  const metrics = [999, 1, 1].map((count) => distribution("histogram", Array(count).fill([1, 1])));
  const records = await throughFilter(TYPE, metrics);
  expect(records.map((record) => record.distribution.samples.length)).toEqual([999, 1000, 1]);
});
