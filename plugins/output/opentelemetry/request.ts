// Events as an ExportLogsServiceRequest. It undoes what the input of the same name does.
import {
  BadInput,
  type Event,
  type EventTime,
  keep,
  loadMetrics,
  toText,
  type Value,
  type ValueMap,
  WholeFloat,
} from "../../../lib/index.ts";

const { Timestamp } = await loadMetrics();

/** A level takes three messages, and protobuf's readers commonly stop at a depth of 100. */
const MOST_DEPTH = 30;

const SEVERITIES = new Map(
  Object.entries({
    trace: 1,
    debug: 5,
    info: 9,
    notice: 10,
    warn: 13,
    warning: 13,
    err: 17,
    error: 17,
    crit: 21,
    critical: 21,
    fatal: 21,
  }),
);

function anyOf(value: Value, depth: number): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number")
    return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  if (typeof value === "bigint")
    return value < 2n ** 63n ? { intValue: String(value) } : { stringValue: String(value) };
  if (value === null) return {};
  if (value instanceof WholeFloat) return { doubleValue: value.value };
  if (value instanceof Uint8Array) return { bytesValue: value };
  if (depth >= MOST_DEPTH) throw new BadInput(`maps and arrays are nested more than ${MOST_DEPTH} deep`);
  if (Array.isArray(value)) return { arrayValue: { values: value.map((item) => anyOf(item, depth + 1)) } };
  return value instanceof Map ? { kvlistValue: { values: pairsOf(value, depth + 1) } } : { bytesValue: value.data };
}

function pairsOf(map: ValueMap, depth = 0): object[] {
  const pairs: object[] = [];
  for (const [key, value] of map) pairs.push({ key, value: anyOf(value, depth) });
  return pairs;
}

const nanosecondsOf = ({ seconds, nanoseconds }: EventTime) =>
  `${seconds}${String(1e9 + nanoseconds).slice(1)}`.replace(/^0+(?=\d)/, "");

// Each gives undefined for a value that does not fit its field, which then stays an attribute.
const text = (value: Value) => (typeof value === "string" ? value : undefined);
const map = (value: Value) => (value instanceof Map ? value : undefined);
const upTo = (most: number) => (value: Value) =>
  typeof value === "number" && value >>> 0 === value && value <= most ? value : undefined;
const count = upTo(2 ** 32);
const severity = upTo(24);
const id = (pattern: RegExp) => (value: Value) =>
  typeof value === "string" && pattern.test(value) ? Buffer.from(value, "hex") : undefined;
const traceId = id(/^[\da-f]{32}$/i);
const spanId = id(/^[\da-f]{16}$/i);

function time(value: Value): string | undefined {
  try {
    const parsed = Timestamp.parse(toText(value));
    return parsed.seconds >= 0 && parsed.seconds < 2 ** 34 ? nanosecondsOf(parsed) : undefined;
  } catch {
    return undefined;
  }
}

/** Removes the field, if it fits. */
function take<Type>(record: ValueMap, key: string, read: (value: Value) => Type | undefined): Type | undefined {
  const value = record.get(key);
  const result = value === undefined ? undefined : read(value);
  if (result !== undefined) record.delete(key);
  return result;
}

function logRecordOf(event: Event, record: ValueMap): object {
  const fromOtlp = take(record, "source_type", (value) => value === "opentelemetry" || undefined);
  const severityText = take(record, "severity_text", text) ?? take(record, "level", text);
  const body = (value: Value) => anyOf(value, 0);
  const log = {
    timeUnixNano: (fromOtlp && take(record, "timestamp", time)) || nanosecondsOf(event),
    observedTimeUnixNano: take(record, "observed_timestamp", time),
    severityText,
    severityNumber: take(record, "severity_number", severity) ?? SEVERITIES.get(severityText?.toLowerCase() ?? ""),
    body: take(record, "message", body) ?? take(record, "log", body),
    eventName: take(record, "event_name", text),
    traceId: take(record, "trace_id", traceId),
    spanId: take(record, "span_id", spanId),
    flags: fromOtlp && take(record, "flags", count),
    droppedAttributesCount: take(record, "dropped_attributes_count", count),
  };
  // If its keys clash with the record's, `attributes` stays a map, so that neither is lost.
  const own = take(record, "attributes", (value) =>
    value instanceof Map && ![...value.keys()].some((key) => record.has(key)) ? value : undefined,
  );
  return Object.assign(log, { attributes: own ? [...pairsOf(own), ...pairsOf(record)] : pairsOf(record) });
}

/** Undefined unless the value is a scope and nothing else. */
function scopeOf(value: Value): object | undefined {
  if (!(value instanceof Map)) return undefined;
  const rest = new Map(value);
  const scope = {
    name: take(rest, "name", text),
    version: take(rest, "version", text),
    attributes: pairsOf(take(rest, "attributes", map) ?? new Map()),
    droppedAttributesCount: take(rest, "dropped_attributes_count", count),
  };
  return rest.size === 0 ? scope : undefined;
}

interface ScopeLogs {
  readonly scope: object | undefined;
  readonly logRecords: object[];
}

function keyOf(event: Event, field: string, taken: unknown): string {
  const packed = taken === undefined ? undefined : event.getPacked(field);
  return packed ? keep(packed) : "";
}

export class LogsRequest {
  private readonly groups = new Map<string, { resource: object; scopes: Map<string, ScopeLogs> }>();

  /** `resources` are for every record, under its own. */
  constructor(private readonly resources: ValueMap) {}

  get isEmpty(): boolean {
    return this.groups.size === 0;
  }

  add(event: Event): void {
    const record = event.toMap();
    const resources = take(record, "resources", map);
    const scope = take(record, "scope", scopeOf);
    const log = logRecordOf(event, record);
    const [resourceKey, scopeKey] = [keyOf(event, "resources", resources), keyOf(event, "scope", scope)];
    const group = this.groups.get(resourceKey) ?? {
      resource: { attributes: pairsOf(new Map([...this.resources, ...(resources ?? [])])) },
      scopes: new Map<string, ScopeLogs>(),
    };
    const logs = group.scopes.get(scopeKey) ?? { scope, logRecords: [] };
    logs.logRecords.push(log);
    group.scopes.set(scopeKey, logs);
    this.groups.set(resourceKey, group);
  }

  get message(): object {
    return {
      resourceLogs: Array.from(this.groups.values(), ({ resource, scopes }) => ({
        resource,
        scopeLogs: [...scopes.values()],
      })),
    };
  }
}
