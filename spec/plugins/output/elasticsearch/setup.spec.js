import { describe, expect, test } from "vitest";
import { postToExample } from "../../../support/examples.js";
import { startRouter } from "../../../support/router.js";
import { eventually } from "../../../support/scratch.js";
import { searchServer } from "../../../support/search-server.js";
import { match, send, start, TIMESTAMP } from "./support.js";

const TEMPLATE = { index_patterns: ["--name---*"], settings: { number_of_shards: 1 } };
const files = { "t.json": `\ufeff${JSON.stringify(TEMPLATE, null, 2).replaceAll("\n", "\r\n")}` };
const MAIN = "template_name logs\ntemplate_file %DIR%/t.json";
const installed = ({ resources }) => Object.fromEntries(resources);

describe("templates", () => {
  test("are installed at start", async () => {
    const { server } = await start(`${MAIN}\ntemplates {"more":"%DIR%/t.json"}`, { files });
    await eventually(() =>
      expect(installed(server)).toEqual({ "/_template/logs": TEMPLATE, "/_template/more": TEMPLATE }),
    );
  });

  test.each([
    ["", "old"],
    ["template_overwrite true", TEMPLATE],
  ])("wait for a server that is down, and come before events (%j)", async (more, expected) => {
    const { server, router } = await start(`${MAIN}\nuse_legacy_template false\n${more}`, { files, down: true });
    server.resources.set("/_index_template/logs", "old");
    await router.emit("app", { a: 1 });
    await server.up();
    await eventually(() => expect(server.stored()).toHaveLength(1));
    expect(installed(server)).toEqual({ "/_index_template/logs": expected });
    expect(server.requests.at(-1).url).toContain("_bulk");
  });

  test("are customised for each chunk, where a record's text stays text", async () => {
    const settings = `template_name t-\${tag}\ntemplate_file %DIR%/t.json\ncustomize_template {"--name--":"\${team}"}`;
    const { server } = await send(settings, { team: 'A"$&' }, { files, keys: "tag,team" });
    expect(installed(server)).toEqual({ "/_template/t-app.web": { ...TEMPLATE, index_patterns: ['a"$&-*'] } });
  });

  test("that the server refuses hold events back, unless that is turned off", async () => {
    for (const insists of [true, false]) {
      const server = await searchServer();
      server.interfere = ({ method }) => (method === "PUT" ? { status: 400, body: "bad mapping" } : undefined);
      const settings = `${MAIN}\nmax_retry_putting_template 1\nfail_on_putting_template_retry_exceed ${insists}`;
      const router = await startRouter(match(`${server.settings}\n${settings}`), { files });
      await router.emit("app", { a: 1 });
      if (insists)
        await eventually(() =>
          expect(server.requests.filter(({ status }) => status === 400).length).toBeGreaterThan(3),
        );
      await eventually(() => expect(server.stored()).toHaveLength(insists ? 0 : 1));
      expect(router.log.join("")).toContain("bad mapping");
      expect(router.deadLetters()).toEqual([]);
    }
  });

  test.each([{}, { "t.json": "{" }])("that cannot be read stop the start (%j)", async (broken) => {
    await expect(start(MAIN, { files: broken })).rejects.toThrow(/t\.json must be a JSON file/);
  });
});

test("enable_ilm makes a policy, a template and a first index behind each dated alias", async () => {
  const policy = { policy: { phases: {} } };
  const settings = `${MAIN}\nlogstash_format true\nenable_ilm true\nilm_policy ${JSON.stringify(policy)}`;
  const { server, items } = await send(settings, { a: 1 }, { files });
  const alias = "logstash-2023.11.14";
  expect(items[0].index).toBe(alias);
  expect(installed(server)).toEqual({
    "/_ilm/policy/logstash-policy": policy,
    [`/_template/${alias}`]: {
      index_patterns: ["logstash-default-2023.11.14-*"],
      order: 53,
      settings: {
        number_of_shards: 1,
        "index.lifecycle.name": "logstash-policy",
        "index.lifecycle.rollover_alias": alias,
      },
    },
    "/<logstash-default-2023.11.14-000001>": { aliases: { [alias]: { is_write_index: true } } },
  });
});

describe("elasticsearch_data_stream", () => {
  const type = "elasticsearch_data_stream";

  test("makes its policy, template and stream, and creates documents with a timestamp", async () => {
    const { server, items } = await send("data_stream_name logs-${tag[1]}", { a: 1 }, { type });
    expect(installed(server)).toMatchObject({
      "/_ilm/policy/logs-web_policy": { policy: { phases: { hot: {} } } },
      "/_index_template/logs-web_template": {
        index_patterns: ["logs-web*"],
        data_stream: {},
        template: { settings: { "index.lifecycle.name": "logs-web_policy" } },
      },
      "/_data_stream/logs-web": "",
    });
    expect(items).toMatchObject([{ action: "create", index: "logs-web", document: { a: 1, "@timestamp": TIMESTAMP } }]);
  });

  test("makes a dead letter of an event whose stream can have no such name", async () => {
    const { server, reasons } = await send("data_stream_name ${team}", { team: "*" }, { type, keys: "team" });
    expect(reasons).toEqual([expect.stringContaining('"*" cannot be a name')]);
    expect(installed(server)).toEqual({});
  });
});

test("conf/elasticsearch.conf works", async () => {
  const server = await searchServer();
  await postToExample("elasticsearch.conf", { "localhost:9200": server.url }, { message: "hello" });
  await eventually(() =>
    expect(server.items).toMatchObject([{ index: "logs-web-default", document: { message: "hello" } }]),
  );
});
