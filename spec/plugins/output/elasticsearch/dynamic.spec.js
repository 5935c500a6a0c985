import { expect, test } from "vitest";
import { refusalOf, startRouter } from "../../../support/router.js";
import { eventually, HOST } from "../../../support/scratch.js";
import { searchServer } from "../../../support/search-server.js";
import { match, send } from "./support.js";

const type = "elasticsearch_dynamic";

test.each([
  ["logstash_format true\nlogstash_prefix k8s-${record['k8s']['namespace']}", ["k8s-a-2023.11.14", "k8s-b-2023.11.14"]],
  [
    "index_name ${tag_parts[1]}-${Time.at(time).getutc.strftime(@logstash_dateformat)}",
    Array(2).fill("web-2023.11.14"),
  ],
  ["delimiter w\nindex_name ${tag_parts[1]}${record.dig('k8s', 'namespace').gsub(/a/, 'x')}", ["ebx", "ebb"]],
  ["index_name plain", ["plain", "plain"]],
])("%j names %j", async (settings, indices) => {
  const { items } = await send(settings, [{ k8s: { namespace: "a" } }, { k8s: { namespace: "B" } }], { type });
  expect(items.map(({ index }) => index)).toEqual(indices);
});

test("each record may choose its operation, and one whose expression fails costs only itself", async () => {
  const records = [
    { op: { is: "create" }, id: 1 },
    { id: 2 },
    { op: { is: "delete" } },
    { op: { is: "update" }, id: 4 },
  ];
  const { items, reasons } = await send("write_operation ${record['op']['is']}\nid_key id", records, { type });
  expect(items.map(({ action, meta }) => `${action} ${meta._id}`)).toEqual(["create 1", "update 4"]);
  expect(reasons).toEqual([expect.stringContaining("nil"), expect.stringContaining('not "delete"')]);
});

test("an expression that would run for ever costs only its own event", async () => {
  const records = [{ text: "aa" }, { text: `${"a".repeat(60)}!` }, { text: "b" }];
  const { items, reasons } = await send("index_name ${record['text'].sub(/^(a|aa)+(a*)*\\1$/, 'x')}", records, {
    type,
  });
  expect(items.map(({ index }) => index)).toEqual(["x", "b"]);
  expect(reasons).toEqual([expect.stringContaining("took more than")]);
});

test("records go to the allowed hosts that they name, and only those of a host that is down wait", async () => {
  const [modern, old] = [await searchServer(), await searchServer({ version: { number: "6.8.0" }, down: true })];
  const router = await startRouter(match(`hosts ${HOST}:\${record['port']}\nallowed_hosts ${HOST}`, { type }));
  await router.emit("app", [{ port: old.port }, { port: modern.port }]);
  await eventually(() => expect(router.log.join("")).toContain("ECONNREFUSED"));
  await old.up();
  await eventually(() => expect(old.items).toMatchObject([{ meta: { _type: "fluentd" } }]));
  expect(modern.items).toHaveLength(1);
});

test("code that is not understood is refused at start", async () => {
  expect(await refusalOf(match("index_name ${Widget.make}", { type }))).toMatch(/index_name: .*Widget/);
});
