import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bytes, EXPORTED, u16, u32 } from "../support/netflow.js";
import { eventually, HOST, scratchFolder } from "../support/scratch.js";
import { startListening } from "../support/sockets.js";
import { findProgram } from "./support/programs.js";

const PORTS = Array.from({ length: 100 }, (_, index) => 40_000 + index);

/** An Ethernet frame with 40 bytes of IPv4 and UDP, from 192.0.2.1 to 192.0.2.2:53, after its pcap header. */
function captured(port, second) {
  const ip = bytes([0x45, 0], u16(40, 1, 0), [64, 17], u16(0), [192, 0, 2, 1, 192, 0, 2, 2]);
  const frame = bytes(Buffer.alloc(12, 2), u16(0x0800), ip, u16(port, 53, 20, 0), Buffer.alloc(12));
  return bytes(u32(EXPORTED + second, 0, frame.length, frame.length), frame);
}

const PCAP = bytes(
  u32(0xa1b2c3d4),
  u16(2, 4),
  u32(0, 0, 65_535, 1),
  ...[0, 1, 2].flatMap((second) => PORTS.map((port) => captured(port, second))),
);

const CISCO_NAMES = ["l4_src_port", "l4_dst_port", "ipv4_src_addr", "ipv4_dst_addr", "protocol", "in_pkts", "in_bytes"];
const IANA_NAMES = [
  ...["sourceTransportPort", "destinationTransportPort", "sourceIPv4Address", "destinationIPv4Address"],
  ...["protocolIdentifier", "packetDeltaCount", "octetDeltaCount"],
];

test.each([
  [5, CISCO_NAMES],
  [9, CISCO_NAMES],
  [10, IANA_NAMES],
])("reads version %i from softflowd", async (version, names) => {
  const router = await startListening("netflow", "");
  const args = [
    "-d",
    "-r",
    "flows.pcap",
    "-v",
    `${version}`,
    "-n",
    `${HOST}:${router.port}`,
    "-p",
    "pid",
    "-c",
    "none",
  ];
  await promisify(execFile)(findProgram("softflowd", "softflowd from Debian"), args, {
    cwd: scratchFolder({ "flows.pcap": PCAP }),
    timeout: 20_000,
  });
  const flows = () =>
    router
      .records()
      .map(({ netflow }) => names.map((name) => netflow[name]))
      .filter(([port]) => port)
      .sort(([a], [b]) => a - b);
  await eventually(() =>
    expect(flows()).toEqual(PORTS.map((port) => [port, 53, "192.0.2.1", "192.0.2.2", 17, 3, 120])),
  );
  expect(router.deadLetters()).toEqual([]);
});
