// A packet of collectd's network protocol is a row of parts: a type, a length and a body. Most parts set a property
// that holds for the rest of the packet; values and messages make an event.
import { BadInput, type EventTime, float, integer, type Value } from "../../../lib/index.ts";

export interface Part {
  readonly type: number;
  readonly body: Buffer;
}

const HEADER_SIZE = 4;

export function partAt(packet: Buffer, at: number): Part {
  const size = at + HEADER_SIZE <= packet.length ? packet.readUint16BE(at + 2) : 0;
  if (size < HEADER_SIZE || at + size > packet.length)
    throw new BadInput(`the collectd packet's part at byte ${at} is cut short, or has a wrong length`);
  return { type: packet.readUint16BE(at), body: packet.subarray(at + HEADER_SIZE, at + size) };
}

export const sizeOf = ({ body }: Part): number => HEADER_SIZE + body.length;

const NAMES = new Map([
  [0x0, "host"],
  [0x2, "plugin"],
  [0x3, "plugin_instance"],
  [0x4, "collectd_type"],
  [0x5, "type_instance"],
]);
const [TIME, VALUES, FINE_TIME, MESSAGE, SEVERITY] = [0x1, 0x6, 0x8, 0x100, 0x101];
const [COUNTER, GAUGE, DERIVE, ABSOLUTE] = [0, 1, 2, 3];
/** collectd's own limit is 128. A name is repeated in each event, so one packet could otherwise make megabytes. */
const LONGEST_NAME = 512;

function textOf({ body }: Part): string {
  if (body.at(-1) !== 0) throw new BadInput("a collectd text does not end in a NUL");
  return body.toString("utf8", 0, body.length - 1);
}

function numberOf({ body }: Part): bigint {
  if (body.length !== 8) throw new BadInput("a collectd number does not have eight bytes");
  return body.readBigUint64BE();
}

/** The fine time counts steps of 2^-30 seconds. */
function timeOf(part: Part): EventTime {
  const steps = part.type === TIME ? numberOf(part) << 30n : numberOf(part);
  return { seconds: Number(steps >> 30n), nanoseconds: Number((BigInt.asUintN(30, steps) * 1_000_000_000n) >> 30n) };
}

function valuesOf({ body }: Part): Value[] {
  const count = body.length >= 2 ? body.readUint16BE() : 0;
  if (count === 0 || body.length !== 2 + 9 * count) throw new BadInput("a collectd value list has a wrong length");
  return Array.from(body.subarray(2, 2 + count), (kind, index) => {
    const at = 2 + count + 8 * index;
    if (kind === COUNTER || kind === ABSOLUTE) return integer(body.readBigUint64BE(at));
    if (kind === DERIVE) return integer(body.readBigInt64BE(at));
    if (kind !== GAUGE) throw new BadInput(`${kind} is no kind of collectd value`);
    // Alone in the protocol, a gauge is little-endian. NaN stands for "not known".
    const gauge = body.readDoubleLE(at);
    return Number.isNaN(gauge) ? null : float(gauge);
  });
}

export interface Reading {
  readonly time: EventTime | undefined;
  readonly record: Map<string, Value>;
}

/** Parts of unknown types are passed over, as the protocol asks. */
export function* readingsOf(packet: Buffer, valueNames: ReadonlyMap<string, readonly string[]>): Generator<Reading> {
  const names = new Map<string, string>();
  let time: EventTime | undefined;
  let severity: Value = null;
  const reading = (fields: (readonly [string, Value])[]): Reading => ({
    time,
    record: new Map([...[...names].filter(([, name]) => name !== ""), ...fields]),
  });
  for (let at = 0; at < packet.length; ) {
    const part = partAt(packet, at);
    at += sizeOf(part);
    const property = NAMES.get(part.type);
    if (property && part.body.length > LONGEST_NAME)
      throw new BadInput(`a collectd ${property} is longer than ${LONGEST_NAME} bytes`);
    if (property) names.set(property, textOf(part));
    else if (part.type === TIME || part.type === FINE_TIME) time = timeOf(part);
    else if (part.type === SEVERITY) severity = integer(numberOf(part));
    else if (part.type === MESSAGE) yield reading(Object.entries({ severity, message: textOf(part) }));
    else if (part.type === VALUES) {
      const values = valuesOf(part);
      const keys = values.length === 1 ? ["value"] : valueNames.get(names.get("collectd_type") ?? "");
      const fits = keys?.length === values.length;
      yield reading(fits ? keys.map((key, index) => [key, values[index] ?? null]) : [["values", values]]);
    }
  }
}
