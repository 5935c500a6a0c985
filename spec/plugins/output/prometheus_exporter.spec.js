import { expect, onTestFinished, test, vi } from "vitest";
import { counter, distribution, droppedBy, startExporter } from "../../support/metrics.js";
import { post } from "../../support/peers.js";
import { PROBE, refusalOf } from "../../support/router.js";

async function samplesOf(body, records) {
  const exporter = await startExporter(body);
  await exporter.emit("app", records);
  return exporter.samples();
}

const absolute = (name, fields) => ({ name, kind: "absolute", ...fields });

test("adds up incremental metrics, and keeps the latest absolute one", async () => {
  const exporter = await startExporter("default_namespace service");
  const tags = { host: "h" };
  const gauge = (value) => absolute("memory_rss", { namespace: "app", tags, gauge: { value } });
  await exporter.emit("app", [counter(1, { tags }), counter(0.5, { tags }), gauge(9), gauge(1.5)]);
  const { body, headers } = await exporter.get();
  expect(headers["content-type"]).toBe("text/plain; version=0.0.4; charset=utf-8");
  expect(body).toBe(`# HELP service_hits hits
# TYPE service_hits counter
service_hits{host="h"} 1.5
# HELP app_memory_rss memory_rss
# TYPE app_memory_rss gauge
app_memory_rss{host="h"} 1.5
`);
});

test("a distribution becomes a histogram", async () => {
  const metrics = [
    [
      [0, 4],
      [1, 2],
    ],
    [[4, 1]],
  ].map((samples) => distribution("histogram", samples, { name: "r", tags: { h: "x" } }));
  expect(await samplesOf("buckets [0.0, 1.0, 3.0]", metrics)).toEqual([
    ...[
      ["0", 4],
      ["1", 6],
      ["3", 6],
      ["+Inf", 7],
    ].map(([le, count]) => `r_bucket{h="x",le="${le}"} ${count}`),
    'r_sum{h="x"} 6',
    'r_count{h="x"} 7',
  ]);
});

test.each([
  ["summary", ""],
  ["histogram", "distributions_as_summaries true"],
])("a distribution for a %s becomes a summary, with %j", async (statistic, body) => {
  const metric = distribution(
    statistic,
    [
      [0, 3],
      [1, 2],
      [4, 1],
    ],
    { name: "r" },
  );
  expect(await samplesOf(`quantiles 0.5, 0.75, 0.95\n${body}`, metric)).toEqual([
    ...['r{quantile="0.5"} 0', 'r{quantile="0.75"} 1', 'r{quantile="0.95"} 4'],
    ...["r_sum 6", "r_count 6", "r_min 0", "r_max 4", "r_avg 1"],
  ]);
});

test("writes aggregated histograms, summaries and sets", async () => {
  const histogram = (...limits) => ({
    name: "h",
    kind: "incremental",
    aggregated_histogram: { buckets: limits.map((upper_limit) => ({ upper_limit, count: 1 })), count: 2, sum: 3 },
  });
  const summary = absolute("s", {
    aggregated_summary: { quantiles: [{ quantile: 0.5, value: 2 }], count: 6, sum: 12 },
  });
  const set = (...values) => ({ name: "users", kind: "incremental", set: { values } });
  expect(await samplesOf("", [histogram(2, null), histogram(1, 2), summary, set("a", "b"), set("b", "c")])).toEqual([
    ...['h_bucket{le="1"} 1', 'h_bucket{le="2"} 3', 'h_bucket{le="+Inf"} 4', "h_sum 6", "h_count 4"],
    ...['s{quantile="0.5"} 2', "s_sum 12", "s_count 6", "users 3"],
  ]);
});

test("names are mended, and values stay text", async () => {
  const tags = { "a.b": "1", a_b: "2", 9: 'x"\\\n} 1', __name__: "n", many: ["a", "b", null], empty: "" };
  expect(await samplesOf("", counter(1, { name: "2xx.größe\n", tags }))).toEqual([
    String.raw`_2xx_gr__e_{_9="x\"\\\n} 1",a_b="1;2",exported___name__="n",many="b"} 1`,
  ]);
});

test("series that Prometheus takes for one are one", async () => {
  const spellings = [
    { a: "1", b: 2 },
    { b: "2", a: "1" },
    { a: "1", b: "2", c: "" },
  ];
  expect(
    await samplesOf(
      "",
      spellings.map((tags) => counter(1, { tags })),
    ),
  ).toEqual(['hits{a="1",b="2"} 3']);
});

test("only an absolute metric has its timestamp written", async () => {
  const timestamp = "2024-01-01T00:00:00.123456789Z";
  const metrics = [absolute("g", { timestamp, gauge: { value: -Infinity } }), counter(1, { timestamp })];
  expect(await samplesOf("", metrics)).toEqual(["g -Inf 1704067200123", "hits 1"]);
  expect(await samplesOf("suppress_timestamp true", metrics)).toEqual(["g -Inf", "hits 1"]);
});

test("what cannot be exposed is a dead letter, and costs nothing else", async () => {
  const exporter = await startExporter("buckets 1");
  const bad = [
    [{ message: "a log" }, "needs a name"],
    [absolute("hits", { gauge: { value: 1 } }), "clashes with the counter hits"],
    [counter(1, { name: "r_count" }), "clashes with the histogram r"],
    [counter(1, { tags: "a" }), "must be a map"],
    [distribution("histogram", [["x", 1]], { name: "r" }), "lacks its number"],
  ];
  await exporter.emit("app", [
    counter(1),
    distribution("histogram", [], { name: "r" }),
    ...bad.map(([record]) => record),
  ]);
  expect(exporter.deadLetters()).toMatchObject(
    bad.map(([record, text]) => ({ record, reason: expect.stringContaining(text) })),
  );
  expect(await exporter.samples()).toEqual([
    "hits 1",
    'r_bucket{le="1"} 0',
    'r_bucket{le="+Inf"} 0',
    "r_sum 0",
    "r_count 0",
  ]);
});

test("a quiet series expires and frees its name, unless flush_period_secs is 0", async () => {
  const [usual, lasting] = [await startExporter(), await startExporter("flush_period_secs 0")];
  for (const exporter of [usual, lasting]) await exporter.emit("app", counter(1));
  const later = performance.now() + 61_000;
  const clock = vi.spyOn(performance, "now").mockReturnValue(later);
  onTestFinished(() => clock.mockRestore());
  expect([await usual.samples(), await lasting.samples()]).toEqual([[], ["hits 1"]]);
  await usual.emit("app", absolute("hits", { gauge: { value: 5 } }));
  expect(await usual.samples()).toEqual(["hits 5"]);
});

test("past max_held_size the oldest series go, and are counted", async () => {
  const exporter = await startExporter("max_held_size 10k");
  await exporter.emit(
    "app",
    Array.from({ length: 100 }, (_, id) => counter(1, { tags: { id } })),
  );
  const samples = await exporter.samples();
  expect(samples.length).toBeLessThan(20);
  expect(samples.at(-1)).toBe('hits{id="99"} 1');
  expect(droppedBy(exporter, "prometheus_exporter")).toEqual({ "series evicted": 100 - samples.length });
});

test("serves only GET /metrics, and only with the credentials", async () => {
  const exporter = await startExporter("<auth>\nmethod bearer\ntoken t\n</auth>");
  const headers = { authorization: "Bearer t" };
  const answers = [
    exporter.get(),
    exporter.get("/metrics", headers),
    exporter.get("/", headers),
    post(exporter.port, "/metrics", "", headers),
  ];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([401, 200, 404, 405]);
});

test.each(["address 9598", "quantiles 0.5, 2", "buckets 1, x", "auth.strategy basic", "tls.enabled true"])(
  "refuses %s",
  async (line) => {
    expect(await refusalOf(`${PROBE}<match **>\n@type prometheus_exporter\n${line}\n</match>`)).toMatch(
      /cannot be|about security/,
    );
  },
);
