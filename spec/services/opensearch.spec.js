import { expect, test } from "vitest";
import { match, TIMESTAMP } from "../plugins/output/elasticsearch/support.js";
import { postToExample } from "../support/examples.js";
import { outputContract } from "../support/output-contract.js";
import { startRouter } from "../support/router.js";
import { HOST } from "../support/scratch.js";
import { OPENSEARCH } from "./support/opensearch.js";
import { expectExactlyOnce, reasonForOneBadRecord } from "./support/ordeal.js";
import { patiently, useServer } from "./support/programs.js";

const server = await useServer(OPENSEARCH);
const at = (port = server.port) => `host ${HOST}\nport ${port}`;

async function ask(path, body, method = body ? "POST" : "GET") {
  const headers = { "content-type": "application/json" };
  const reply = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

function indexNamed(name) {
  const refresh = () => ask(`/${name}/_refresh`, undefined, "POST");
  return {
    count: () => refresh().then(async () => (await ask(`/${name}/_count`)).count),
    hits: () => refresh().then(async () => (await ask(`/${name}/_search?size=1000`)).hits.hits),
    async numbers() {
      const numbers = [];
      const brief = "scroll=1m&filter_path=_scroll_id,hits.hits.sort";
      let page = await ask(`/${name}/_search?${brief}`, { size: 10_000, _source: false, sort: "n" });
      for (; page.hits; page = await ask(`/_search/scroll?${brief}`, { scroll_id: page._scroll_id }))
        numbers.push(...page.hits.hits.map(({ sort }) => sort[0]));
      return numbers;
    },
  };
}

const start = (settings, options = {}) =>
  startRouter(match(`${at()}\n${settings}`, { type: "opensearch", ...options }), options);
const expectHits = (name, hits) => patiently(async () => expect(await indexNamed(name).hits()).toMatchObject(hits));

let indices = 0;
outputContract(
  "opensearch",
  async () => {
    const name = `contract-${indices++}`;
    await ask(`/${name}`, { mappings: { properties: { n: { type: "long" }, text: { type: "keyword" } } } }, "PUT");
    return {
      port: server.port,
      section: (port) => `@type opensearch\n${at(port)}\nindex_name ${name}\nrequest_timeout 2`,
      stored: async () => (await indexNamed(name).hits()).map(({ _source }) => _source),
    };
  },
  { exactlyOnce: true, poison: { n: "not a number" } },
);

test("conf/opensearch.conf works", async () => {
  await postToExample("opensearch.conf", { "localhost:9200": server.url }, { message: "hello" });
  const _index = expect.stringMatching(/^logs-\d{4}\.\d\d\.\d\d$/);
  await expectHits("logs-2*", [{ _index, _source: { message: "hello", tag: "app.web" } }]);
});

test("elasticsearch sends no type to a server that takes none, and may compress", async () => {
  const settings = "index_name untyped\ntype_name access\nrouting_key user\ncompression_level best_speed";
  await (await start(settings, { type: "elasticsearch" })).emit("app", { user: "é" });
  await expectHits("untyped", [{ _routing: "é", _source: { user: "é" } }]);
});

test.each([
  [true, { mappings: { properties: { code: { type: "keyword" } } } }],
  [false, { template: { mappings: { properties: { code: { type: "keyword" } } } } }],
])("a template (legacy: %s) and a pipeline shape the first document", async (legacy, template) => {
  const index = `shaped-${legacy}`;
  await ask("/_ingest/pipeline/mark", { processors: [{ set: { field: "marked", value: true } }] }, "PUT");
  const files = { "t.json": JSON.stringify({ index_patterns: [index], ...template }) };
  const settings = `index_name ${index}\npipeline mark\ntemplate_name ${index}\ntemplate_file %DIR%/t.json\nuse_legacy_template ${legacy}`;
  await (await start(settings, { files })).emit("app", { code: 7 });
  await expectHits(index, [{ _source: { code: 7, marked: true } }]);
  expect((await ask(`/${index}/_mapping`))[index].mappings.properties.code).toEqual({ type: "keyword" });
});

test("rollover_index writes through an alias", async () => {
  const settings = "index_name rolled\nrollover_index true\ntemplate_name rolled\ntemplate_file %DIR%/t.json";
  const files = { "t.json": '{"index_patterns":["rolled-*"]}' };
  await (await start(settings, { type: "elasticsearch", files })).emit("app", { a: 1 });
  await expectHits("rolled", [{ _index: expect.stringMatching(/^rolled-default-[\d.]{10}-000001$/) }]);
});

test("an upsert follows its document into an earlier day's index, and keeps what it is told to", async () => {
  const router = await start(`logstash_format true\nlogstash_prefix orders\nid_key id\nwrite_operation upsert
    target_index_affinity true\nremove_keys_on_update opened,@timestamp`);
  await router.emit("app", { id: 1, opened: "first", state: "new" });
  await expectHits("orders-*", [{ _source: { state: "new" } }]);
  await router.emit("app", { id: 1, opened: "later", state: "paid" }, { seconds: 1_800_000_000, nanoseconds: 0 });
  const _source = { opened: "first", state: "paid", "@timestamp": TIMESTAMP };
  await expectHits("orders-*", [{ _index: "orders-2023.11.14", _source }]);
});

test("data streams are made on demand, even where one name starts another", async () => {
  const router = await start("data_stream_name ds-${tag}", { type: "opensearch_data_stream" });
  for (const tag of ["apple", "app"]) {
    await router.emit(tag, { "@timestamp": "14 Nov 2023 22:13:20" });
    await expectHits(`ds-${tag}`, [{ _index: `.ds-ds-${tag}-000001`, _source: { "@timestamp": TIMESTAMP } }]);
  }
});

test("one bad record among 10,000 is a dead letter with the server's reason", async () => {
  await ask("/strict", { mappings: { properties: { size: { type: "long" } } } }, "PUT");
  const output = `@type opensearch\n${at()}\nindex_name strict`;
  const reason = await reasonForOneBadRecord(output, { size: "large" }, indexNamed("strict"));
  expect(reason).toMatch(/400 mapper_parsing_exception: failed to parse field \[size\].*"large"/);
});

test("200,000 events are there exactly once after the server and the router are killed", async () => {
  await expectExactlyOnce(server, (port) => `@type opensearch\n${at(port)}\nindex_name ordeal`, indexNamed("ordeal"));
});
