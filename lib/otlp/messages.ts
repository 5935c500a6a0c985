// Decoded messages. A scalar that was not sent reads as its default, a list as empty, and a message as null.

export interface Int64 {
  readonly low: number;
  readonly high: number;
  readonly unsigned: boolean;
}

export function toBigInt({ low, high, unsigned }: Int64): bigint {
  return (BigInt(unsigned ? high >>> 0 : high) << 32n) | BigInt(low >>> 0);
}

export const toNumber = ({ low, high, unsigned }: Int64) => (unsigned ? high >>> 0 : high) * 2 ** 32 + (low >>> 0);

/** The field that was sent is its own property. */
export interface AnyValue {
  readonly stringValue: string;
  readonly boolValue: boolean;
  readonly intValue: Int64;
  readonly doubleValue: number;
  readonly bytesValue: Uint8Array;
  readonly arrayValue: { readonly values: AnyValue[] } | null;
  readonly kvlistValue: { readonly values: KeyValue[] } | null;
}

export interface KeyValue {
  readonly key: string;
  readonly value: AnyValue | null;
}

export interface Attributed {
  readonly attributes: KeyValue[];
  readonly droppedAttributesCount: number;
}

export interface Scope extends Attributed {
  readonly name: string;
  readonly version: string;
}

/** An id that was not sent is an empty array. */
export type Id = Uint8Array | readonly number[];

interface Traced extends Attributed {
  readonly traceId: Id;
  readonly spanId: Id;
}

export interface LogRecord extends Traced {
  readonly timeUnixNano: Int64;
  readonly observedTimeUnixNano: Int64;
  readonly severityNumber: number;
  readonly severityText: string;
  readonly body: AnyValue | null;
  readonly flags: number;
  readonly eventName: string;
}

export interface Link extends Traced {
  readonly traceState: string;
}

export interface Span extends Link {
  readonly parentSpanId: Id;
  readonly name: string;
  readonly kind: number;
  readonly startTimeUnixNano: Int64;
  readonly endTimeUnixNano: Int64;
  readonly events: (Attributed & { readonly name: string; readonly timeUnixNano: Int64 })[];
  readonly droppedEventsCount: number;
  readonly links: Link[];
  readonly droppedLinksCount: number;
  readonly status: { readonly message: string; readonly code: number } | null;
}

export interface Point {
  readonly attributes: KeyValue[];
  readonly timeUnixNano: Int64;
  readonly flags: number;
}

export interface NumberPoint extends Point {
  readonly asDouble: number;
  readonly asInt: Int64;
}

export interface TotalsPoint extends Point {
  readonly count: Int64;
  readonly sum: number;
}

export interface HistogramPoint extends TotalsPoint {
  readonly bucketCounts: Int64[];
  readonly explicitBounds: number[];
}

type Buckets = { readonly offset: number; readonly bucketCounts: Int64[] } | null;

export interface ExponentialPoint extends TotalsPoint {
  readonly scale: number;
  readonly zeroCount: Int64;
  readonly zeroThreshold: number;
  readonly positive: Buckets;
  readonly negative: Buckets;
}

export interface SummaryPoint extends TotalsPoint {
  readonly quantileValues: { readonly quantile: number; readonly value: number }[];
}

export interface Points<Of> {
  readonly dataPoints: Of[];
  readonly aggregationTemporality?: number;
  readonly isMonotonic?: boolean;
}

export interface Metric {
  readonly name: string;
  readonly gauge: Points<NumberPoint> | null;
  readonly sum: Points<NumberPoint> | null;
  readonly histogram: Points<HistogramPoint> | null;
  readonly exponentialHistogram: Points<ExponentialPoint> | null;
  readonly summary: Points<SummaryPoint> | null;
}

type Request<Name extends string, Items> = Record<
  `resource${Name}`,
  ({ readonly resource: Attributed | null } & Record<`scope${Name}`, (Items & { readonly scope: Scope | null })[]>)[]
>;

export interface Messages {
  LogsRequest: Request<"Logs", { readonly logRecords: LogRecord[] }>;
  MetricsRequest: Request<"Metrics", { readonly metrics: Metric[] }>;
  SpansRequest: Request<"Spans", { readonly spans: Span[] }>;
  LogsResponse: {
    readonly partialSuccess: { readonly rejectedLogRecords: Int64; readonly errorMessage: string } | null;
  };
  Status: { readonly message: string };
}
