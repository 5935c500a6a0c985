import { writeFileSync } from "node:fs";
import { Binary, Decimal128, Double, Int32, Long, MongoClient, ObjectId } from "mongodb";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { float } from "../../lib/event/value.ts";
import { certificateFiles } from "../support/certificates.js";
import { postToExample } from "../support/examples.js";
import { outputContract } from "../support/output-contract.js";
import { PROBE, startRouter, T0 } from "../support/router.js";
import { eventually, HOST, writeFiles } from "../support/scratch.js";
import { mongod } from "./support/mongo.js";
import { expectExactlyOnce, reasonForOneBadRecord } from "./support/ordeal.js";
import { patiently, useServer } from "./support/programs.js";

const start = (settings, { type = "mongo", keys = "", files } = {}) =>
  startRouter(
    `${PROBE}<match **>\n@type ${type}\n${settings}\n<buffer ${keys}>\nflush_mode immediate\nretry_wait 0.1\n</buffer>\n</match>`,
    { files },
  );

describe("a single server", async () => {
  const server = await useServer(mongod("--setParameter", "enableTestCommands=1"));
  const client = new MongoClient(`mongodb://${HOST}:${server.port}`);
  const logs = client.db("logs");
  afterAll(() => client.close());
  const at = (port = server.port) => `host ${HOST}\nport ${port}\ndatabase logs`;
  const storeOf = (name) => ({
    count: () => logs.collection(name).countDocuments(),
    numbers: () =>
      logs
        .collection(name)
        .find()
        .map(({ n }) => n)
        .toArray(),
  });

  /** Resolves with the documents, once each record is one of them or a dead letter. */
  async function send(name, settings, records, time) {
    const router = await start(`${at()}\ncollection ${name}\n${settings}`);
    await router.emit("app.web", records, time);
    await eventually(async () =>
      expect((await storeOf(name).count()) + router.deadLetters().length).toBe(records.length),
    );
    const documents = await logs.collection(name).find({}, { promoteValues: false }).toArray();
    return { documents, reasons: router.deadLetters().map(({ reason }) => reason) };
  }

  outputContract(
    "mongo",
    () => {
      const name = String(new ObjectId());
      return {
        port: server.port,
        section: (port) =>
          `@type mongo\nconnection_string mongodb://${HOST}:${port}/logs?serverSelectionTimeoutMS=500\ncollection ${name}`,
        stored: () => logs.collection(name).find().toArray(),
      };
    },
    { exactlyOnce: true, poison: { _id: ["an array"] } },
  );

  test("conf/mongo.conf works", async () => {
    await postToExample("mongo.conf", { "localhost:27017": `${HOST}:${server.port}` }, { message: "hello" });
    const collection = logs.collection("app.web");
    await eventually(async () => expect(await collection.findOne()).toMatchObject({ message: "hello" }));
    expect(await collection.indexes()).toContainEqual(
      expect.objectContaining({ key: { time: 1 }, expireAfterSeconds: 2_592_000 }),
    );
  });

  test("values keep their types and their digits", async () => {
    const record = { small: 1, wide: 2 ** 40, exact: 2n ** 63n - 1n, huge: 2n ** 64n - 1n, whole: float(1) };
    const more = { bytes: Uint8Array.of(255), nested: [{ wide: -(2 ** 31) - 1, _bsontype: "x" }], nothing: null };
    const { documents } = await send("types", "", [{ ...record, ...more }], { ...T0, nanoseconds: 123_999_999 });
    expect(documents).toEqual([
      {
        _id: expect.any(ObjectId),
        small: new Int32(1),
        wide: Long.fromNumber(2 ** 40),
        exact: Long.MAX_VALUE,
        huge: new Decimal128("18446744073709551615"),
        whole: new Double(1),
        bytes: new Binary(Buffer.of(255)),
        nested: [{ wide: Long.fromNumber(-(2 ** 31) - 1), _bsontype: "x" }],
        nothing: null,
        time: new Date(1_700_000_000_123),
      },
    ]);
    expect(documents[0]._id.getTimestamp()).toEqual(new Date(1_700_000_000_000));
  });

  const TIME = new Date(T0.seconds * 1000);
  const ID = "507f1f77bcf86cd799439011";
  test.each([
    ["include_time_key false\ninclude_tag_key true", {}, { tag: "app.web" }],
    ["time_key at", {}, { at: TIME }],
    ["<inject>\ntime_key at\ntag_key from\n</inject>", {}, { at: TIME, from: "app.web" }],
    [
      "date_keys a, b, $.c.d[-1], e, f\nobject_id_keys _id, g\ninclude_time_key false",
      { a: 1_700_000_000_000, b: "1700000000", c: { d: ["2023-11-15T07:13:20+09:00"] }, e: "never", _id: ID, g: "x" },
      { a: TIME, b: TIME, c: { d: [TIME] }, e: "never", _id: new ObjectId(ID), g: "x" },
    ],
    [
      "replace_dot_in_key_with _\nreplace_dollar_in_key_with $&",
      { "a.b.c": [{ $d$: "e.f" }] },
      { a_b_c: [{ "$&d$": "e.f" }], time: TIME },
    ],
  ])("%j", async (settings, record, document) => {
    const { documents } = await send(String(new ObjectId()), settings, [record]);
    expect(documents).toEqual([{ _id: expect.any(ObjectId), ...document }]);
  });

  test("what can be no document costs only itself", async () => {
    const records = [{ "a\0": 1 }, { "a.b": 1, a_b: 2 }, { big: "x".repeat(16 << 20) }, { _id: [1] }, { fine: true }];
    const { documents, reasons } = await send("odd", "replace_dot_in_key_with _", records);
    expect(documents).toMatchObject([{ fine: true }]);
    expect(reasons).toEqual(
      [/NUL/, /both become "a_b"/, /16 MiB/, /_id/].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test("records that grow many times over as BSON, or come close to its limit, all go in", async () => {
    const records = [
      ...Array(40).fill({ zeros: Array(50_000).fill(0) }),
      { big: "x".repeat((16 << 20) - 100) },
      { n: 1 },
    ];
    const router = await start(`${at()}\ncollection bulky`);
    await router.emit("app", records);
    await eventually(async () => expect(await storeOf("bulky").count()).toBe(records.length));
  });

  test.each([
    ["", { w: "majority", j: true }],
    ["write_concern 0", { w: 0, j: false }],
    ["write_concern 1\njournaled false", { w: 1, j: false }],
  ])("%j asks for %j", async (settings, concern) => {
    const name = String(new ObjectId());
    await logs.command({ profile: 2 });
    await send(name, settings, [{ n: 1 }]);
    await logs.command({ profile: 0 });
    await eventually(async () => {
      const { command } = await logs.collection("system.profile").findOne({ "command.insert": name });
      expect(command.writeConcern).toEqual(concern);
    });
  });

  test("more records than one command may hold all go in", async () => {
    await (await start(`${at()}\ncollection many`)).emit("app", Array(110_000).fill({}));
    await eventually(async () => expect(await logs.collection("many").estimatedDocumentCount()).toBe(110_000));
  });

  test("a record with its own _id may come twice, but a different one with that _id is a dead letter", async () => {
    const router = await start(`${at()}\ncollection own`);
    await router.emit("app", [
      { a: 1, _id: 1 },
      { a: 1, _id: 1 },
      { a: 2, _id: 1 },
    ]);
    await eventually(() => expect(router.deadLetters()).toHaveLength(1));
    expect(router.deadLetters()).toMatchObject([
      { record: { a: 2 }, reason: expect.stringContaining("duplicate key") },
    ]);
  });

  test("a write whose write concern fails is tried again, and adds nothing", async () => {
    const data = {
      failCommands: ["insert"],
      writeConcernError: { code: 64, errmsg: "waiting for replication timed out" },
    };
    await client.db("admin").command({ configureFailPoint: "failCommand", mode: { times: 1 }, data });
    const router = await start(`${at()}\ncollection unsure`);
    await router.emit("app", [{ n: 1 }, { n: 2 }]);
    await eventually(() => expect(router.log.join("")).toMatch(/replication timed out.*retry succeeded/s));
    expect(await storeOf("unsure").numbers()).toEqual([1, 2]);
  });

  test("tag_mapped collections are made capped", async () => {
    const router = await start(`${at()}\ntag_mapped\nremove_tag_prefix app\ncapped\ncapped_size 1m\ncapped_max 2`);
    await router.emit("app.ring", [{ n: 1 }, { n: 2 }, { n: 3 }]);
    await eventually(async () => expect(await storeOf("ring").numbers()).toEqual([2, 3]));
    expect(await logs.collection("ring").options()).toMatchObject({ capped: true, size: 1 << 20, max: 2 });
  });

  test("a record cannot lead to the server's own databases and collections", async () => {
    const router = await start(`host ${HOST}\nport ${server.port}\ndatabase \${d}\ncollection \${c}`, { keys: "d,c" });
    const places = [
      ["admin", "a"],
      ["x", "system.js"],
      ["x", "y".repeat(300)],
      ["a.b", "$cmd"],
    ];
    await router.emit(
      "app",
      places.map(([d, c]) => ({ d, c })),
    );
    await eventually(() => expect(router.deadLetters()).toHaveLength(3));
    await eventually(async () => expect(await client.db("a_b").collection("_cmd").countDocuments()).toBe(1));
  });

  test("a server that is down at start gets the events later", async () => {
    await server.stop();
    const router = await start(
      `connection_string mongodb://${HOST}:${server.port}/logs?serverSelectionTimeoutMS=100\ncollection late`,
    );
    await router.emit("app", { n: 1 });
    await eventually(() => expect(router.log.join("")).toContain("ECONNREFUSED"));
    await server.start();
    await patiently(async () => expect(await storeOf("late").numbers()).toEqual([1]));
  });

  test("one bad record among 10,000 is a dead letter with the server's reason", async () => {
    await logs.createCollection("strict", {
      validator: { $jsonSchema: { properties: { size: { bsonType: "int" } } } },
    });
    const reason = await reasonForOneBadRecord(
      `@type mongo\n${at()}\ncollection strict`,
      { size: "large" },
      storeOf("strict"),
    );
    expect(reason).toMatch(/Document failed validation.*"size".*type did not match/);
  });

  test("200,000 events are there exactly once after the server and the router are killed", async () => {
    await expectExactlyOnce(server, (port) => `@type mongo\n${at(port)}\ncollection ordeal`, storeOf("ordeal"));
  });
});

describe("a replica set with TLS and users", async () => {
  const files = await certificateFiles();
  const recipe = mongod(
    ...["--replSet", "set", "--keyFile", "shared.key", "--tlsMode", "requireTLS"],
    ...["--tlsCertificateKeyFile", "own.pem", "--tlsCAFile", "ca.pem"],
  );
  const server = await useServer(recipe);
  writeFiles(server.folder, {
    ...files,
    "own.pem": `${files["server.pem"]}
${files["server.key"]}`,
  });
  writeFileSync(`${server.folder}/shared.key`, "sharedbythemembers", { mode: 0o600 });

  function connect(credentials = "") {
    const tls = {
      tls: true,
      ca: files["ca.pem"],
      cert: files["client.pem"],
      key: files["client.key"],
      directConnection: true,
    };
    const client = new MongoClient(`mongodb://${credentials}${HOST}:${server.port}`, tls);
    onTestFinished(() => client.close());
    return client;
  }

  test("takes events from those it knows, and the others wait", async () => {
    const admin = connect().db("admin");
    await admin.command({ replSetInitiate: { _id: "set", members: [{ _id: 0, host: `${HOST}:${server.port}` }] } });
    await patiently(() => admin.command({ createUser: "root", pwd: "root", roles: ["root"] }));
    const root = connect("root:root@");
    await root.db("logs").command({ createUser: "writer", pwd: "p@ss/word", roles: ["readWrite"] });
    await root.db("$external").command({ createUser: "CN=client", roles: [{ role: "readWrite", db: "logs" }] });
    const trusting = "ssl_ca_cert %DIR%/ca.pem";
    const emitWith = async (settings, n) => {
      const usual = `replica_set set\nnodes ${HOST}:${server.port}\ndatabase logs\nssl true\nssl_cert %DIR%/client.pem\nssl_key %DIR%/client.key`;
      const router = await start(`${usual}\n${settings}`, { type: "mongo_replset", files });
      await router.emit("app", { n });
      return router;
    };
    await emitWith(`${trusting}\nuser writer\npassword p@ss/word`, 1);
    await emitWith("ssl_verify false\nauth_mech mongodb_x509", 2);
    const wrong = await emitWith(`${trusting}\nuser writer\npassword s3cret`, 3);
    const wary = await emitWith("user writer\npassword p@ss/word", 4);
    await eventually(() => expect(wrong.log.join("")).toContain("Authentication failed"));
    await eventually(() => expect(wary.log.join("")).toMatch(/self.signed certificate|unable to verify/));
    await eventually(async () => expect(await root.db("logs").collection("untagged").distinct("n")).toEqual([1, 2]));
    expect(wrong.log.join("")).not.toContain("s3cret");
  });
});
