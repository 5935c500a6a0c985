import { beforeEach, expect, test } from "vitest";
import { isolateAws } from "../support/aws.js";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { PROBE, startRouter } from "../support/router.js";
import { freePort, HOST } from "../support/scratch.js";
import { useMinio } from "./support/minio.js";
import { sendNumbered, tally } from "./support/numbered.js";
import { expectExactlyOnce } from "./support/ordeal.js";
import { patiently } from "./support/programs.js";

const minio = await useMinio();
const { s3, keysIn, recordsIn } = minio;
const EXACTLY_ONCE = { missing: 0, repeated: 0 };
let Bucket;

beforeEach(() => {
  Bucket = minio.newBucket();
  isolateAws(minio.server.url, minio.env);
});

const output = (body = "", buffer = "", keys = "time") => `<match app.**>\n@type s3\ns3_bucket ${Bucket}
  s3_endpoint ${minio.server.url}\n${body}\n<format>\n@type json\n</format>
  <buffer ${keys}>\nretry_wait 0.1\nretry_max_interval 0.2\n${buffer}\n</buffer>\n</match>`;
const numbered = (from, count, more) => Array.from({ length: count }, (_, at) => ({ n: from + at, ...more }));

/** A stop flushes them. */
async function write(config, records) {
  const router = await startRouter(PROBE + config);
  await router.emit("app", records);
  await router.stop();
  return router;
}

test("200,000 events are there exactly once, though the server and the router are killed before an answer arrives", async () => {
  const outputAt = (port) =>
    `@type s3\ns3_bucket ${Bucket}\ns3_endpoint http://${HOST}:${port}\nstore_as json\nformat json`;
  const numbers = async () => (await recordsIn(Bucket)).map(({ n }) => n);
  await expectExactlyOnce(minio.server, outputAt, { numbers, count: async () => (await numbers()).length });
});

test("two routers that share %{index} overwrite nothing", async () => {
  const config = output("", "chunk_limit_records 10\nflush_thread_count 4");
  const routers = [await startRouter(PROBE + config), await startRouter(PROBE + config)];
  await Promise.all(routers.map((router, at) => router.emit("app", numbered(at * 300, 300))));
  await patiently(async () => expect(await keysIn(Bucket)).toHaveLength(60));
  expect(tally(await recordsIn(Bucket), 600)).toEqual(EXACTLY_ONCE);
});

test("one bad record among 10,000 is one dead letter", async () => {
  const records = numbered(0, 10_000, { user: "ann" });
  records[4321].user = "x".repeat(1100);
  const router = await write(output("path ${user}/", "", "time,user"), records);
  expect(router.deadLetters()).toMatchObject([
    { reason: expect.stringContaining("S3 allows 1024"), record: { n: 4321 } },
  ]);
  expect(tally(await recordsIn(Bucket), 10_000)).toEqual({ missing: 1, repeated: 0 });
});

test.each(["", "checksum_algorithm CRC32"])(
  "a large chunk goes in parts, and takes no other's key, under %j",
  async (body) => {
    const config = output(`store_as json\ncheck_object false\ns3_object_key_format %{index}\n${body}`, "@type file");
    const text = "x".repeat(100_000);
    await write(config, numbered(0, 1));
    await write(config, numbered(1, 400, { text }));
    expect((await s3.headObject({ Bucket, Key: "1" })).ETag).toMatch(/-3"$/);
    expect(tally(await recordsIn(Bucket), 401)).toEqual(EXACTLY_ONCE);
    expect((await s3.listMultipartUploads({ Bucket })).Uploads).toBeUndefined();
  },
);

test("an object has its class, encryption, tags and metadata, under a key that needs escaping", async () => {
  const body = `path é a+b&?%%/\nstorage_class REDUCED_REDUNDANCY\nuse_server_side_encryption AES256\ntagging team=logs
    s3_metadata {"day":"%Y-%m-%d"}`;
  await write(output(body), { n: 0 });
  const object = { Bucket, Key: "é a+b&?%/20231114_0.gz" };
  expect(await s3.headObject(object)).toMatchObject({
    StorageClass: "REDUCED_REDUNDANCY",
    ServerSideEncryption: "AES256",
    Metadata: { day: "2023-11-14" },
  });
  expect((await s3.getObjectTagging(object)).TagSet).toEqual([{ Key: "team", Value: "logs" }]);
});

test("the bucket is made with its rules, unless that is turned off", async () => {
  const refusing = await write(output("auto_create_bucket false"), { n: 0 });
  expect(refusing.log.join("")).toContain("auto_create_bucket is false");
  await startRouter(
    PROBE + output("<bucket_lifecycle_rule>\nid old\nprefix logs/\nexpiration_days 30\n</bucket_lifecycle_rule>"),
  );
  await patiently(async () => {
    const { Rules } = await s3.getBucketLifecycleConfiguration({ Bucket });
    expect(Rules).toMatchObject([{ ID: "old", Filter: { Prefix: "logs/" }, Expiration: { Days: 30 } }]);
  });
});

test("an assumed role writes, and a wrong key loses nothing and is not logged", async () => {
  const role = `<assume_role_credentials>\nrole_arn arn:aws:iam::1:role/logs\nrole_session_name router
    sts_endpoint_url ${minio.server.url}\n</assume_role_credentials>`;
  const wrong = await write(output("aws_key_id router\naws_sec_key hunter2"), { n: 0 });
  expect(wrong.log.join("")).toContain("S3 answered 403");
  expect(wrong.log.join("")).not.toContain("hunter2");
  await (await startRouter(PROBE + output(role), { folder: wrong.folder })).stop();
  expect(await recordsIn(Bucket)).toEqual([{ n: 0 }]);
});

test("conf/s3.conf", async () => {
  const port = await freePort();
  const router = await startCommand(example("s3.conf", { 24224: port }), { env: { S3_BUCKET: Bucket } });
  await sendNumbered(port, 3);
  expect(await router.stop()).toBe(0);
  expect(await keysIn(Bucket)).toEqual(["app.web/2023/11/14/22_0.json.gz"]);
  expect(await recordsIn(Bucket)).toEqual(numbered(0, 3));
});
