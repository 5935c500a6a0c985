import { gzipSync } from "node:zlib";
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { AggregationTemporalityPreference } from "@opentelemetry/exporter-metrics-otlp-http";
import { AggregationType } from "@opentelemetry/sdk-metrics";
import { describe, expect, test } from "vitest";
import { droppedBy } from "../../support/metrics.js";
import { logsRequest, sdk } from "../../support/otlp.js";
import { httpReceiver, post } from "../../support/peers.js";
import { eventually } from "../../support/scratch.js";
import { startListening } from "../../support/sockets.js";

const start = (body = "", rest = undefined) => startListening("opentelemetry", body, rest);
const PARENT = { traceId: "5b8efff798038103d269b633813fc60c", spanId: "eee19b7ec3c1b174", traceFlags: 1 };
const context = trace.setSpanContext(ROOT_CONTEXT, PARENT);
const ORIGIN = { resources: { "service.name": "shop" }, scope: { name: "checkout", version: "1.2" } };
const ONE_LOG = logsRequest([{ body: { stringValue: "hello" } }]);

describe.each([
  ["protobuf", "none"],
  ["protobuf", "gzip"],
  ["json", "none"],
  ["json", "gzip"],
])("from the SDK, in %s, compression %s", (encoding, compression) => {
  test("logs", async () => {
    const router = await start();
    const attributes = {
      text: "größe 🙂",
      none: "",
      zero: 0,
      less: -5,
      part: 0.5,
      no: false,
      list: [1, 2],
      map: { a: { b: "c" } },
    };
    const log = {
      timestamp: [1_700_000_000, 123_456_789],
      observedTimestamp: [1_700_000_001, 0],
      severityNumber: 17,
      severityText: "ERROR",
    };
    await sdk(router.port, encoding, { compression }).logs((logger) =>
      logger.emit({ ...log, eventName: "pay", body: "declined", attributes, context }),
    );
    expect(router.events).toMatchObject([
      { tag: "otel.logs", time: { seconds: 1_700_000_000, nanoseconds: 123_456_789 } },
    ]);
    expect(router.records()[0]).toEqual({
      ...{ message: "declined", severity_text: "ERROR", severity_number: 17, event_name: "pay", attributes, ...ORIGIN },
      ...{
        trace_id: PARENT.traceId,
        span_id: PARENT.spanId,
        flags: 1,
        dropped_attributes_count: 0,
        source_type: "opentelemetry",
      },
      ...{ timestamp: "2023-11-14T22:13:20.123456789Z", observed_timestamp: "2023-11-14T22:13:21Z" },
    });
  });

  test("traces", async () => {
    const router = await start("tag app");
    await sdk(router.port, encoding, { compression }).traces((tracer) => {
      const options = { kind: 1, startTime: [1_700_000_000, 5], attributes: { n: 1 }, links: [{ context: PARENT }] };
      const span = tracer.startSpan("pay", options, context).setStatus({ code: 2, message: "declined" });
      span.addEvent("retry", { n: 2 }, [1_700_000_001, 0]).end([1_700_000_002, 0]);
    });
    const record = {
      ...{ trace_id: PARENT.traceId, parent_span_id: PARENT.spanId, span_id: expect.stringMatching(/^[\da-f]{16}$/) },
      ...{ name: "pay", kind: 2, attributes: { n: 1 }, status: { code: 2, message: "declined" }, ...ORIGIN },
      ...{ start_time_unix_nano: "2023-11-14T22:13:20.000000005Z", end_time_unix_nano: "2023-11-14T22:13:22Z" },
      events: [{ name: "retry", time_unix_nano: "2023-11-14T22:13:21Z", attributes: { n: 2 } }],
      links: [{ trace_id: PARENT.traceId, span_id: PARENT.spanId }],
    };
    expect(router.events).toMatchObject([
      { tag: "app.traces", time: { seconds: 1_700_000_000, nanoseconds: 5 }, record },
    ]);
  });

  test("metrics", async () => {
    const router = await start();
    const views = [{ instrumentName: "sizes", aggregation: { type: AggregationType.EXPONENTIAL_HISTOGRAM } }];
    const sizes = [-3, 0, 3, 1000];
    await sdk(router.port, encoding, {
      compression,
      temporalityPreference: AggregationTemporalityPreference.DELTA,
    }).metrics((meter) => {
      meter.createCounter("orders", { valueType: 0 }).add(3, { code: 200 });
      meter.createUpDownCounter("queue").add(-2.5);
      meter.createGauge("heat").record(0);
      const times = meter.createHistogram("times", { advice: { explicitBucketBoundaries: [1, 10] } });
      for (const value of [0.5, 20]) times.record(value);
      for (const value of sizes) meter.createHistogram("sizes").record(value);
    }, views);
    const tags = { "resource.service.name": "shop", "scope.name": "checkout", "scope.version": "1.2", code: "200" };
    const buckets = [
      [1, 1],
      [10, 0],
      [Infinity, 1],
    ].map(([upper_limit, count]) => ({ upper_limit, count }));
    const records = ["orders", "queue", "heat", "times", "sizes"].map((name) =>
      router.records().find((record) => record.name === name),
    );
    expect(records).toMatchObject([
      { name: "orders", kind: "incremental", tags, counter: { value: 3 } },
      { name: "queue", kind: "absolute", gauge: { value: -2.5 } },
      { name: "heat", kind: "absolute", gauge: { value: 0 } },
      { name: "times", kind: "incremental", aggregated_histogram: { buckets, count: 2, sum: 20.5 } },
      // The SDK ignores a negative value.
      { name: "sizes", aggregated_histogram: { count: 3, sum: 1003 } },
    ]);
    const limits = records[4].aggregated_histogram.buckets
      .filter(({ count }) => count)
      .map((bucket) => bucket.upper_limit);
    expect(limits.map((limit, index) => limit >= sizes[index + 1] && limit <= sizes[index + 1] * 1.05)).toEqual([
      true,
      true,
      true,
    ]);
  });
});

test("reads summaries and negative buckets, and counts points without a value", async () => {
  const router = await start();
  const metrics = [
    {
      name: "s",
      summary: { dataPoints: [{ count: "2", sum: 3, quantileValues: [{ quantile: 0.5, value: 1 }] }, { flags: 1 }] },
    },
    { name: "e", exponentialHistogram: { dataPoints: [{ count: 3, negative: { offset: 1, bucketCounts: [1, 2] } }] } },
  ];
  await post(router.port, "/v1/metrics", { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] });
  expect(router.records()).toMatchObject([
    { kind: "absolute", aggregated_summary: { count: 2, sum: 3, quantiles: [{ quantile: 0.5, value: 1 }] } },
    {
      aggregated_histogram: {
        buckets: [
          { upper_limit: -4, count: 2 },
          { upper_limit: -2, count: 1 },
        ],
      },
    },
  ]);
  expect(droppedBy(router, "opentelemetry")).toEqual({ "a data point has no recorded value": 1 });
});

test("JSON keeps 64 bits, and may have a BOM, unknown fields and a time past 2106", async () => {
  const router = await start();
  const log = '{"timeUnixNano":18000000000000000001,"new":1,"body":{"intValue":9007199254740993},"traceId":"AB"}';
  const answer = await post(
    router.port,
    "/v1/logs",
    `\ufeff{"resource_logs":[{"scopeLogs":[{"logRecords":[${log}]}]}]}\r\n`,
    { "content-type": "Application/JSON; charset=utf-8" },
  );
  expect(answer).toMatchObject({ status: 200, body: "{}", headers: { "content-type": "application/json" } });
  expect(router.records()).toMatchObject([
    { message: 9007199254740993n, trace_id: "ab", timestamp: "2540-05-25T08:00:00.000000001Z" },
  ]);
});

test("refuses with a Status that names the cause, and takes nothing of the request", async () => {
  const router = await start("body_size_limit 20k\ndecompression_size_limit 50k");
  const JSON_TYPE = { "content-type": "application/json" };
  const resource = { attributes: [{ key: "k", value: { stringValue: "x".repeat(1000) } }] };
  for (const [status, message, path, body, headers = JSON_TYPE, method] of [
    [404, "the paths are", "/v1/profiles", {}],
    [405, "POST", "/v1/logs", undefined, JSON_TYPE, "GET"],
    [415, "content type", "/v1/logs", "{}", { "content-type": "text/plain" }],
    [400, "not OTLP in json", "/v1/logs", "{"],
    [400, "must be an object", "/v1/logs", "[]"],
    [400, "timeUnixNano is", "/v1/logs", logsRequest([{}, { timeUnixNano: "soon" }])],
    [400, "hexadecimal id", "/v1/logs", logsRequest([{ traceId: "W47/95gDgQ==" }])],
    [400, "not OTLP in protobuf", "/v1/traces", Buffer.of(10, 5, 1), { "content-type": "application/x-protobuf" }],
    [413, "body_size_limit", "/v1/logs", " ".repeat(30_000)],
    [413, "once decompressed", "/v1/logs", gzipSync(" ".repeat(60_000)), { ...JSON_TYPE, "content-encoding": "gzip" }],
    [413, "the events are over", "/v1/logs", logsRequest(Array(100).fill({}), resource)],
  ])
    expect(await post(router.port, path, body, headers, method)).toMatchObject({
      status,
      body: expect.stringContaining(message),
    });
  await post(router.port, "/v1/logs", ONE_LOG);
  expect(router.records()).toMatchObject([{ message: "hello" }]);
});

test("answers only after the receipt, and with a status that is retried if there is none", async () => {
  const router = await start("", "<match **>\n@type held\n</match>");
  const statuses = [];
  const send = () => post(router.port, "/v1/logs", ONE_LOG).then(({ status }) => statuses.push(status));
  const first = send();
  await eventually(() => expect(router.receipts).toHaveLength(1));
  const second = send();
  await eventually(() => expect(router.receipts).toHaveLength(2));
  router.receipts[1](Promise.reject(new Error("the disk is full")));
  await second;
  expect(statuses).toEqual([503]);
  router.receipts[0]();
  await first;
  expect(statuses).toEqual([503, 200]);
});

test("answers 503 while the buffer is full", async () => {
  const { url } = await httpReceiver(() => 500);
  const router = await start(
    "",
    `<match **>\n@type http\nendpoint ${url}\n<buffer>\ntotal_limit_size 1k\n</buffer>\n</match>`,
  );
  await eventually(async () =>
    expect(await post(router.port, "/v1/logs", ONE_LOG)).toMatchObject({
      status: 503,
      headers: { "retry-after": "1" },
    }),
  );
});

test("asks for the credentials in <auth>", async () => {
  const router = await start("<auth>\nmethod bearer\ntoken t\n</auth>");
  expect((await post(router.port, "/v1/logs", ONE_LOG)).status).toBe(401);
  await sdk(router.port, "protobuf", { headers: { authorization: "Bearer t" } }).logs((logger) =>
    logger.emit({ body: "in" }),
  );
  expect(router.records()).toMatchObject([{ message: "in" }]);
});
