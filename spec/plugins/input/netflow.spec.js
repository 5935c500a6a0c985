import dgram from "node:dgram";
import { once } from "node:events";
import { SocketAddress } from "node:net";
import { promisify } from "node:util";
import { decodeMulti } from "@msgpack/msgpack";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { BadInput, BatchWriter, spanOf } from "../../../lib/index.ts";
import { Decoder } from "../../../plugins/input/netflow/decoder.ts";
import { Dictionary } from "../../../plugins/input/netflow/dictionary.ts";
import { PROJECT, startCommand } from "../../support/command.js";
import { example } from "../../support/examples.js";
import { bytes, EXPORTED, ipfix, set, u16, u32, u64, v5, v9 } from "../../support/netflow.js";
import { CAPTURE, refusalOf } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";
import { searchServer } from "../../support/search-server.js";
import { sendDatagrams, socketSource, startListening } from "../../support/sockets.js";

const TEMPLATE = set(0, u16(256, 2, 8, 4, 1, 4));
const DATA = set(256, [10, 0, 0, 1], u32(1500));
const FLOW = { version: 9, flow_seq_num: 7, flowset_id: 256, ipv4_src_addr: "10.0.0.1", in_bytes: 1500 };
const VARIABLE = 0xffff;
const LAST = 65_000;

const start = (body = "", options = {}) => startListening("netflow", body, CAPTURE, options);

/** The flows that the packets give. One more packet follows them, to show that all have been read. */
async function flowsOf(router, ...packets) {
  await sendDatagrams(router.port, ...packets, v5(LAST));
  await eventually(() => expect(router.records().at(-1)?.netflow.l4_src_port).toBe(LAST));
  return router.events
    .splice(0)
    .slice(0, -1)
    .map(({ record }) => record.netflow);
}

async function exporterAt(address, router) {
  const socket = dgram.createSocket("udp4");
  onTestFinished(() => socket.close());
  await once(socket.bind(0, address), "listening");
  return (packet) => promisify(socket.send.bind(socket))(packet, router.port, HOST);
}

test("v5 gives an event for each flow, at the packet's time", async () => {
  const router = await start();
  await sendDatagrams(router.port, v5(1000, 1001));
  await eventually(() => expect(router.events).toHaveLength(2));
  expect(router.events[1]).toMatchObject({ tag: "netflow", time: { seconds: EXPORTED, nanoseconds: 500_250_000 } });
  expect(router.records()[1]).toEqual({
    host: HOST,
    netflow: {
      ...{ version: 5, flow_seq_num: 7, engine_type: 1, engine_id: 2, flow_records: 2 },
      ...{ sampling_algorithm: 1, sampling_interval: 100, input_snmp: 3, output_snmp: 4, in_pkts: 5, in_bytes: 230 },
      ...{ ipv4_src_addr: "10.0.0.1", ipv4_dst_addr: "10.0.0.2", ipv4_next_hop: "10.0.0.254" },
      ...{ first_switched: "2023-11-14T22:13:10.500250Z", last_switched: "2023-11-14T22:13:20.400250Z" },
      ...{ l4_src_port: 1001, l4_dst_port: 443, tcp_flags: 16, protocol: 6, src_tos: 8 },
      ...{ src_as: 64_500, dst_as: 64_501, src_mask: 24, dst_mask: 16 },
    },
  });
});

test.each([
  [27, bytes(u32(0x20010db8, 0, 0, 1)), { ipv6_src_addr: "2001:db8::1" }],
  [56, [0, 1, 2, 0xab, 0xcd, 0xef], { in_src_mac: "00:01:02:ab:cd:ef" }],
  [82, "eth0\0\0", { if_name: "eth0" }],
  [22, u32(49_750), { first_switched: "2023-11-14T22:13:10.750Z" }],
  [22, u32(50_000), { first_switched: "2023-11-14T22:13:11.000Z" }],
  [89, [0x42], { forwarding_status: { status: 1, reason: 2 } }],
  [95, [3, 0, 0, 80], { application_id: "3..80" }],
  [95, bytes([20], u32(12_356, 40)), { application_id: "20..12356..40" }],
  [201, u32(0x00064b40), { mpls_label_stack_octets: { label: 100, experimental: 5, bottom_of_stack: 1, ttl: 64 } }],
  [33_000, u32(1, 2, 255), { ingress_acl_id: "00000001-00000002-000000ff" }],
  [8, [1, 2, 3], { ipv4_src_addr: "010203" }],
  [60_000, u16(9), { field_60000: 9 }],
  [210, u16(9), {}],
])("v9 field %i: case %#", async (id, content, fields) => {
  const packet = v9([set(0, u16(256, 1, id, content.length)), set(256, content)]);
  expect(await flowsOf(await start(), packet)).toEqual([{ version: 9, flow_seq_num: 7, flowset_id: 256, ...fields }]);
});

test("v9 options, padding, empty fields and repeated fields", async () => {
  const options = set(1, u16(257, 4, 12, 2, 4, 34, 2, 5, 0, 34, 4), [0, 0]);
  const packet = bytes(v9([options, set(257, u32(3), u16(1), u32(100), [0, 0])]), Buffer.alloc(40));
  expect(await flowsOf(await start(), packet)).toEqual([
    { version: 9, flow_seq_num: 7, flowset_id: 257, scope_interface: 3, sampling_interval: 100 },
  ]);
});

test("IPFIX: variable sizes, enterprises, times and options", async () => {
  const fields = bytes(u16(96, VARIABLE, 0x8001, 2), u32(29_305), u16(0x8007, 1), u32(99), u16(152, 8, 155, 8));
  const rest = bytes(u16(20), [1], u64(EXPORTED * 1000 + 5), u32(EXPORTED + 2_208_988_800, 2 ** 31));
  const packet = ipfix([
    set(2, u16(256, 5), fields),
    set(3, u16(257, 2, 1, 149, 4, 34, 4)),
    set(256, [3], "dns", rest, [255], u16(300), "a".repeat(300), rest),
    set(257, u32(1, 64)),
  ]);
  const common = {
    ...{ version: 10, flowset_id: 256, reverseOctetDeltaCount: 20, field_99_7: 1 },
    ...{ flowStartMilliseconds: "2023-11-14T22:13:20.005Z", flowEndMicroseconds: "2023-11-14T22:13:20.500Z" },
  };
  expect(await flowsOf(await start("include_flowset_id true"), packet)).toEqual([
    { ...common, applicationName: "dns" },
    { ...common, applicationName: "a".repeat(300) },
    { version: 10, flowset_id: 257, observationDomainId: 1, samplingInterval: 64 },
  ]);
});

test("IPv6 addresses are shortened as the system shortens them", async () => {
  const group = fc.oneof(fc.constant(0), fc.constantFrom(0, 0xffff), fc.nat(0xffff));
  const special = [Array(8).fill(0), [0, 0, 0, 0, 0, 0xffff, 1, 2], [0, 0, 0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 0, 0, 0, 1]];
  const addresses = [...special, ...fc.sample(fc.array(group, { minLength: 8, maxLength: 8 }), 1000)];
  const flows = await flowsOf(await start(), v9([set(0, u16(256, 1, 27, 16)), set(256, u16(...addresses.flat()))]));
  const written = addresses.map((groups) => groups.map((each) => each.toString(16)).join(":"));
  expect(flows.map((flow) => flow.ipv6_src_addr)).toEqual(
    written.map((address) => new SocketAddress({ address, family: "ipv6" }).address),
  );
});

test("a 64-bit counter keeps every digit", async () => {
  const router = await start();
  await sendDatagrams(router.port, ipfix([set(2, u16(256, 1, 1, 8)), set(256, u64(2n ** 64n - 1n))]));
  await eventually(() => expect(router.events[0]?.json).toContain('"octetDeltaCount":18446744073709551615'));
});

test("templates belong to an exporter and its domain, and data without one is counted", async () => {
  const router = await start();
  const [first, second] = [await exporterAt(HOST, router), await exporterAt(HOST, router)];
  const stranger = await exporterAt("127.0.0.2", router);
  await first(v9([TEMPLATE]));
  await second(v9([set(0, u16(256, 2, 12, 4, 2, 4))]));
  for (const send of [stranger, first, second]) await send(v9([DATA]));
  await first(v9([DATA], 1));
  expect(await flowsOf(router)).toEqual([FLOW, expect.objectContaining({ ipv4_dst_addr: "10.0.0.1", in_pkts: 1500 })]);
  expect(router.router.plugins.flatMap(({ counters }) => [...counters.dropped])).toEqual([["no_template", 2]]);
});

test("templates outlive a restart", async () => {
  const before = await start("@id flows");
  await flowsOf(before, v9([TEMPLATE]));
  await before.stop();
  expect(await flowsOf(await start("@id flows", { folder: before.folder }), v9([DATA]))).toEqual([FLOW]);
});

test("the stalest template gives way at max_templates", async () => {
  const templates = [1, 2, 3].map((domain) => v9([TEMPLATE], domain));
  const data = [1, 2, 3].map((domain) => v9([set(256, u32(0, domain))], domain));
  const flows = await flowsOf(await start("max_templates 2"), ...templates, ...data);
  expect(flows.map((flow) => flow.in_bytes)).toEqual([2, 3]);
});

test("a template lapses after cache_ttl", async () => {
  const router = await start("cache_ttl 1h");
  expect(await flowsOf(router, v9([TEMPLATE, DATA]))).toEqual([FLOW]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_601_000 });
  onTestFinished(() => vi.useRealTimers());
  expect(await flowsOf(router, v9([DATA]))).toEqual([]);
});

test.each([
  ["has 1 bytes", bytes([9])],
  ["version 10 is not among versions 5,9", ipfix([])],
  ["has 119 bytes, and should have 120", v5(1, 2).subarray(0, -1)],
  ["claims 0", v5()],
  ["set 256 does not fit", v9([set(0, u16(256, 1, 2, 8)), DATA, DATA]).subarray(0, -1)],
  ["set 256 does not fit", v9([u16(256, 0)])],
  ["longer than its set", v9([set(0, u16(256, 9, 8, 4))])],
  ["more than 512 fields", v9([set(0, u16(256, 513))])],
  ["an empty record", v9([set(0, u16(256, 1, 8, 0))])],
  ["reserved id 7", v9([set(7, u32(1))])],
  ["shorter than one record", v9([set(256, u32(1))])],
  ["a record is longer than its set", v9([set(0, u16(256, 1, 82, VARIABLE)), set(256, [9], "eth")])],
])("a bad packet costs only itself: %s", async (reason, packet) => {
  const router = await start("versions 5, 9");
  expect(await flowsOf(router, v9([TEMPLATE]), packet, v9([DATA]))).toEqual([FLOW]);
  await eventually(() => expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining(reason) }]));
});

test("definitions add and replace fields", async () => {
  const files = {
    "v9.yaml": "\ufeff---\r\n8:\r\n- :skip\r\n\r\n1:\r\n- :ip4_addr\r\n- :peer\r\n",
    "ipfix.yaml": "99:\n  7: [uint8, first]\n  7: [int8, offset]\n",
  };
  const router = await start("definitions %DIR%/v9.yaml\nipfix_definitions %DIR%/ipfix.yaml", { files });
  const vendor = ipfix([set(2, u16(256, 1, 0x8007, 1), u32(99)), set(256, [0xfe])]);
  expect(await flowsOf(router, v9([TEMPLATE, DATA]), vendor)).toEqual([
    { version: 9, flow_seq_num: 7, flowset_id: 256, peer: "0.0.5.220" },
    { version: 10, offset: -2 },
  ]);
});

test.each([
  ["versions 7", "", "5, 9 and 10"],
  ["definitions %DIR%/f", "1: [colour, a]", 'field 1 has the unknown type "colour"'],
  ["definitions %DIR%/f", "1: [uint8]", "a type and a name"],
  ["ipfix_definitions %DIR%/f", "1: [uint8, a]", "keys are field numbers"],
  ["definitions %DIR%/missing", "", "cannot be read"],
])("refuses %s %s", async (body, f, message) => {
  expect(await refusalOf(socketSource("netflow", 0, body) + CAPTURE, { files: { f } })).toContain(message);
});

test("any template, and any damage to a packet, gives well-formed events or a clear refusal", () => {
  const events = new BatchWriter();
  const context = { router: { events }, counters: { drop() {} }, log: { warnRarely() {} } };
  const settings = { tag: "a", target: "netflow", source_address_key: "host", versions: [5, 9, 10] };
  const decoder = new Decoder(settings, new Dictionary(), { get() {}, set() {} }, context);
  const id = fc.oneof(fc.nat(440), fc.constantFrom(8, 21, 56, 89, 95, 150, 152, 154, 201, 311, 33_000));
  const fields = fc.array(fc.tuple(id, fc.uint8Array({ minLength: 1, maxLength: 16 })), { minLength: 1 });
  const packetOf = (version, pairs) => {
    const template = u16(
      256,
      pairs.length,
      ...pairs.flatMap(([field, content]) => [version === 9 ? field : field & 0x7fff, content.length]),
    );
    const data = set(256, ...pairs.map(([, content]) => content));
    return version === 5 ? v5(1) : version === 9 ? v9([set(0, template), data]) : ipfix([set(2, template), data]);
  };
  const decode = (packet) => {
    events.rewind({ count: 0, size: 0 });
    decoder.decode(spanOf(packet).source, HOST, 1);
    expect([...decodeMulti(events.source.buffer.subarray(0, events.size))]).toHaveLength(events.count);
    return events.count;
  };
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom(5, 9, 10), fields, damage, fc.nat(8), (version, pairs, changes, cut) => {
      const packet = packetOf(version, pairs);
      expect(decode(packet)).toBe(1);
      for (const [at, byte] of changes) packet[at % packet.length] = byte;
      try {
        decode(packet.subarray(0, packet.length - Math.max(0, cut - 5)));
      } catch (error) {
        expect(error).toBeInstanceOf(BadInput);
      }
    }),
    { numRuns: 2000 },
  );
});

test("conf/netflow.conf installs its template, and indexes flows by their day", async () => {
  const [server, port] = [await searchServer(), await freePort()];
  await startCommand(
    example("netflow.conf", { 2055: port, "localhost:9200": `${HOST}:${server.port}`, "conf/": `${PROJECT}/conf/` }),
  );
  await sendDatagrams(port, v9([TEMPLATE, DATA]));
  await eventually(() =>
    expect(server.items).toMatchObject([{ index: "netflow-2023.11.14", document: { netflow: FLOW } }]),
  );
  expect(server.resources.get("/_index_template/netflow").index_patterns).toEqual(["netflow-*"]);
});
