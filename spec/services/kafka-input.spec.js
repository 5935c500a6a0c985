import { beforeEach, describe, expect, test } from "vitest";
import { httpReceiver } from "../support/peers.js";
import { CAPTURE, startRouter } from "../support/router.js";
import { eventually } from "../support/scratch.js";
import { useKafka } from "./support/kafka.js";
import { kafkaFront } from "./support/kafka-front.js";

const kafka = await useKafka();
let front;
let topic;

beforeEach(async () => {
  front = await kafkaFront(kafka);
  topic = kafka.newTopic();
});

/** The group has the topic's name. */
const source = (body = "", topics = topic) => `<source>\n@type kafka_group\nbrokers ${front.brokers}\ntopics ${topics}
  consumer_group ${topic}\nsession_timeout 3\nmax_wait_time 0.05\n${body}\n</source>\n`;
const numbers = (from, count) => Array.from({ length: count }, (_, n) => from + n);
const produceNumbers = (from, count, settings) =>
  kafka.produce(
    topic,
    numbers(from, count).map((n) => ({ value: `{"n":${n}}`, partition: n % 4 })),
    settings,
  );
const numbersIn = (...routers) =>
  routers.flatMap((router) => router.records().map(({ n }) => n)).sort((one, other) => one - other);
const assignmentsOf = (router) => router.log.filter((line) => line.includes("partitions are assigned"));

test("each format, and each source of tags, times and fields", async () => {
  const T = 1_600_000_000;
  const cases = [
    ["", '{"time":5,"id":9223372036854775807}', { json: '{"time":5,"id":9223372036854775807}' }],
    ["format text\nmessage_key line\nadd_prefix in", " a\nb", { tag: `in.${topic}-1`, record: { line: " a\nb" } }],
    ["format msgpack", "\x81\xa1a\x01", { record: { a: 1 } }],
    ["format ltsv", "a:1\ttime:x", { record: { a: "1", time: "x" } }],
    ["format csv\nkeys a,b", "1,2", { record: { a: "1", b: "2" } }],
    ["format /^(?<word>\\w+)/", "hi there", { record: { word: "hi" } }],
    ["<parse>\n@type json\n</parse>", `{"time":${T}}`, { json: "{}", time: { seconds: T } }],
    ["tag_source record\nadd_suffix z", '{"tag":"a.b"}', { tag: "a.b.z", record: { tag: "a.b" } }],
    ["time_source record\ntime_format %Y-%m-%d", '{"time":"2020-01-01"}', { time: { seconds: 1_577_836_800 } }],
    ["time_source kafka", "{}", { time: { seconds: T, nanoseconds: 5e6 } }],
    [
      "kafka_message_key k\nadd_headers true\nadd_offset_in_record true",
      "{}",
      { record: { k: "key", h: "v", kafka_partition: 1, kafka_offset: 0 } },
    ],
  ];
  const base = topic;
  const routers = [];
  for (const [index, [body, value]] of cases.entries()) {
    topic = `${base}-${index}`;
    await kafka.produce(topic, [{ value, key: "key", headers: { h: "v" }, partition: 1, timestamp: T * 1000 + 5 }]);
    routers.push(await startRouter(source(body) + CAPTURE));
  }
  await eventually(() =>
    expect(routers.map(({ events }) => events)).toMatchObject(cases.map(([, , event]) => [event])),
  );
});

test("one unreadable message among 10,000, in any compression, costs only itself", async () => {
  for (const [index, codec] of ["none", "gzip", "snappy", "lz4"].entries())
    await produceNumbers(index * 2500, index === 3 ? 2499 : 2500, { "compression.codec": codec });
  await kafka.produce(topic, ['{"n":', { value: null }]);
  const router = await startRouter(source() + CAPTURE);
  await eventually(async () => expect(await kafka.committed(topic, topic)).toBe(10_001));
  expect(numbersIn(router)).toEqual(numbers(0, 9999));
  expect(router.deadLetters()).toMatchObject([{ tag: topic, reason: expect.stringContaining("JSON") }]);
});

test("a full buffer stops the reading and the commits, and both go on afterwards", async () => {
  const receiver = await httpReceiver(() => 503);
  const router = await startRouter(`${source("max_bytes 1k")}<match **>\n@type http\nendpoint ${receiver.url}
    <buffer>\nflush_mode immediate\nchunk_limit_size 2k\ntotal_limit_size 8k\nretry_wait 0.05\nretry_max_interval 0.05\n</buffer>\n</match>`);
  await produceNumbers(0, 8000, { "batch.num.messages": 50 });
  // Longer than session_timeout, which the member outlives.
  await eventually(() => expect(receiver.requests.length).toBeGreaterThan(90));
  expect(await kafka.committed(topic, topic)).toBeLessThan(2000);
  receiver.answer = () => 200;
  await eventually(() => expect(receiver.records()).toHaveLength(8000));
  expect(assignmentsOf(router)).toHaveLength(1);
});

test("no offset is committed before the receipt", async () => {
  await produceNumbers(0, 4);
  const { receipts } = await startRouter(`${source()}<match **>\n@type held\n</match>`);
  await eventually(() => expect(receipts).not.toEqual([]));
  expect(await kafka.committed(topic, topic)).toBe(0);
  await eventually(async () => {
    for (const give of receipts) give();
    expect(await kafka.committed(topic, topic)).toBe(4);
  });
});

describe("a group", () => {
  test("shares the partitions as members come and go", async () => {
    const first = await startRouter(source() + CAPTURE);
    await produceNumbers(0, 100);
    await eventually(async () => expect(await kafka.committed(topic, topic)).toBe(100));
    const second = await startRouter(source() + CAPTURE);
    await eventually(() =>
      expect([assignmentsOf(first).length > 1, assignmentsOf(second).length > 0]).toEqual([true, true]),
    );
    await produceNumbers(100, 100);
    await eventually(() => expect(numbersIn(first, second)).toHaveLength(200));
    expect(second.records()).toHaveLength(50);
    await first.stop();
    await produceNumbers(200, 100);
    await eventually(() => expect(numbersIn(first, second)).toEqual(numbers(0, 300)));
  });

  test("waits for a broker that is down at start, and outlives a later outage", async () => {
    await produceNumbers(0, 10);
    await front.down();
    const router = await startRouter(source() + CAPTURE);
    await eventually(() => expect(router.log.join("")).toMatch(/cannot be joined.*ECONNREFUSED/));
    await front.up();
    await eventually(async () => expect(await kafka.committed(topic, topic)).toBe(10));
    await front.down();
    await produceNumbers(10, 10);
    await eventually(() => expect(router.log.join("")).toContain("could not be fetched"));
    await front.up();
    await eventually(() => expect(numbersIn(router)).toEqual(numbers(0, 20)));
  });

  test("finds topics by pattern, also later, and does without one that is missing", async () => {
    front.unknown.add("missing");
    await kafka.produce(`${topic}.a`, ['{"n":0}']);
    const router = await startRouter(source("", `missing,/^${topic}\\./`) + CAPTURE);
    await eventually(async () => expect(await kafka.committed(`${topic}.a`, topic)).toBe(1));
    await kafka.produce(`${topic}.b`, ['{"n":1}']);
    await eventually(() => expect(router.events.map(({ tag }) => tag)).toEqual([`${topic}.a`, `${topic}.b`]));
  });

  test("says how many messages Kafka deleted before they were read", async () => {
    const first = await startRouter(source() + CAPTURE);
    await produceNumbers(0, 1);
    await eventually(() => expect(first.records()).toHaveLength(1));
    await first.stop();
    const large = numbers(1, 12).map((n) => ({
      value: JSON.stringify({ n, text: "x".repeat(900_000) }),
      partition: 0,
    }));
    await kafka.produce(topic, large);
    const second = await startRouter(source() + CAPTURE);
    await eventually(() => expect(numbersIn(second)).toContain(12));
    expect(second.log.join("")).toMatch(RegExp(`deleted messages.*messages=${12 - second.records().length}`));
  });
});

test("`kafka` needs no group, and starts after the newest message", async () => {
  await produceNumbers(0, 4);
  const router = await startRouter(
    `<source>\n@type kafka\nbrokers ${front.brokers}\n<topic>\ntopic ${topic}\n</topic>\n</source>\n${CAPTURE}`,
  );
  await eventually(() => expect(assignmentsOf(router)).toHaveLength(1));
  await produceNumbers(4, 4);
  await eventually(() => expect(numbersIn(router)).toEqual(numbers(4, 4)));
});
