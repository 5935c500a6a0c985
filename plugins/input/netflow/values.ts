// How each type of field is shown: as Logstash's netflow codec shows it.
import { type Bytes, pack, type Writer, writeDigits, writeInteger } from "../../../lib/index.ts";

/** What a packet says of its own time. */
export interface Packet {
  readonly source: Bytes;
  readonly seconds: number;
  /** Only v5 has any. */
  readonly microseconds: number;
  /** Milliseconds since the exporter started. IPFIX has none. */
  readonly uptime: number;
}

/** Packs the `size` bytes at `at`. A size that does not suit the type gives hexadecimal text. */
export type Show = (out: Writer, packet: Packet, at: number, size: number) => void;

const DOT = 0x2e;
const NTP_TO_UNIX = 2_208_988_800;
const YEAR_10000 = 253_402_300_800;
/** RFC 6759's engine whose selector starts with an enterprise number. */
const PANA_L7_PEN = 20;

const hexOf = ({ source }: Packet, at: number, size: number) => source.buffer.toString("hex", at, at + size);
const bigOf = (packet: Packet, at: number, size: number) => BigInt(`0x0${hexOf(packet, at, size)}`);
const grouped = (digits: string, group: RegExp, between: string) => digits.match(group)?.join(between) ?? "";

/** Exact up to 2^53. */
function numberOf({ source: { buffer } }: Packet, at: number, size: number): number {
  let value = 0;
  for (let next = at; next < at + size; next++) value = value * 256 + (buffer[next] as number);
  return value;
}

const hex: Show = (out, packet, at, size) => pack.packString(out, hexOf(packet, at, size));

const sized =
  (least: number, most: number, show: Show): Show =>
  (out, packet, at, size) =>
    (size >= least && size <= most ? show : hex)(out, packet, at, size);

const unsigned: Show = (out, packet, at, size) => {
  const value = numberOf(packet, at, size);
  if (size === 0 || size > 8) hex(out, packet, at, size);
  else if (value <= Number.MAX_SAFE_INTEGER) pack.packInteger(out, value);
  else pack.packBigInteger(out, bigOf(packet, at, size));
};

function writeIpv4(out: Writer, { buffer }: Bytes, at: number): void {
  for (let index = 0; index < 4; index++) {
    if (index > 0) out.byte(DOT);
    writeInteger(buffer[at + index] as number, out);
  }
}

/** As RFC 5952 has it. Node's `SocketAddress` would cost more than all the rest of a flow. */
function writeIpv6(out: Writer, source: Bytes, at: number): void {
  const group = (index: number) => source.view.getUint16(at + index * 2);
  let gapStart = -1;
  let gapSize = 1;
  for (let index = 0, zeros = 0; index < 8; index++) {
    zeros = group(index) === 0 ? zeros + 1 : 0;
    if (zeros <= gapSize) continue;
    gapSize = zeros;
    gapStart = index + 1 - zeros;
  }
  if (gapStart === 0 && (gapSize === 6 || (gapSize === 5 && group(5) === 0xffff))) {
    out.text(gapSize === 6 ? "::" : "::ffff:");
    writeIpv4(out, source, at + 12);
    return;
  }
  for (let index = 0; index < 8; index++) {
    if (index === gapStart) {
      out.text(index + gapSize === 8 ? "::" : ":");
      index += gapSize - 1;
    } else out.text(`${index > 0 ? ":" : ""}${group(index).toString(16)}`);
  }
}

const ip: Show = (out, packet, at, size) => {
  if (size !== 4 && size !== 16) return hex(out, packet, at, size);
  const header = pack.openHeader(out);
  (size === 4 ? writeIpv4 : writeIpv6)(out, packet.source, at);
  pack.closeString(out, header);
};

const text: Show = (out, { source }, at, size) => {
  let end = at + size;
  while (end > at && source.buffer[end - 1] === 0) end--;
  pack.packStringBytes(out, source, at, end);
};

const float: Show = (out, packet, at, size) => {
  if (size === 4) pack.packFloat(out, packet.source.view.getFloat32(at));
  else if (size === 8) pack.packFloat(out, packet.source.view.getFloat64(at));
  else hex(out, packet, at, size);
};

const applicationId: Show = (out, packet, at, size) => {
  const engine = numberOf(packet, at, 1);
  const selector =
    engine === PANA_L7_PEN && size >= 7
      ? `${numberOf(packet, at + 1, 4)}..${bigOf(packet, at + 5, size - 5)}`
      : bigOf(packet, at + 1, size - 1);
  pack.packString(out, `${engine}..${selector}`);
};

const forwardingStatus: Show = (out, packet, at, size) => {
  const byte = numberOf(packet, at + size - 1, 1);
  pack.packValue(out, { status: byte >> 6, reason: byte & 63 });
};

const mplsLabel: Show = (out, packet, at) => {
  const bits = numberOf(packet, at, 4);
  const [label, experimental, bottom_of_stack, ttl] = [bits >>> 12, (bits >> 9) & 7, (bits >> 8) & 1, bits & 255];
  pack.packValue(out, { label, experimental, bottom_of_stack, ttl });
};

export const TYPES = {
  unsigned,
  signed: sized(1, 8, (out, packet, at, size) =>
    pack.packBigInteger(out, BigInt.asIntN(size * 8, bigOf(packet, at, size))),
  ),
  float,
  ip,
  mac: (out, packet, at, size) => pack.packString(out, grouped(hexOf(packet, at, size), /../g, ":")),
  text,
  hex,
  acl_id_asa: sized(12, 12, (out, packet, at) => pack.packString(out, grouped(hexOf(packet, at, 12), /.{8}/g, "-"))),
  application_id: sized(2, 9, applicationId),
  forwarding_status: sized(1, 4, forwardingStatus),
  mpls_label_stack_octets: sized(4, 4, mplsLabel),
} satisfies Record<string, Show>;

let lastDay = Number.NaN;
let lastDate = "";

function writePadded(out: Writer, value: number, digits: number, after: string): void {
  writeDigits(value, digits, out);
  out.byte(after.charCodeAt(0));
}

/** ISO 8601, with 3, 6 or 9 decimals. A flow has two of these, and `toISOString` would cost more than all the rest. */
function packTime(out: Writer, seconds: number, nanoseconds: number): void {
  const day = Math.floor(seconds / 86_400);
  if (day !== lastDay) lastDate = new Date(day * 86_400_000).toISOString().slice(0, 11);
  lastDay = day;
  const inDay = seconds - day * 86_400;
  const decimals = nanoseconds % 1e6 === 0 ? 3 : nanoseconds % 1e3 === 0 ? 6 : 9;
  const header = pack.openHeader(out);
  out.text(lastDate);
  writePadded(out, Math.floor(inDay / 3600), 2, ":");
  writePadded(out, Math.floor(inDay / 60) % 60, 2, ":");
  writePadded(out, inDay % 60, 2, ".");
  writePadded(out, nanoseconds / 10 ** (9 - decimals), decimals, "Z");
  pack.closeString(out, header);
}

/**
 * A moment given as the exporter's uptime. Logstash does not borrow a second when it subtracts the milliseconds, so its
 * times are up to a second late, and in v9 always one. They are kept so, to agree with flows that it has indexed.
 */
export const uptimeIn = (version: number): Show =>
  sized(1, 4, (out, packet, at, size) => {
    const age = packet.uptime - numberOf(packet, at, size);
    const wholeSeconds = Math.floor(age / 1000);
    const micros = packet.microseconds - (age - wholeSeconds * 1000) * 1000;
    const late = version === 9 && micros === 0 ? 1 : 0;
    packTime(out, packet.seconds - wholeSeconds + late, (micros < 0 ? micros + 1e6 : micros) * 1000);
  });

const epoch = (perSecond: number): Show =>
  sized(1, 8, (out, packet, at, size) => {
    const count = numberOf(packet, at, size);
    if (count / perSecond >= YEAR_10000) unsigned(out, packet, at, size);
    else packTime(out, Math.floor(count / perSecond), (count % perSecond) * (1e9 / perSecond));
  });

const ntp = sized(8, 8, (out, packet, at) =>
  packTime(out, numberOf(packet, at, 4) - NTP_TO_UNIX, Math.floor((numberOf(packet, at + 4, 4) / 2 ** 32) * 1e9)),
);

/** IPFIX's `flowStart...` and `flowEnd...`, by the rest of their names. */
export const IPFIX_TIMES = new Map([
  ["Seconds", epoch(1)],
  ["Milliseconds", epoch(1000)],
  ["Microseconds", ntp],
  ["Nanoseconds", ntp],
]);
