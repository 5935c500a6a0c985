import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import tls from "node:tls";
import { encode } from "@msgpack/msgpack";
import { describe, expect, test } from "vitest";
import { connect, httpReceiver } from "../../support/peers.js";
import { CAPTURE, refusalOf, startRouter, T0 } from "../../support/router.js";
import { eventually, HOST, scratchFolder } from "../../support/scratch.js";
import { sendDatagrams, sendStream, socketSource, startListening } from "../../support/sockets.js";

const parse = (type) => `tag app\n<parse>\n@type ${type}\n</parse>\n`;
const messagesOf = (router) => router.records().map(({ message }) => message);
const textOf = ({ bytes }) => Buffer.from(bytes).toString();
const inputOf = ({ router }) => router.plugins.find(({ definition }) => definition.kind === "input");

/** An output that takes nothing until `receiver.answer` is changed, behind a buffer that one event fills. */
async function blockedOutput() {
  const receiver = await httpReceiver(() => 503);
  const buffer = "<buffer>\ntotal_limit_size 1\nretry_wait 0.01\nretry_max_interval 0.01\n</buffer>";
  return { receiver, match: `<match **>\n@type http\nendpoint ${receiver.url}\n${buffer}\n</match>` };
}

describe("tcp", () => {
  test("untidy text gives the same events as clean text, the unterminated last line included", async () => {
    const router = await startListening("tcp", parse("json"));
    const bytes = Buffer.from('\ufeff{"a":"漢"}\r\n\r\n\0\0{"a":"한"}\n{"a":"end"}');
    await sendStream(router.port, ...Array.from(bytes, (byte) => Buffer.of(byte)));
    expect(router.records()).toEqual([{ a: "漢" }, { a: "한" }, { a: "end" }]);
  });

  test("a bad or overlong message costs only itself", async () => {
    const router = await startListening("tcp", `message_length_limit 10\n${parse("json")}`);
    await sendStream(router.port, 'nonsense\n{"long":"', "x".repeat(100), '"}\n{"n":1}\n');
    expect(router.records()).toEqual([{ n: 1 }]);
    expect(router.deadLetters().map(({ reason }) => reason)).toEqual(
      expect.arrayContaining([expect.stringContaining("JSON"), expect.stringContaining("message_length_limit")]),
    );
  });

  test("takes the tag and the time from <extract>, and adds the sender", async () => {
    const extract = "<extract>\ntag_key route\ntime_key at\n</extract>";
    const router = await startListening("tcp", `delimiter |\nsource_address_key peer\n${parse("json")}${extract}`);
    await sendStream(router.port, `{"route":"shop","at":${T0.seconds}}|{"at":"never"}|{"peer":"forged"}|`);
    expect(router.events).toMatchObject([
      { tag: "shop", time: T0, json: `{"peer":"${HOST}"}` },
      { tag: "app", json: `{"peer":"${HOST}"}` },
    ]);
    expect(router.deadLetters().map(textOf)).toEqual(['{"at":"never"}']);
  });

  test("frames MessagePack by value", async () => {
    const router = await startListening("tcp", parse("msgpack"));
    await sendStream(router.port, encode({ n: 10 }), encode({ text: "a\nb" }));
    expect(router.records()).toEqual([{ n: 10 }, { text: "a\nb" }]);
  });

  test.each([
    ["network 127.0.0.0/8", ["hello"]],
    [`host ${HOST}`, ["hello"]],
    ["network 192.0.2.0/24", []],
  ])("<client> with %s", async (client, expected) => {
    const router = await startListening(
      "tcp",
      `${parse("none")}<security>\n<client>\n${client}\n</client>\n</security>`,
    );
    await sendStream(router.port, "hello\n");
    expect(messagesOf(router)).toEqual(expected);
  });

  test("a full buffer makes the sender wait, and loses nothing", async () => {
    const { receiver, match } = await blockedOutput();
    const router = await startListening("tcp", parse("none"), match);
    const socket = await connect(router.port);
    socket.write("first\n");
    await eventually(() => expect(inputOf(router).counters.eventsOut).toBe(1));
    socket.end("second\n");
    await eventually(() => expect(receiver.requests.length).toBeGreaterThan(2));
    expect(inputOf(router).counters.eventsOut).toBe(1);
    receiver.answer = () => 200;
    await eventually(() => expect(inputOf(router).counters.eventsOut).toBe(2));
    await router.stop();
    expect(messagesOf(receiver)).toEqual(["first", "second"]);
  });

  test("a line in hand goes out when the router stops", async () => {
    const router = await startListening("tcp", parse("none"));
    (await connect(router.port)).write("whole\nhalf");
    await eventually(() => expect(router.events).toHaveLength(1));
    await router.stop();
    expect(messagesOf(router)).toEqual(["whole", "half"]);
  });
});

describe("udp", () => {
  test("a datagram is one event, however long", async () => {
    const router = await startListening("udp", `source_hostname_key from\n${parse("none")}`);
    const sent = ["two\nlines", "x".repeat(9000)];
    await sendDatagrams(router.port, ...sent.map((text) => `${text}\r\n`));
    await eventually(() =>
      expect(router.records()).toEqual(sent.map((message) => ({ message, from: expect.any(String) }))),
    );
  });

  test("one over a stated limit is kept whole as a dead letter", async () => {
    const router = await startListening("udp", `body_size_limit 6\nremove_newline false\n${parse("none")}`);
    await sendDatagrams(router.port, "x".repeat(3000), "short\n");
    await eventually(() => expect(messagesOf(router)).toEqual(["short\n"]));
    await eventually(() => expect(router.deadLetters().map(textOf)).toEqual(["x".repeat(3000)]));
  });

  test("what a full buffer keeps out is counted", async () => {
    const { match } = await blockedOutput();
    const router = await startListening("udp", parse("none"), match);
    const { counters } = inputOf(router);
    await sendDatagrams(router.port, "first");
    await eventually(() => expect(counters.eventsOut).toBe(1));
    await sendDatagrams(router.port, "second", "third");
    await eventually(() => expect(counters.dropped.get("backpressure")).toBe(2));
  });

  test.runIf(process.platform === "linux")("so is what the kernel discards", async () => {
    const router = await startListening("udp", `receive_buffer_size 1\n${parse("none")}`);
    // These are all sent before the router, which shares this thread, can read one.
    await sendDatagrams(router.port, ...Array(20).fill("x".repeat(1000)));
    await router.stop();
    const { counters } = inputOf(router);
    expect(counters.dropped.get("socket_overflow")).toBe(20 - router.events.length);
  });
});

describe("syslog", () => {
  const TCP = "tag sys\n<transport tcp>\n</transport>\n";
  const AUTO = "<parse>\nmessage_format auto\nwith_priority true\n</parse>";
  const modern = (text) => `<131>1 2023-11-14T22:13:20Z web shop 7 - - ${text}`;
  const counted = (text) => `${Buffer.byteLength(text)} ${text}`;

  test("reads both formats over UDP, and tags by priority", async () => {
    const router = await startListening("syslog", `tag sys\npriority_key level\nfacility_key kind\n${AUTO}`);
    await sendDatagrams(router.port, "<38>Mar  4 01:02:03 gate sshd[9]: hello\n", modern("\ufeffé"));
    await eventually(() => expect(router.events).toHaveLength(2));
    expect(router.events).toMatchObject([
      {
        tag: "sys.auth.info",
        json: '{"host":"gate","ident":"sshd","pid":"9","message":"hello","level":"info","kind":"auth"}',
      },
      { tag: "sys.local0.err", time: T0, record: { message: "é" } },
    ]);
  });

  test.each(["octet_count", "traditional"])(
    "with frame_type %s, a length keeps a message's lines together",
    async (type) => {
      const router = await startListening("syslog", `${TCP}frame_type ${type}\n${AUTO}`);
      const bytes = counted(modern("één\n  two")) + counted(modern("last"));
      await sendStream(router.port, bytes.slice(0, 1), bytes.slice(1));
      expect(messagesOf(router)).toEqual(["één\n  two", "last"]);
    },
  );

  test("reads TLS, even beside protocol_type", async () => {
    const router = await startListening(
      "syslog",
      `tag sys\nprotocol_type tcp\n<transport tls>\ninsecure true\n</transport>\n${AUTO}`,
    );
    const socket = tls.connect({ host: HOST, port: router.port, rejectUnauthorized: false });
    await once(socket.end(counted(modern("sealed"))).resume(), "close");
    expect(messagesOf(router)).toEqual(["sealed"]);
  });

  test("a wrong length ends its connection, and is kept", async () => {
    const router = await startListening("syslog", `${TCP}frame_type octet_count\n${AUTO}`);
    await sendStream(router.port, `${counted(modern("good"))}what`);
    expect([messagesOf(router), router.deadLetters().map(textOf)]).toEqual([["good"], ["what"]]);
  });

  test("emits what has no valid priority as unmatched", async () => {
    const body = "tag sys\nprotocol_type tcp\nemit_unmatched_lines true\ninclude_source_host true\nformat none";
    const router = await startListening("syslog", body);
    const bad = ["2023 is no length", "<192>x", "<>x", "<1", "<0001>x"];
    await sendStream(router.port, `${bad.join("\n")}\n<191>fine`);
    expect(router.events).toMatchObject([
      ...bad.map((line) => ({ tag: "sys.unmatched", record: { unmatched_line: line, source_host: HOST } })),
      { tag: "sys.local7.debug", record: { message: "fine" } },
    ]);
  });

  test.each([
    ["<security>\n<client>\nhost a\n</client>\n</security>", "proves nothing"],
    ["<transport udp>\ncert_path a.pem\n</transport>", "not TLS"],
  ])("refuses %j on UDP", async (more, message) => {
    expect(await refusalOf(socketSource("syslog", 5140, `tag sys\n${more}`))).toContain(message);
  });
});

describe("unix", () => {
  const unix = (more, options) =>
    startRouter(`<source>\n@type unix\npath %DIR%/in.sock\n${more}\n</source>\n${CAPTURE}`, options);
  const send = ({ folder }, bytes) => once(net.connect(join(folder, "in.sock")).end(bytes).resume(), "close");

  test("takes the forward protocol, as MessagePack or JSON", async () => {
    const router = await unix("permission 0600");
    await send(router, encode(["a", [[T0.seconds, { n: 1 }]]]));
    await send(router, `["b",${T0.seconds},{"n":2}]`);
    expect(router.events).toMatchObject([
      { tag: "a", time: T0, record: { n: 1 } },
      { tag: "b", time: T0, record: { n: 2 } },
    ]);
    expect(statSync(join(router.folder, "in.sock")).mode & 0o777).toBe(0o600);
  });

  test("takes lines with <parse>, in the place of a killed process's socket", async () => {
    const folder = scratchFolder();
    const script = 'net.createServer().listen("in.sock", () => process.kill(process.pid, "SIGKILL"))';
    await once(spawn(process.execPath, ["-e", script], { cwd: folder }), "exit");
    expect(existsSync(join(folder, "in.sock"))).toBe(true);
    const router = await unix(parse("none"), { folder });
    await send(router, "one\ntwo");
    expect(messagesOf(router)).toEqual(["one", "two"]);
  });

  test("never removes a file that is no socket", async () => {
    await expect(unix("", { files: { "in.sock": "precious" } })).rejects.toThrow("EADDRINUSE");
  });
});
