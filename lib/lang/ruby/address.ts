// `IPAddr`.
import { isIP, SocketAddress } from "node:net";
import { Address, asString, type Ruby, RubyError } from "./values.ts";

function bitsOf(host: string): bigint {
  if (!host.includes(":")) return host.split(".").reduce((bits, part) => (bits << 8n) | BigInt(part), 0n);
  // A URL spells every IPv6 address in hexadecimal groups alone.
  const [head = [], tail = []] = new URL(`http://[${host}]`).hostname
    .slice(1, -1)
    .split("::")
    .map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return groups.reduce((bits, group) => (bits << 16n) | BigInt(`0x${group}`), 0n);
}

export function masked({ bits, width }: Address, prefix: number): Address {
  if (!(prefix >= 0 && prefix <= width)) throw new RubyError("IPAddr::InvalidAddressError", "invalid length");
  const dropped = BigInt(width - prefix);
  return new Address((bits >> dropped) << dropped, width, prefix);
}

/** Reads an address, with or without a prefix length or a netmask. */
export function addressOf(value: Ruby): Address {
  if (value instanceof Address) return value;
  const [, host = "", mask] = /^\[?([^\]/%]*)(?:%\w+)?\]?(?:\/([\d.]+))?$/.exec(asString(value)) ?? [];
  if (!isIP(host)) throw new RubyError("IPAddr::InvalidAddressError", "invalid address");
  const width = isIP(host) === 4 ? 32 : 128;
  const prefix = mask && isIP(mask) ? bitsOf(mask).toString(2).replace(/0+$/, "").length : Number(mask ?? width);
  return masked(new Address(bitsOf(host), width, width), prefix);
}

export function includesAddress(network: Address, value: Ruby): boolean {
  const other = addressOf(value);
  return (
    other.width === network.width &&
    other.prefix >= network.prefix &&
    masked(other, network.prefix).bits === network.bits
  );
}

export function addressText({ bits, width }: Address): string {
  const hex = bits.toString(16).padStart(width / 4, "0");
  if (width === 32) return Buffer.from(hex, "hex").join(".");
  return new SocketAddress({ address: hex.replace(/(.{4})(?!$)/g, "$1:"), family: "ipv6" }).address;
}
