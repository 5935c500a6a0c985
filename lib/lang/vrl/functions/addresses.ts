// IP addresses.
import { isIP, isIPv4, isIPv6 } from "node:net";
import ipaddr from "ipaddr.js";
import { BadInput } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import { ARRAY, asText, BOOLEAN, fromBytes, INTEGER, STRING } from "../value.ts";
import { countWithin } from "./numbers.ts";

const MAPPED_PREFIX = Buffer.from("00000000000000000000ffff", "hex");

/** Its 4 or 16 bytes. */
function parseAddress(text: string): Buffer {
  // The library alone would also take `127.1`, octal and zones.
  if (!isIP(text) || text.includes("%")) throw new BadInput("unable to parse IP address: invalid IP address syntax");
  // And it reads `::1.2.3.4` as `::ffff:1.2.3.4`.
  return Buffer.from(ipaddr.parse(text.replace(/^::(?=\d+\.)/, "0::")).toByteArray());
}

function addressText(bytes: Uint8Array): string {
  if (bytes.length !== 4 && bytes.length !== 16) throw new BadInput('"value" must be of length 4 or 16 bytes');
  if (bytes.length === 4) return bytes.join(".");
  const isMapped = MAPPED_PREFIX.equals(bytes.subarray(0, 12));
  return isMapped ? `::ffff:${addressText(bytes.subarray(12))}` : ipaddr.fromByteArray([...bytes]).toString();
}

function maskOf(bits: string, size: number): Buffer {
  if (!/^\d+$/.test(bits) || Number(bits) > size * 8)
    throw new BadInput(`/${bits} is not a subnet of an address of ${size * 8} bits`);
  return Buffer.from(Array.from({ length: size }, (_, i) => 0xff00 >> Math.max(0, Math.min(8, Number(bits) - i * 8))));
}

const masked = (bytes: Buffer, mask: Buffer) => bytes.map((byte, index) => byte & (mask[index] as number));

function parseNetwork(cidr: string): (bytes: Buffer) => boolean {
  const [first = "", bits, ...more] = cidr.split("/");
  const start = isIP(first) && more.length === 0 ? parseAddress(first) : undefined;
  const mask = start && maskOf(bits ?? String(start.length * 8), start.length);
  if (!mask || !start.equals(masked(start, mask)))
    throw new BadInput(`unable to parse CIDR ${cidr}: write the first address of the network, as in 10.1.0.0/16`);
  return (bytes) => bytes.length === start.length && start.equals(masked(bytes, mask));
}

const address = arg.text().map(parseAddress);
const networks = arg
  .oneOf(STRING | ARRAY, "cidr")
  .map((cidrs) => (Array.isArray(cidrs) ? cidrs : [cidrs]).map(asText).map(parseNetwork));

export default {
  is_ipv4: define([arg.text()], BOOLEAN, isIPv4),
  is_ipv6: define([arg.text()], BOOLEAN, (text) => isIPv6(text) && !text.includes("%")),
  ip_pton: define([address], STRING, fromBytes),
  ip_ntop: define([arg.bytes()], STRING, addressText),

  ip_aton: define([address], INTEGER, (bytes) => {
    if (bytes.length !== 4) throw new BadInput("unable to parse IPv4 address: it is IPv6");
    return bytes.readUInt32BE();
  }),

  ip_ntoa: define([countWithin("value", 0, 0xffffffff)], STRING, (number) =>
    addressText(Uint8Array.of(number >> 24, number >> 16, number >> 8, number)),
  ),

  ip_cidr_contains: define([networks, address], BOOLEAN, (tests, bytes) => tests.some((contains) => contains(bytes))),

  ip_subnet: define([address, arg.text("subnet")], STRING, (bytes, subnet) => {
    const mask = subnet.startsWith("/") ? maskOf(subnet.slice(1), bytes.length) : parseAddress(subnet);
    if (mask.length !== bytes.length) throw new BadInput("the address and the mask are not of the same IP version");
    return addressText(masked(bytes, mask));
  }),

  ip_to_ipv6: define([address], STRING, (bytes) =>
    addressText(bytes.length === 4 ? Buffer.concat([MAPPED_PREFIX, bytes]) : bytes),
  ),

  ipv6_to_ipv4: define([address], STRING, (bytes) => {
    const prefix = bytes.subarray(0, -4);
    if (prefix.some(Boolean) && !prefix.equals(MAPPED_PREFIX))
      throw new BadInput(`IPV6 address ${addressText(bytes)} is not compatible with IPV4`);
    return addressText(bytes.subarray(-4));
  }),
} satisfies Functions;
