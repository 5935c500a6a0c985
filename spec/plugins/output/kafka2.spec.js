// What needs no broker. The rest is in spec/services.
import fc from "fast-check";
import { expect, test } from "vitest";
import { spanOf } from "../../../lib/index.ts";
import { library } from "../../../lib/kafka/index.ts";
import { HASHES } from "../../../plugins/output/kafka2/hashes.ts";
import { recordBatch } from "../../../plugins/output/kafka2/record-batch.ts";
import { refusalOf } from "../../support/router.js";

const { murmur2, Reader, readRecordsBatch } = await library();
const bytes = fc.uint8Array({ maxLength: 300, size: "max" }).map((array) => Buffer.from(array));

test("murmur2 agrees with the client library's", () => {
  fc.assert(fc.property(bytes, (key) => HASHES.murmur2(key) === (murmur2(key) & 0x7fffffff)));
});

test("a batch is read back by the client library", async () => {
  const message = fc.record({
    key: fc.option(bytes, { nil: undefined }),
    value: bytes,
    headers: fc.array(fc.tuple(bytes, bytes), { maxLength: 2 }),
    time: fc.integer({ min: 0, max: 2 ** 32 * 1000 }),
  });
  const stamp = { producerId: 7n, producerEpoch: 1, sequence: 0 };
  const property = fc.asyncProperty(fc.array(message, { minLength: 1 }), async (messages) => {
    const ours = await recordBatch(
      messages.map((each) => ({ ...each, ...spanOf(each.value), size: 0 })),
      "none",
      stamp,
    );
    const { records, firstTimestamp, ...header } = readRecordsBatch(Reader.from(ours.content));
    expect(header).toMatchObject({
      length: ours.length - 12,
      lastOffsetDelta: messages.length - 1,
      maxTimestamp: BigInt(Math.max(...messages.map(({ time }) => time))),
      producerId: 7n,
    });
    const read = records.map(({ key, value, headers, timestampDelta }) => ({
      key: key ?? undefined,
      value,
      headers,
      time: Number(firstTimestamp + timestampDelta),
    }));
    expect(read).toEqual(messages);
  });
  await fc.assert(property, { numRuns: 40 });
});

const output = (type, body) => refusalOf(`<match **>\n@type ${type}\n${body}\n</match>`);

test.each(["kafka2", "kafka_buffered", "kafka", "rdkafka2"])(
  "%s takes empty text for what is optional",
  async (type) => {
    const names = ["default_topic", "default_message_key", "ack_timeout", "compression_codec", "max_send_limit_bytes"];
    expect(await output(type, names.map((name) => `${name} ""`).join("\n"))).toBe("it was accepted");
  },
);

test.each([
  ["kafka2", "principal kafka@EXAMPLE.COM", "use SCRAM, PLAIN or a client certificate"],
  ["kafka2", "required_acks 2", "it must be -1"],
  ["kafka2", "required_acks 1\nidempotent true", "idempotent needs required_acks -1"],
  ["kafka_buffered", "zookeeper localhost:2181", "name the brokers"],
  ["rdkafka2", 'rdkafka_options {"sasl.kerberos.keytab":"k"}', "is about security"],
])("%s refuses %j", async (type, body, message) => {
  expect(await output(type, body)).toContain(message);
});
