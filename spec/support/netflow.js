// NetFlow and IPFIX packets, built as their specifications describe them.

/** 2023-11-14T22:13:20Z. */
export const EXPORTED = 1_700_000_000;
const UPTIME = 60_000;

/** Joins bytes, lists of bytes and text. */
export const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

const sized =
  (size) =>
  (...values) =>
    bytes(...values.map((value) => Buffer.from(value.toString(16).padStart(size * 2, "0"), "hex")));
export const [u16, u32, u64] = [2, 4, 8].map(sized);

export const set = (id, ...parts) => bytes(u16(id, 4 + bytes(...parts).length), ...parts);

export const v9 = (sets, domain = 0) => bytes(u16(9, sets.length), u32(UPTIME, EXPORTED, 7, domain), ...sets);

export const ipfix = (sets) => bytes(u16(10, 16 + bytes(...sets).length), u32(EXPORTED, 7, 0), ...sets);

/** A flow from 10.0.0.1 to 10.0.0.2:443 for each source port. */
export function v5(...ports) {
  const header = bytes(u16(5, ports.length), u32(UPTIME, EXPORTED, 500_250_000, 7), [1, 2], u16(0x4064));
  const flow = (port) =>
    bytes(
      [10, 0, 0, 1, 10, 0, 0, 2, 10, 0, 0, 254],
      u16(3, 4),
      u32(5, 230, 50_000, 59_900),
      u16(port, 443),
      [0, 16, 6, 8],
      u16(64_500, 64_501),
      [24, 16, 0, 0],
    );
  return bytes(header, ...ports.map(flow));
}
