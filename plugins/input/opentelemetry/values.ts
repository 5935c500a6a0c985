// What the records of all three signals share.
import {
  type EventTime,
  float,
  integer,
  loadMetrics,
  loadOtlp,
  type Otlp,
  type Packable,
  type Value,
  type ValueMap,
} from "../../../lib/index.ts";

const [{ toBigInt }, { Timestamp }] = await Promise.all([loadOtlp(), loadMetrics()]);

/** Where the records of one request go. */
export interface Sink {
  /** When the request arrived. */
  readonly now: EventTime;
  add(time: EventTime, record: Packable): void;
  skip(reason: string): void;
}

export function valueOfAny(any: Otlp.AnyValue | null): Value {
  if (!any) return null;
  if (Object.hasOwn(any, "stringValue")) return any.stringValue;
  if (Object.hasOwn(any, "intValue")) return integer(toBigInt(any.intValue));
  if (Object.hasOwn(any, "boolValue")) return any.boolValue;
  if (Object.hasOwn(any, "doubleValue")) return float(any.doubleValue);
  if (Object.hasOwn(any, "bytesValue")) return any.bytesValue;
  if (any.arrayValue) return any.arrayValue.values.map(valueOfAny);
  return any.kvlistValue ? mapOf(any.kvlistValue.values) : null;
}

export function mapOf(pairs: readonly Otlp.KeyValue[]): ValueMap {
  const map: ValueMap = new Map();
  for (const { key, value } of pairs) map.set(key, valueOfAny(value));
  return map;
}

export const hexOf = (id: Otlp.Id) => (id.length === 0 ? "" : Buffer.from(id).toString("hex"));

/** Undefined for 0, which means unknown. */
export function timeOf(count: Otlp.Int64): EventTime | undefined {
  return count.low === 0 && count.high === 0 ? undefined : Timestamp.fromNanoseconds(toBigInt(count));
}

let lastSecond = { seconds: -1, text: "" };

/** RFC 3339. Neighbouring records mostly share their second, which is the costly part to write. */
export function timeText(time: EventTime = { seconds: 0, nanoseconds: 0 }): string {
  const { seconds } = time;
  if (seconds !== lastSecond.seconds) lastSecond = { seconds, text: String(new Timestamp(seconds, 0)).slice(0, -1) };
  return `${lastSecond.text}${Timestamp.of(time).fraction}Z`;
}

/** A record that leaves out what is empty or zero, unless it is `set`. */
export class Fields extends Map<string, Packable> {
  setIfAny(key: string, value: Packable): this {
    const empty = value instanceof Map ? value.size === 0 : Array.isArray(value) ? value.length === 0 : !value;
    return empty ? this : this.set(key, value);
  }
}
