import { beforeEach, expect, test } from "vitest";
import { isolateAws } from "../support/aws.js";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { post } from "../support/peers.js";
import { freePort } from "../support/scratch.js";
import { useKafka } from "./support/kafka.js";
import { CODES, kafkaFront } from "./support/kafka-front.js";
import { useMinio } from "./support/minio.js";
import { sendNumbered, tally } from "./support/numbered.js";
import { patiently } from "./support/programs.js";

const kafka = await useKafka();
const minio = await useMinio();
let front;
let env;

beforeEach(async () => {
  front = await kafkaFront(kafka);
  env = { KAFKA_BROKERS: front.brokers };
  isolateAws(minio.server.url, minio.env);
});

test("200,000 events pass from an agent to two routers, through an outage and a kill of the agent and of one router", async () => {
  const port = await freePort();
  // Small chunks, and a broker that takes only so many of them, stop the flow where the test wants it.
  const agentConfig = example("kafka-agent.conf", {
    24224: port,
    "flush_interval 1s": "flush_interval 1s\nchunk_limit_records 1000\nretry_max_interval 1s",
  });
  const routerConfig = example("kafka-router.conf", {
    "session_timeout 30s": "session_timeout 6s",
    "flush_interval 1m": "flush_interval 1s",
  });
  let allowed = 0;
  const taken = () => front.produced.filter(({ code }) => !code).length;
  front.refuse = () => (taken() < allowed ? 0 : CODES.NOT_ENOUGH_REPLICAS);
  const allow = (batches) => {
    allowed = batches;
    return patiently(() => expect(taken()).toBe(batches));
  };

  const agent = await startCommand(agentConfig, { env });
  await sendNumbered(port, 200_000);
  const [doomed, survivor] = await Promise.all([
    startCommand(routerConfig, { env }),
    startCommand(routerConfig, { env }),
  ]);
  for (const router of [doomed, survivor])
    await patiently(() => expect(router.stderr).toMatch(/assigned.*partitions="logs\/\d logs\/\d"/));
  await allow(40);
  await front.down();
  await agent.stop("SIGKILL");
  await front.up();
  await startCommand(agentConfig, { env, folder: agent.folder });
  await patiently(async () => expect(await kafka.committed("logs", "routers")).toBeGreaterThanOrEqual(39_000));
  await allow(120);
  await doomed.stop("SIGKILL");
  allowed = Number.POSITIVE_INFINITY;

  await patiently(async () => expect(await kafka.committed("logs", "routers")).toBeGreaterThanOrEqual(200_000));
  expect(survivor.stderr).toContain('partitions="logs/0 logs/1 logs/2 logs/3"');
  // What the killed router had committed is in its buffer, and comes out when it is started again.
  await startCommand(routerConfig, { env, folder: doomed.folder });
  await patiently(async () => expect(tally(await minio.recordsIn("logs"), 200_000).missing).toBe(0));
  expect((await minio.keysIn("logs")).filter((key) => !key.startsWith("app.web/2023/11/14/22_"))).toEqual([]);
});

test("conf/http-to-kafka.conf", async () => {
  const port = await freePort();
  const router = await startCommand(example("http-to-kafka.conf", { 8888: port }), { env });
  const records = ["a", "b", "c"].map((message) => ({ host: { name: "web-1" }, message }));
  for (const record of records) expect((await post(port, "/logs.web", record)).status).toBe(200);
  expect(await router.stop()).toBe(0);
  expect((await kafka.consume("logs.web")).map(({ value }) => JSON.parse(value))).toEqual(records);
});

test("conf/kafka-source.conf", async () => {
  await kafka.produce("events", [
    { value: "hello", key: "k", headers: { from: "app" }, partition: 3, timestamp: 1.7e12 },
  ]);
  const router = await startCommand(example("kafka-source.conf"), { env });
  await patiently(() => expect(router.stdout).toContain("\n"));
  expect(await router.stop()).toBe(0);
  expect(router.stdout).toBe(
    '2023-11-14 22:13:20.000000000 +0000 kafka.events: {"message":"hello","key":"k","from":"app","kafka_topic":"events","kafka_partition":3,"kafka_offset":0}\n',
  );
  expect(await kafka.committed("events", "flume")).toBe(1);
});
