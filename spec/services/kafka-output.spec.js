import { beforeEach, describe, expect, test } from "vitest";
import { makeCertificate } from "../../lib/net/certificates.ts";
import { outputContract } from "../support/output-contract.js";
import { PROBE, startRouter } from "../support/router.js";
import { eventually } from "../support/scratch.js";
import { useKafka } from "./support/kafka.js";
import { CODES, kafkaFront } from "./support/kafka-front.js";

// The contract's proxy stands before one port. The other Kafka tests have three brokers.
const kafka = await useKafka(1);
let front;
let topic;

beforeEach(async () => {
  front = await kafkaFront(kafka);
  topic = kafka.newTopic();
});

const start = (body, { type = "kafka2", keys = "", files } = {}) =>
  startRouter(
    `${PROBE}<match **>\n@type ${type}\nbrokers ${front.brokers}\n${body}
     <buffer ${keys}>\nflush_mode immediate\nretry_wait 0.05\nretry_max_interval 0.05\n</buffer>\n</match>`,
    { files },
  );
const numbered = (count, more = () => ({})) => Array.from({ length: count }, (_, n) => ({ n, ...more(n) }));
const numbersIn = (messages) => messages.map(({ value }) => JSON.parse(value).n);
const sorted = (numbers) => numbers.toSorted((one, other) => one - other);

/** What the topic holds, once the router has flushed these records and stopped. */
async function produced(body, records, options) {
  const router = await start(`default_topic ${topic}\n${body}`, options);
  await router.emit("app", records);
  await router.stop();
  return kafka.consume(topic);
}

outputContract(
  "kafka2",
  () => {
    front.refuse = ({ batch }) => (batch.includes("poison") ? CODES.INVALID_RECORD : 0);
    return {
      port: front.ports[0],
      section(port) {
        // The broker then names the proxy as its address.
        front.ports[0] = port;
        return `@type kafka2\nbrokers 127.0.0.1:${port}\ndefault_topic ${topic}\nsocket_timeout 0.5\nack_timeout 0.5`;
      },
      stored: async () => (await kafka.consume(topic)).map(({ value }) => JSON.parse(value)),
    };
  },
  { poison: { poison: true } },
);

describe("a message", () => {
  test("is the record as JSON with no newline, and waits for all replicas", async () => {
    expect(await produced("", { text: "é", id: 2n ** 63n })).toMatchObject([
      { key: null, value: '{"text":"é","id":9223372036854775808}' },
    ]);
    expect(front.produced).toMatchObject([{ acks: -1 }]);
  });

  test("takes its key, partition, headers and time from the event", async () => {
    const body = `exclude_message_key true\nexclude_partition true\nexclude_fields $.from.ip\nuse_event_time true
      headers {"fixed":"x"}\nheaders_from_record {"ip":"$.from.ip","absent":"none"}`;
    expect(await produced(body, { message_key: 7, partition: 2, from: { ip: "192.0.2.1" } })).toEqual([
      { key: "7", value: '{"from":{}}', partition: 2, headers: { fixed: "x", ip: "192.0.2.1" }, timestamp: 1.7e12 },
    ]);
  });

  test.each([
    ["kafka2", "record_key $.inner", '{"b":1}'],
    ["kafka2", "record_key message", '"hi"'],
    ["kafka2", "<format>\n@type single_value\n</format>", "hi\n"],
    ["kafka2", "record_key inner\n<format>\n@type ltsv\n</format>", "b:1"],
    ["rdkafka2", 'rdkafka_options {"compression.codec":"gzip"}\n<format>\n@type single_value\n</format>', "hi"],
    [
      "kafka_buffered",
      "output_include_tag true\noutput_include_time true\nexclude_fields inner",
      '{"message":"hi","time":1700000000,"tag":"app"}',
    ],
    ["kafka", "output_data_type attr:message,none\noutput_include_time true\ntime_format %Y", "2023\thi\t"],
    ["kafka", "output_data_type single_value\nadd_newline false", "hi"],
  ])("of %s follows %j", async (type, body, value) => {
    expect(await produced(body, { message: "hi", inner: { b: 1 } }, { type })).toMatchObject([{ value }]);
  });

  test.each([
    "compression_codec gzip",
    "compression_codec snappy",
    "compression_codec lz4",
    "idempotent true",
    "required_acks 1",
  ])("is readable by librdkafka under %s", async (body) => {
    const records = numbered(20_000, () => ({ text: "much the same".repeat(4) }));
    const messages = await produced(body, records);
    expect(sorted(numbersIn(messages))).toEqual(records.map(({ n }) => n));
    expect(new Set(messages.map(({ partition }) => partition)).size).toBe(4);
  });
});

describe("partitions", () => {
  test.each([
    ["crc32", "consistent"],
    ["murmur2", "murmur2"],
  ])("follow the key as librdkafka's do, under %s", async (hash, partitioner) => {
    const keys = Array.from({ length: 40 }, (_, n) => `user-${"x".repeat(n % 5)}${n}`);
    const theirs = kafka.newTopic();
    await kafka.produce(
      theirs,
      keys.map((key) => ({ key, value: "" })),
      { partitioner },
    );
    const places = (messages) => Object.fromEntries(messages.map(({ key, partition }) => [key, partition]));
    const ours = await produced(
      `partitioner_hash_function ${hash}`,
      keys.map((key) => ({ message_key: key })),
    );
    expect(places(ours)).toEqual(places(await kafka.consume(theirs)));
  });
});

describe("the topic", () => {
  const topicsWritten = () => [...new Set(front.produced.map((sent) => sent.topic))].sort();

  test.each([
    ["kafka2", "", "", ["named", "tag.a"]],
    ["kafka2", "default_topic usual", "tag", ["usual"]],
    ["kafka2", "topic logs-${tag[1]}", "tag", ["logs-a"]],
    ["kafka_buffered", "default_topic usual", "tag", ["named", "usual"]],
  ])("of %s under %j with <buffer %s> is %j", async (type, body, keys, topics) => {
    const router = await start(body, { type, keys });
    await router.emit("tag.a", [{ topic: "named" }, {}]);
    await router.stop();
    expect(topicsWritten()).toEqual(topics);
  });

  test("that does not exist holds up no other, or yields to default_topic", async () => {
    front.unknown.add("missing");
    const records = [{ topic: "missing", n: 0 }, { n: 1 }];
    expect(numbersIn(await produced("", records))).toEqual([1]);
    topic = kafka.newTopic();
    expect(sorted(numbersIn(await produced("use_default_for_unknown_topic true", records)))).toEqual([0, 1]);
  });
});

describe("one bad record among 10,000 is one dead letter", () => {
  const refusing =
    (code) =>
    ({ batch }) =>
      batch.includes("poison") ? code : 0;
  test.each([
    [
      "MESSAGE_TOO_LARGE",
      { text: "x".repeat(1_100_000) },
      "",
      ({ batch }) => (batch.length > 1_048_588 ? CODES.MESSAGE_TOO_LARGE : 0),
    ],
    ["INVALID_RECORD", { text: "poison" }, "", refusing(CODES.INVALID_RECORD)],
    ["max_send_limit_bytes", { text: "x".repeat(100) }, "max_send_limit_bytes 100"],
    ["cannot be a topic's name", { topic: "a b" }],
    ["has no partition 9", { partition: 9 }],
    ["partition_key names that field", { partition: "/dev/sda" }],
  ])("that says %s", async (reason, bad, body = "", refuse = () => 0) => {
    front.refuse = refuse;
    const records = numbered(10_000, (n) => ({ message_key: `k${n % 50}`, ...(n === 4321 && bad) }));
    const router = await start(`default_topic ${topic}\n${body}`);
    await router.emit("app", records);
    await eventually(() => expect(router.deadLetters()).toHaveLength(1));
    await router.stop();
    expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining(reason), record: { n: 4321 } }]);
    expect(sorted(numbersIn(await kafka.consume(topic)))).toEqual(records.map(({ n }) => n).filter((n) => n !== 4321));
  });
});

describe("trouble", () => {
  test("at start stops nothing, and the events wait", async () => {
    await front.down();
    const router = await start(`default_topic ${topic}`);
    await router.emit("app", numbered(3));
    await eventually(() => expect(router.log.join("")).toMatch(/failed to flush.*ECONNREFUSED/));
    await front.up();
    await eventually(async () => expect(numbersIn(await kafka.consume(topic))).toEqual([0, 1, 2]));
  });

  test("in one partition repeats nothing in the others, and keeps its order", async () => {
    let refusals = 8;
    front.refuse = ({ partition }) => (partition === 1 && refusals-- > 0 ? CODES.NOT_ENOUGH_REPLICAS : 0);
    const router = await start(`default_topic ${topic}`);
    await router.emit(
      "app",
      numbered(8, (n) => ({ partition: n % 2 })),
    );
    await eventually(() => expect(front.produced.filter(({ code }) => !code)).toHaveLength(2));
    const messages = await kafka.consume(topic);
    expect(numbersIn(messages.toSorted((one, other) => one.partition - other.partition))).toEqual([
      0, 2, 4, 6, 1, 3, 5, 7,
    ]);
  });

  test("under idempotent repeats a batch with its numbers, and takes a new identity after giving it up", async () => {
    const codes = [0, CODES.NOT_ENOUGH_REPLICAS, 0, ...Array(3).fill(CODES.NOT_ENOUGH_REPLICAS)];
    front.refuse = () => codes.shift();
    const router = await start(`default_topic ${topic}\ndefault_partition 0\nidempotent true`);
    for (const requests of [1, 3, 7]) {
      await router.emit("app", numbered(2));
      await eventually(() => expect(front.produced).toHaveLength(requests));
    }
    const ids = front.produced.map(({ batch }) => batch.readBigInt64BE(43));
    expect(ids.map((id) => id === ids[0])).toEqual([true, true, true, true, true, true, false]);
    expect(front.produced.map(({ batch }) => batch.readInt32BE(53))).toEqual([0, 2, 2, 4, 4, 4, 0]);
  });

  test("costs the events only under discard_kafka_delivery_failed", async () => {
    await front.down();
    const router = await start("discard_kafka_delivery_failed true");
    await router.emit("app", numbered(3));
    await eventually(() => expect(router.log.join("")).toMatch(/discarded.*events=3/));
  });
});

describe("security", async () => {
  const request = { seconds: 3600, bits: 2048, digest: "SHA-256" };
  const root = await makeCertificate({ ...request, commonName: "root", authority: true });
  const middle = await makeCertificate({ ...request, commonName: "middle", authority: true }, root);
  const client = await makeCertificate({ ...request, commonName: "client" }, middle);
  const broker = await makeCertificate({ ...request, commonName: "broker.example" }, root);
  const files = { ca: root.cert, chain: middle.cert, cert: client.cert, key: client.key };
  const TLS = "ssl_ca_cert %DIR%/ca\nssl_verify_hostname false";

  async function failureUnder(body) {
    const router = await start(body, { files });
    await router.emit("app", {});
    await eventually(() => expect(router.log.join("")).toContain("failed to flush"));
    return router.log.join("");
  }

  test("TLS checks the broker, and shows a client certificate", async () => {
    front = await kafkaFront(kafka, { tls: { ...broker, ca: root.cert, requestCert: true } });
    const identity = "ssl_client_cert %DIR%/cert\nssl_client_cert_key %DIR%/key\nssl_client_cert_chain %DIR%/chain";
    expect(await produced(`${TLS}\n${identity}`, {}, { files })).toHaveLength(1);
    expect(await failureUnder(`ssl_ca_cert %DIR%/ca\n${identity}`)).toContain("does not match certificate");
    expect(await failureUnder("ssl_ca_certs_from_system true")).toMatch(/self-signed|unable to verify/);
  });

  test.each([
    ["PLAIN", ""],
    ["SCRAM-SHA-256", "scram_mechanism sha256"],
    ["SCRAM-SHA-512", "scram_mechanism sha512"],
  ])("%s logs in, and a wrong password is not logged", async (mechanism, body) => {
    front = await kafkaFront(kafka, { tls: broker, login: { mechanism, username: "ann", password: "right" } });
    expect(await produced(`${TLS}\n${body}\nusername ann\npassword right`, {}, { files })).toHaveLength(1);
    const log = await failureUnder(`${TLS}\n${body}\nusername ann\npassword hunter2`);
    expect(log).toMatch(/authentication/i);
    expect(log).not.toContain("hunter2");
  });

  test("a password is not sent in the clear unless that is asked for", async () => {
    await expect(start("username ann\npassword right")).rejects.toThrow("sasl_over_ssl false");
  });
});
