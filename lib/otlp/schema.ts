// The parts of OTLP 1 that are read or written here. Fields that are left out are skipped, as unknown ones are.
import protobuf from "protobufjs/light.js";

/** Each field is `NUMBER TYPE`. `[]` marks one that repeats, and an `id` is bytes that JSON writes in hexadecimal. */
type Fields = Record<string, string>;

const attributed = (list: number, dropped: number) => ({
  attributes: `${list} KeyValue[]`,
  droppedAttributesCount: `${dropped} uint32`,
});
const point = (attributes: number, flags: number) => ({
  attributes: `${attributes} KeyValue[]`,
  timeUnixNano: "3 fixed64",
  flags: `${flags} uint32`,
});
const totals = { count: "4 fixed64", sum: "5 double" };
const points = (type: string) => ({ dataPoints: `1 ${type}[]`, aggregationTemporality: "2 int32" });

/** Every signal nests alike: resources, then scopes, then items. */
const signal = (name: string, items: string, type: string): Record<string, Fields> => ({
  [`${name}Request`]: { [`resource${name}`]: `1 Resource${name}[]` },
  [`Resource${name}`]: { resource: "1 Resource", [`scope${name}`]: `2 Scope${name}[]` },
  [`Scope${name}`]: { scope: "1 Scope", [items]: `2 ${type}[]` },
});

const MESSAGES: Record<string, Fields> = {
  AnyValue: {
    stringValue: "1 string",
    boolValue: "2 bool",
    intValue: "3 int64",
    doubleValue: "4 double",
    arrayValue: "5 ArrayValue",
    kvlistValue: "6 KeyValueList",
    bytesValue: "7 bytes",
  },
  ArrayValue: { values: "1 AnyValue[]" },
  KeyValueList: { values: "1 KeyValue[]" },
  KeyValue: { key: "1 string", value: "2 AnyValue" },
  Resource: attributed(1, 2),
  Scope: { name: "1 string", version: "2 string", ...attributed(3, 4) },

  ...signal("Logs", "logRecords", "LogRecord"),
  LogRecord: {
    timeUnixNano: "1 fixed64",
    severityNumber: "2 int32",
    severityText: "3 string",
    body: "5 AnyValue",
    ...attributed(6, 7),
    flags: "8 fixed32",
    traceId: "9 id",
    spanId: "10 id",
    observedTimeUnixNano: "11 fixed64",
    eventName: "12 string",
  },
  LogsResponse: { partialSuccess: "1 PartialSuccess" },
  PartialSuccess: { rejectedLogRecords: "1 int64", errorMessage: "2 string" },

  ...signal("Metrics", "metrics", "Metric"),
  Metric: {
    name: "1 string",
    gauge: "5 Gauge",
    sum: "7 Sum",
    histogram: "9 Histogram",
    exponentialHistogram: "10 ExponentialHistogram",
    summary: "11 Summary",
  },
  Gauge: { dataPoints: "1 NumberPoint[]" },
  Sum: { ...points("NumberPoint"), isMonotonic: "3 bool" },
  Histogram: points("HistogramPoint"),
  ExponentialHistogram: points("ExponentialPoint"),
  Summary: { dataPoints: "1 SummaryPoint[]" },
  NumberPoint: { ...point(7, 8), asDouble: "4 double", asInt: "6 sfixed64" },
  HistogramPoint: { ...point(9, 10), ...totals, bucketCounts: "6 fixed64[]", explicitBounds: "7 double[]" },
  ExponentialPoint: {
    ...point(1, 10),
    ...totals,
    scale: "6 sint32",
    zeroCount: "7 fixed64",
    positive: "8 Buckets",
    negative: "9 Buckets",
    zeroThreshold: "14 double",
  },
  Buckets: { offset: "1 sint32", bucketCounts: "2 uint64[]" },
  SummaryPoint: { ...point(7, 8), ...totals, quantileValues: "6 Quantile[]" },
  Quantile: { quantile: "1 double", value: "2 double" },

  ...signal("Spans", "spans", "Span"),
  Span: {
    traceId: "1 id",
    spanId: "2 id",
    traceState: "3 string",
    parentSpanId: "4 id",
    name: "5 string",
    kind: "6 int32",
    startTimeUnixNano: "7 fixed64",
    endTimeUnixNano: "8 fixed64",
    ...attributed(9, 10),
    events: "11 SpanEvent[]",
    droppedEventsCount: "12 uint32",
    links: "13 Link[]",
    droppedLinksCount: "14 uint32",
    status: "15 SpanStatus",
  },
  SpanEvent: { timeUnixNano: "1 fixed64", name: "2 string", ...attributed(3, 4) },
  Link: { traceId: "1 id", spanId: "2 id", traceState: "3 string", ...attributed(4, 5) },
  SpanStatus: { message: "2 string", code: "3 int32" },

  /** google.rpc.Status, the body of a refusal. */
  Status: { message: "2 string" },
};

const root = new protobuf.Root();
for (const [message, fields] of Object.entries(MESSAGES)) {
  const type = new protobuf.Type(message);
  for (const [name, text] of Object.entries(fields)) {
    const [number, of = "", repeats] = text.split(/[ []/);
    const hex = of === "id";
    type.add(new protobuf.Field(name, Number(number), hex ? "bytes" : of, repeats && "repeated", undefined, { hex }));
  }
  // So that a value such as 0 or false is written, though it is the default.
  if (message === "AnyValue") type.add(new protobuf.OneOf("value", Object.keys(fields)));
  root.add(type);
}
root.resolveAll();

export const typeNamed = (name: string) => root.lookupType(name);
