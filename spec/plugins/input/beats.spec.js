import { once } from "node:events";
import tls from "node:tls";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { BadInput } from "../../../lib/index.ts";
import { makeCertificate } from "../../../lib/net/certificates.ts";
import { frameAt } from "../../../plugins/input/beats/frames.ts";
import { startCommand } from "../../support/command.js";
import { example } from "../../support/examples.js";
import { connect, httpReceiver } from "../../support/peers.js";
import { CAPTURE, refusalOf, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";

function frame(type, numbers, payload = "") {
  const header = Buffer.alloc(2 + numbers.length * 4, `2${type}`);
  numbers.forEach((number, at) => header.writeUInt32BE(number, 2 + at * 4));
  return Buffer.concat([header, Buffer.from(payload)]);
}

const compressed = (bytes) => frame("C", [deflateSync(bytes).length], deflateSync(bytes));

/** As a Beat sends it. An event is a record, or the text for its frame. */
function windowOf(events, compress = false) {
  const texts = events.map((event) => (typeof event === "string" ? event : JSON.stringify(event)));
  const frames = Buffer.concat(texts.map((text, at) => frame("J", [at + 1, Buffer.byteLength(text)], text)));
  return Buffer.concat([frame("W", [events.length]), compress ? compressed(frames) : frames]);
}

/** `acks()` are all the sequence numbers that have come back. */
function beatOn(socket) {
  let received = Buffer.alloc(0);
  socket.on("data", (data) => {
    received = Buffer.concat([received, data]);
  });
  const ackAt = (at) => (received.toString("latin1", at, at + 2) === "2A" ? received.readUInt32BE(at + 2) : Number.NaN);
  return { socket, acks: () => Array.from({ length: received.length / 6 }, (_, index) => ackAt(index * 6)) };
}

async function start(body = "tag app", output = CAPTURE, files = {}) {
  const port = await freePort();
  const router = await startRouter(`<source>\n@type beats\nbind ${HOST}\nport ${port}\n${body}\n</source>\n${output}`, {
    files,
  });
  return { router, port, open: async () => beatOn(await connect(port)) };
}

async function eventsOf(body, events) {
  const { router, open } = await start(body);
  const beat = await open();
  beat.socket.write(windowOf(events));
  await eventually(() => expect(beat.acks()).toContain(events.length));
  return router;
}

const STAMP = { "@timestamp": "2023-11-14T22:13:20.123Z" };

test("any windows, compressed or not and cut anywhere, give their events and one ack each", async () => {
  const { router, open } = await start("tag app\nkeepalive_interval 1h");
  const windows = fc.array(fc.tuple(fc.array(fc.record({ message: fc.string({ unit: "grapheme" }) })), fc.boolean()));
  const property = fc.asyncProperty(windows, fc.array(fc.integer({ min: 1, max: 60 })), async (sent, cuts) => {
    const beat = await open();
    let bytes = Buffer.concat(sent.map(([events, compress]) => windowOf(events, compress)));
    for (const cut of cuts) {
      beat.socket.write(bytes.subarray(0, cut));
      bytes = bytes.subarray(cut);
      await new Promise(setImmediate);
    }
    await once(beat.socket.end(bytes), "close");
    expect(beat.acks()).toEqual(sent.map(([events]) => events.length).filter(Boolean));
    expect(router.events.splice(0).map(({ record }) => record)).toEqual(sent.flatMap(([events]) => events));
  });
  await fc.assert(property, { numRuns: 60 });
});

test("damaged bytes give frames within them, a wait for more, or a clear error", () => {
  const good = Buffer.concat([windowOf([{ a: 1 }, { b: 2 }]), windowOf([{ c: 3 }], true)]);
  const damage = fc.array(fc.tuple(fc.nat(good.length - 1), fc.nat(255)), { maxLength: 3 });
  fc.assert(
    fc.property(damage, fc.nat(good.length), (changes, length) => {
      const bytes = Uint8Array.from(good);
      for (const [at, byte] of changes) bytes[at] = byte;
      const view = new DataView(bytes.buffer, 0, length);
      try {
        for (let at = 0, found = frameAt(view, 0, length, 1000); found; found = frameAt(view, at, length, 1000)) {
          if (!(at < found.start && found.start <= found.end && found.end <= length)) return false;
          at = found.end;
        }
        return true;
      } catch (error) {
        return error instanceof BadInput;
      }
    }),
  );
});

describe("an event", () => {
  test("gets its time from @timestamp, and its tag from the Beat's name", async () => {
    const named = { ...STAMP, "@metadata": { beat: "filebeat" } };
    expect((await eventsOf("metadata_as_tag true", [named, {}])).events).toMatchObject([
      { tag: "filebeat", time: { seconds: 1.7e9, nanoseconds: 123e6 }, record: named },
      { tag: "beats" },
    ]);
  });

  test("has its message parsed, under the Beat's own fields", async () => {
    const router = await eventsOf("tag app\nformat json", [
      { ...STAMP, message: '{"a":1,"host":"inner"}', host: "outer" },
      { b: 2 },
    ]);
    expect(router.records()).toEqual([{ ...STAMP, a: 1, host: "outer" }, { b: 2 }]);
    expect(router.events[0].time.seconds).toBe(1.7e9);
  });

  test("that cannot be read is a dead letter, and its window is acknowledged", async () => {
    const router = await eventsOf("tag app", ['{"a":', "[]", "", { "@timestamp": "soon" }, { n: 1 }]);
    expect(router.records()).toEqual([{ n: 1 }]);
    expect(router.deadLetters()).toHaveLength(4);
    expect(router.deadLetters()[3].reason).toContain('"soon"');
  });
});

test("the ack waits for the receipt, and meanwhile the Beat is told to wait", async () => {
  const { router, open } = await start("tag app\nkeepalive_interval 0.01", "<match **>\n@type held\n</match>");
  const beat = await open();
  beat.socket.write(windowOf([{}, {}], true));
  await eventually(() => expect([router.receipts.length, beat.acks().length > 2]).toEqual([1, true]));
  expect(beat.acks()).not.toContain(2);
  router.receipts[0]();
  await eventually(() => expect(beat.acks().at(-1)).toBe(2));
});

test("a full buffer holds the next window back, without losing the Beat", async () => {
  const receiver = await httpReceiver(() => 503);
  const buffer = "flush_mode immediate\nchunk_limit_size 1k\ntotal_limit_size 1k\nretry_type periodic\nretry_wait 0.01";
  const output = `<match **>\n@type http\nendpoint ${receiver.url}\n<buffer>\n${buffer}\n</buffer>\n</match>`;
  const beat = await (await start("tag app\nkeepalive_interval 0.01", output)).open();
  beat.socket.write(windowOf([{ text: "x".repeat(2000) }]));
  await eventually(() => expect(beat.acks()).toContain(1));
  const before = beat.acks().length;
  beat.socket.write(windowOf([{}, {}]));
  await eventually(() => expect(beat.acks().length).toBeGreaterThan(before + 5));
  expect(beat.acks()).not.toContain(2);
  receiver.answer = () => 200;
  await eventually(() => expect(receiver.records()).toHaveLength(3));
});

test.each([
  ["not in the Beats protocol", Buffer.from("GET / HTTP/1.1\r\n")],
  ["no <transport tls>", Buffer.of(0x16, 3, 1)],
  ["outside any window", frame("J", [1, 2], "{}")],
  ["before the last had all its events", Buffer.concat([frame("W", [2]), frame("W", [2])])],
  ["frame_size_limit", frame("J", [1, 2 ** 31])],
  ["decompression_size_limit", compressed(Buffer.alloc(2000))],
  ["not valid deflate", frame("C", [2], "no")],
  ["none of them compressed", compressed(compressed(Buffer.alloc(0)))],
])("a stream that breaks the protocol ends with %j, after its sound windows", async (reason, bytes) => {
  const { router, open } = await start("tag app\ndecompression_size_limit 1k");
  const beat = await open();
  beat.socket.write(Buffer.concat([windowOf([{ n: 1 }]), bytes]));
  await once(beat.socket, "close");
  expect(beat.acks().filter(Boolean)).toEqual([1]);
  expect(router.log.join("")).toContain(reason);
});

test("TLS is on under use_ssl, and a certificate without it is refused", async () => {
  const { cert, key } = await makeCertificate({ commonName: HOST, seconds: 3600, bits: 2048, digest: "SHA-256" });
  const { port } = await start("tag app\nuse_ssl true\nssl_certificate %DIR%/cert\nssl_key %DIR%/key", CAPTURE, {
    cert,
    key,
  });
  const beat = beatOn(tls.connect({ host: HOST, port, ca: cert }));
  onTestFinished(() => beat.socket.destroy());
  beat.socket.write(windowOf([{}], true));
  await eventually(() => expect(beat.acks()).toContain(1));
  expect(await refusalOf("<source>\n@type beats\ntag a\nssl_certificate c\n</source>")).toContain("use_ssl true");
});

test("conf/beats.conf", async () => {
  const port = await freePort();
  const router = await startCommand(example("beats.conf", { 5044: port }));
  const beat = beatOn(await connect(port));
  beat.socket.write(windowOf([{ ...STAMP, "@metadata": { beat: "filebeat" } }], true));
  await eventually(() => expect(router.stdout).toMatch(/^2023-11-14 22:13:20.123000000 \+0000 filebeat: /));
});
