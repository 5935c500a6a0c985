import fc from "fast-check";
import { expect, test } from "vitest";
import { BadInput, Event, now, TooLarge, toJson } from "../../../lib/index.ts";
import { decode, encode } from "../../../lib/otlp/index.ts";
import { addLogs, addSpans } from "../../../plugins/input/opentelemetry/logs-and-spans.ts";
import { addMetrics } from "../../../plugins/input/opentelemetry/metrics.ts";
import { LogsRequest } from "../../../plugins/output/opentelemetry/request.ts";
import { mangled, value } from "../../support/arbitraries.js";
import { T0 } from "../../support/router.js";

const encodings = fc.constantFrom("protobuf", "json");

function bodyOf(message, encoding) {
  const request = new LogsRequest(new Map());
  request.add(Event.of("app", T0, { message }));
  return encode("LogsRequest", encoding, request.message);
}

function recordsOf(body, encoding, name = "LogsRequest", add = addLogs) {
  const records = [];
  add(decode(name, encoding, body), {
    now: now(),
    skip() {},
    add: (_, record) => records.push(Event.of("app", T0, record)),
  });
  return records;
}

test("any value comes back as it was sent", () => {
  fc.assert(
    fc.property(value, encodings, (message, encoding) => {
      const [event] = recordsOf(bodyOf(message, encoding), encoding);
      expect(toJson(event.get("message"))).toBe(toJson(message));
    }),
  );
});

test("a body that is cut short is refused", () => {
  fc.assert(
    fc.property(value, encodings, fc.nat(), (message, encoding, at) => {
      const body = bodyOf(message, encoding);
      expect(() => recordsOf(body.subarray(0, 1 + (at % (body.length - 1))), encoding)).toThrow(BadInput);
    }),
  );
});

const attributes = [{ key: "a", value: { arrayValue: { values: [{ intValue: "1" }] } } }];
const dataPoints = [
  {
    attributes,
    timeUnixNano: "1",
    count: "1",
    bucketCounts: ["1"],
    positive: { bucketCounts: ["1"] },
    quantileValues: [{}],
  },
];
const metrics = ["gauge", "sum", "histogram", "exponentialHistogram", "summary"].map((type) => ({
  [type]: { dataPoints },
}));
const spans = [{ traceId: Buffer.of(1), attributes, events: [{ attributes }], links: [{}], status: { code: 1 } }];

test.each([
  ["LogsRequest", addLogs, { resourceLogs: [{ scopeLogs: [{ logRecords: [{ attributes, timeUnixNano: "1" }] }] }] }],
  ["MetricsRequest", addMetrics, { resourceMetrics: [{ resource: { attributes }, scopeMetrics: [{ metrics }] }] }],
  ["SpansRequest", addSpans, { resourceSpans: [{ scopeSpans: [{ scope: { attributes }, spans }] }] }],
])("a damaged %s gives records or BadInput", (name, add, message) => {
  for (const encoding of ["protobuf", "json"]) {
    const body = encode(name, encoding, message);
    expect(recordsOf(body, encoding, name, add)).not.toEqual([]);
    fc.assert(
      fc.property(mangled(fc.constant(body)), (bytes) => {
        try {
          recordsOf(bytes, encoding, name, add);
        } catch (error) {
          expect(error).toBeInstanceOf(BadInput);
        }
      }),
      { numRuns: 1000 },
    );
  }
});

test("too many parts, and too deep a nesting, are refused", () => {
  expect(() => decode("LogsRequest", "protobuf", Buffer.alloc(4_200_000, Buffer.of(16, 0)))).toThrow(TooLarge);
  expect(() => decode("LogsRequest", "json", Buffer.from(`[${"{},".repeat(1_100_000)}{}]`))).toThrow(TooLarge);
  let nested = Buffer.alloc(0);
  const wrap = (tag) => {
    nested = Buffer.concat([Buffer.of(tag, (nested.length & 127) | 128, nested.length >> 7), nested]);
  };
  for (const tag of [...Array(1000).fill([0x0a, 0x2a]).flat(), 0x2a, 0x12, 0x12, 0x0a]) wrap(tag);
  expect(() => decode("LogsRequest", "protobuf", nested)).toThrow(/nesting/);
});
