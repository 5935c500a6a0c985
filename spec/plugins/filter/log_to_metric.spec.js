import { expect, test } from "vitest";
import { counter, droppedBy } from "../../support/metrics.js";
import { CAPTURE, PROBE, refusalOf, startRouter, T0, throughFilter } from "../../support/router.js";

const body = (...metrics) => `@type log_to_metric\nmetrics ${JSON.stringify(metrics)}`;
const config = (text) => `${PROBE}<filter **>\n${text}\n</filter>\n${CAPTURE}`;
const LOG = { host: "web-1", status: 200, time: 54.2, total: "122.2", branch: "dev", labels: { a: "x", b: 2 } };
const samples = [{ value: 54.2, rate: 1 }];

test.each([
  [
    {
      type: "counter",
      field: "status",
      name: "response_total",
      namespace: "service",
      tags: { status: "{{status}}", host: "{{host}}" },
    },
    { name: "response_total", namespace: "service", tags: { status: "200", host: "web-1" }, counter: { value: 1 } },
  ],
  [
    { type: "counter", field: "total", increment_by_value: true, tags: { "*": "{{labels}}" } },
    { name: "total", tags: { a: "x", b: "2" }, counter: { value: 122.2 } },
  ],
  [
    { type: "counter", field: "labels.b", kind: "absolute" },
    { name: "labels.b", kind: "absolute", counter: { value: 1 } },
  ],
  [
    { type: "gauge", field: "time" },
    { name: "time", kind: "absolute", gauge: { value: 54.2 } },
  ],
  [
    { type: "histogram", field: "time", name: "time_ms" },
    { name: "time_ms", distribution: { samples, statistic: "histogram" } },
  ],
  [
    { type: "summary", field: "time" },
    { name: "time", distribution: { samples, statistic: "summary" } },
  ],
  [
    { type: "set", field: "host", namespace: "{{branch}}" },
    { name: "host", namespace: "dev", set: { values: ["web-1"] } },
  ],
  [
    {
      type: "counter",
      field: "host",
      tags: { "l_*": "{{labels}}", "{{branch}}": "1", gone: "{{no}}", both: ["{{host}}", null], bare: null },
    },
    { name: "host", tags: { l_a: "x", l_b: "2", dev: "1", both: ["web-1", null], bare: null }, counter: { value: 1 } },
  ],
])("derives %j", async (metric, expected) => {
  expect(await throughFilter(body(metric), LOG)).toEqual([{ kind: "incremental", ...expected }]);
});

test("each section gives an event, in order, with the log's tag and time", async () => {
  const section = (field) => `<metric>\ntype gauge\nfield ${field}\n<tags>\nhost "{{host}}"\n</tags>\n</metric>\n`;
  const router = await startRouter(config(`@type log_to_metric\n${section("1m_load")}${section("5m_load")}`));
  await router.emit(
    "app",
    [1, 2].map((n) => ({ host: "h", "1m_load": n, "5m_load": n * 5 })),
  );
  expect(router.events).toMatchObject(
    [1, 5, 2, 10].map((value) => ({ tag: "app", time: T0, record: { tags: { host: "h" }, gauge: { value } } })),
  );
});

test("an event that lacks a field is counted, and one with a bad number fails, neither giving any metric", async () => {
  const router = await startRouter(config(body({ type: "counter", field: "host" }, { type: "gauge", field: "time" })));
  const bad = ["", "12ms", "0x10", true].map((time) => ({ host: "h", time }));
  await router.emit("app", [{ host: "h" }, { host: "h", time: null }, ...bad]);
  expect(router.records()).toEqual([]);
  expect(droppedBy(router, "log_to_metric")).toEqual({ "lacks a field of its metric": 2 });
  expect(router.deadLetters()).toMatchObject(
    bad.map((record) => ({ record, reason: expect.stringContaining("not a number") })),
  );
});

test("all_metrics passes metrics, and says what is wrong with the rest", async () => {
  const router = await startRouter(config("@type log_to_metric\nall_metrics true"));
  await router.emit("app", [counter(10), counter("ten"), counter(1, { kind: "other" }), LOG]);
  expect(router.records()).toEqual([counter(10)]);
  expect(
    router
      .deadLetters()
      .map(({ reason }) => reason)
      .join(),
  ).toMatch(/counter lacks.*kind is.*needs a name/);
});

test.each([
  ["@type log_to_metric", "needs a <metric>"],
  [body({ type: "timer", field: "a" }), "type cannot be"],
  [body({ type: "gauge" }), "needs field"],
  ['@type log_to_metric\nmetrics ["a"]', "metrics cannot be read"],
])("refuses %j", async (text, message) => {
  expect(await refusalOf(config(text))).toContain(message);
});
