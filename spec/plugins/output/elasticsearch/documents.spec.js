import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { refusalOf, T0 } from "../../../support/router.js";
import { eventually } from "../../../support/scratch.js";
import { match, send, start, TIMESTAMP } from "./support.js";

describe("indices and times", () => {
  test.each([
    ["", { a: 1 }, "fluentd", { a: 1 }],
    ["index_name Logs-${tag[1]}", { a: 1 }, "logs-web", { a: 1 }],
    ["include_timestamp true\ntime_precision 0", {}, "fluentd", { "@timestamp": "2023-11-14T22:13:20+00:00" }],
    ["logstash_format true", {}, "logstash-2023.11.14", { "@timestamp": TIMESTAMP }],
    [
      "logstash_format true\nlogstash_prefix ${tag}\nlogstash_prefix_separator _\nlogstash_dateformat %Y%b",
      { "@timestamp": "2020-03-01T01:00:00+09:00" },
      "app.web_2020feb",
      { "@timestamp": "2020-03-01T01:00:00+09:00" },
    ],
    ["logstash_format true", { "@timestamp": "soon" }, "logstash-2023.11.14", { "@timestamp": "soon" }],
    [
      "logstash_format true\ntime_key at\ntime_precision 3",
      { at: 1_600_000_000.25 },
      "logstash-2020.09.13",
      { at: 1_600_000_000.25, "@timestamp": "2020-09-13T12:26:40.250+00:00" },
    ],
    [
      "logstash_format true\ntime_key at\ntime_key_format %d/%m/%Y\ntime_key_exclude_timestamp true",
      { at: "02/01/2021" },
      "logstash-2021.01.02",
      { at: "02/01/2021" },
    ],
    [
      "logstash_format true\ntime_key at\ntime_key_format %F\ntime_key_exclude_timestamp",
      { at: 86_400 },
      "logstash-1970.01.02",
      { at: 86_400 },
    ],
    ["target_index_key k8s.index", { k8s: { index: 'A"\n', pod: "p" } }, 'a"\n', { k8s: { pod: "p" } }],
    ["target_index_key index", { a: 1 }, "fluentd", { a: 1 }],
    [
      "include_tag_key true\ntag_key @log\nremove_keys a, $.b.c",
      { a: 1, b: { c: 2 } },
      "fluentd",
      { b: {}, "@log": "app.web" },
    ],
    ["flatten_hashes true", { a: { b: { c: 1 }, d: [{ e: 2 }] } }, "fluentd", { a_b_c: 1, a_d: [{ e: 2 }] }],
    ["<metadata>\ninclude_chunk_id true\n</metadata>", {}, "fluentd", { chunk_id: expect.stringMatching(/^\w{32}$/) }],
  ])("%j with %j", async (settings, record, index, document) => {
    const { items } = await send(settings, record);
    expect(items.map((item) => [item.action, item.index, item.document])).toEqual([["index", index, document]]);
  });

  test("time placeholders and record keys come from the chunk", async () => {
    const { items } = await send("index_name ${team}-%Y%m%d%H\npipeline ${team}", { team: "a" }, { keys: "time,team" });
    expect(items[0].meta).toMatchObject({ _index: "a-2023111422", pipeline: "a" });
  });

  test("numbers and nanoseconds are exact", async () => {
    const time = { seconds: 1_700_000_000, nanoseconds: 1_234 };
    const { items } = await send("include_timestamp true", { big: 2n ** 63n + 1n }, { time });
    expect(items[0].text).toBe('{"big":9223372036854775809,"@timestamp":"2023-11-14T22:13:20.000001234+00:00"}');
  });

  test.each([0, 4, 9])(
    "appending the time (%i digits) and the tag gives what editing the record gives",
    async (digits) => {
      const record = fc.dictionary(
        fc.constantFrom("a", "tag", "@timestamp", "at"),
        fc.constantFrom("@timestamp", 86_400.5, {}),
      );
      const time = fc.record({ seconds: fc.constantFrom(0, T0.seconds), nanoseconds: fc.nat(999_999_999) });
      const events = fc.sample(fc.tuple(fc.constantFrom("a", 'b"é'), time, record), 200);
      const bodies = [];
      // A path below the tag removes nothing, and yet the tag must be in the record for it.
      for (const more of ["", "remove_keys $.tag.none"]) {
        const settings = `logstash_format true\ninclude_tag_key true\ntime_key at\ntime_precision ${digits}\n${more}`;
        const { server, router } = await start(settings, { keys: "[]" });
        for (const event of events) router.probe.events.add(...event);
        await router.probe.submit();
        await eventually(() => expect(server.items).toHaveLength(events.length));
        bodies.push(server.items.map(({ index, text }) => `${index} ${text}`));
      }
      expect(bodies[0]).toEqual(bodies[1]);
    },
  );

  test("the added tag can be routed by, and the added time removed", async () => {
    const { items } = await send(
      "logstash_format true\ninclude_tag_key true\nrouting_key tag\nremove_keys @timestamp",
      {},
    );
    expect(items).toMatchObject([{ meta: { routing: "app.web" }, text: '{"tag":"app.web"}' }]);
  });

  test("include_index_in_url makes a request for each index, and a record cannot climb the path", async () => {
    const records = [{ i: "a" }, { i: "b" }, { i: ".." }, { i: "a/../b" }, { i: "a" }];
    const { server, reasons } = await send("include_index_in_url true\ntarget_index_key i\npath es", records);
    expect(server.bulks().map(({ url }) => url.split("?")[0])).toEqual(["/es/a/_bulk", "/es/b/_bulk"]);
    expect(server.items.some(({ meta }) => "_index" in meta)).toBe(false);
    expect(reasons).toEqual(Array(2).fill(expect.stringContaining("cannot be a name")));
  });
});

describe("ids and operations", () => {
  test("id_key and routing_key may be nested, and are read before remove_keys", async () => {
    const records = [{ doc: { id: 7 }, shard: 'x"' }, { doc: {} }, { doc: { id: "x".repeat(513) } }];
    const { items, reasons } = await send("id_key doc.id\nrouting_key shard\nremove_keys doc", records);
    expect(items.map(({ meta }) => meta)).toEqual([
      { _index: "fluentd", _id: "7", routing: 'x"' },
      { _index: "fluentd", _id: expect.stringMatching(/^[\w-]{33,}$/) },
    ]);
    expect(items[0].document).toEqual({ shard: 'x"' });
    expect(reasons).toEqual(["the id is over 512 bytes long"]);
  });

  test("generate_id false leaves ids to the server", async () => {
    const { items } = await send("generate_id false\ninclude_index_in_url true", { a: 1 });
    expect(items[0].meta).toEqual({});
  });

  test.each([
    ["create", "", "create", { id: 1, a: 2 }],
    ["update", "", "update", { doc: { id: 1, a: 2 } }],
    ["update", "remove_keys_on_update a", "update", { doc: { id: 1 } }],
    ["update", "suppress_doc_wrap true", "update", { id: 1, a: 2 }],
    ["upsert", "remove_keys_on_update b", "update", { doc: { id: 1, a: 2 }, doc_as_upsert: true }],
    ["upsert", "remove_keys_on_update a,b", "update", { doc: { id: 1 }, upsert: { id: 1, a: 2 } }],
  ])("write_operation %s %s", async (operation, more, action, document) => {
    const { items } = await send(`write_operation ${operation}\nid_key id\n${more}`, { id: 1, a: 2 });
    expect(items.map((item) => [item.action, item.meta._id, item.document])).toEqual([[action, "1", document]]);
  });

  test("a record may list what an update leaves alone", async () => {
    const settings = "write_operation upsert\nid_key id\nremove_keys_on_update id\nremove_keys_on_update_key keep";
    const { items } = await send(settings, { id: 1, a: 2, keep: ["a"] });
    expect(items[0].document).toEqual({ doc: { id: 1 }, upsert: { id: 1, a: 2 } });
  });

  test.each(["update", "create\nemit_error_for_missing_id true"])("%j without an id is a dead letter", async (how) => {
    const { reasons } = await send(`id_key id\ninclude_tag_key true\nwrite_operation ${how}`, [{ a: 1 }, { id: 2 }]);
    expect(reasons).toEqual([expect.stringContaining("needs an id")]);
  });
});

test.each([
  [{ number: "5.6.0" }, "", { _type: "own", _routing: "r", _parent: "p" }],
  [{ number: "6.8.0" }, "", { _type: "access", _routing: "r", _parent: "p" }],
  [{ number: "7.17.0" }, "", { routing: "r" }],
  [{ number: "9.0.0" }, "", { routing: "r" }],
  [{ number: "2.19.0", distribution: "opensearch" }, "", { routing: "r" }],
  [
    { number: "7.17.0" },
    "verify_es_version_at_startup false\ndefault_elasticsearch_version 6",
    { _type: "access", _routing: "r", _parent: "p" },
  ],
])("the server %j with %j gets %j", async (version, more, meta) => {
  const settings = `type_name access\ntarget_type_key type\nrouting_key r\nparent_key p\ngenerate_id false\n${more}`;
  const { items } = await send(settings, { type: "own", r: "r", p: "p" }, { version });
  expect(items[0].meta).toEqual({ _index: "fluentd", ...meta });
  expect(items[0].document).toEqual({ r: "r", p: "p" });
});

test.each([
  ["write_operation delete", "must be one of index, create, update, upsert"],
  ["index_name ${team}", "needs team among the chunk keys"],
  ["host ${tag}.example", "allowed_hosts"],
  ["password secret", "password needs a user"],
  ["hosts ftp://me:secret@a", "an http(s) URL"],
  ["cloud_id nonsense", "Cloud ID"],
])("%j is refused", async (settings, message) => {
  expect(await refusalOf(match(settings))).toContain(message);
});
