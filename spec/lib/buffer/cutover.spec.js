import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ExtData, encode } from "@msgpack/msgpack";
import { expect, test } from "vitest";
import { httpReceiver } from "../../support/peers.js";
import { PROBE, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const id = (n) => `60a241820${n}000`.padEnd(32, `${n}`);
const TIME = new ExtData(0, Buffer.from("6553f10000000007", "hex"));
const entries = (...numbers) => Buffer.concat(numbers.map((n) => encode([TIME, { n }])));

/** Fluentd overwrites this file in place, so stale bytes may follow. */
function meta(fields) {
  const map = encode({ timekey: null, tag: null, variables: null, seq: 0, s: 1, c: 1, m: 1, ...fields });
  return Buffer.concat([Buffer.of(0xc1, 0, 0, 0, 0, map.length), map, Buffer.from("stale")]);
}

const chunk = (path, content, fields = { tag: "app" }) => ({ [path]: content, [`${path}.meta`]: meta(fields) });
const capturing = (buffer, more = "") =>
  `<system>\nroot_dir %DIR%/state\n</system>\n${PROBE}<match **>\n@type capture\n@id out\n${more}\n<buffer tag>\n${buffer}\n</buffer>\n</match>`;
const left = (folder) => readdirSync(folder, { recursive: true }).filter((name) => /\.[bq]60a2/.test(name));

test.each([
  ["a folder", "@type file\npath %DIR%/b", (name) => `b/buffer.${name}.log`],
  ["workers' folders", "@type file\npath %DIR%/b", (name, n) => `b/worker${n}/buffer.${name}.log`],
  ["a pattern", "@type file\npath %DIR%/b/out.*.buf", (name) => `b/out.${name}.buf`],
  ["a suffix", "@type file\npath %DIR%/b/out.*\npath_suffix .x", (name) => `b/out.${name}.x`],
  ["root_dir", "@type file", (name, n) => `state/worker${n}/out/buffer/buffer.${name}.log`],
])("delivers the chunks in %s, oldest first and before new events, then removes them", async (_, buffer, pathOf) => {
  const files = {
    ...chunk(pathOf(`b${id(2)}`, 0), Buffer.concat([gzipSync(entries(3)), gzipSync(entries(4))])),
    ...chunk(pathOf(`q${id(1)}`, 1), entries(1, 2)),
  };
  const router = await startRouter(capturing(buffer), { files });
  await router.emit("app", { n: 5 });
  await router.stop();
  expect(router.records().map(({ n }) => n)).toEqual([1, 2, 3, 4, 5]);
  expect(router.events[0]).toMatchObject({ tag: "app", time: { seconds: 1_700_000_000, nanoseconds: 7 } });
  expect(left(router.folder)).toEqual([]);
});

test("file_single names the tag, <inject> applies, and another buffer's chunks are left alone", async () => {
  const other = `b/other.b${id(2)}.log`;
  const files = { [`b/fsb.a.%C3%A9.q${id(1)}.buf`]: entries(1), [other]: entries(2) };
  const config = capturing("@type file_single\npath %DIR%/b", "<inject>\ntag_key tag\n</inject>");
  const router = await startRouter(config, { files });
  await router.stop();
  expect(router.records()).toEqual([{ n: 1, tag: "a.é" }]);
  expect(left(router.folder)).toEqual([other]);
});

test("a chunk without its meta file, cut short, or half taken over costs only the damaged bytes", async () => {
  const files = {
    [`b/buffer.q${id(1)}.log`]: entries(1, 2).subarray(0, -2),
    [`b/buffer.q${id(2)}.log.router0`]: entries(3),
    ...chunk(`b/buffer.q${id(3)}.log`, Buffer.concat([entries(4), Buffer.of(0xc1)])),
    ...chunk(`b/buffer.q${id(4)}.log`, ""),
  };
  const router = await startRouter(capturing("@type file\npath %DIR%/b"), { files });
  await router.stop();
  expect(router.events.map(({ tag, record }) => `${record.n} ${tag}`).sort()).toEqual([
    "1 untagged",
    "3 untagged",
    "4 app",
  ]);
  expect(router.router.plugins[1].counters.deadLetters).toBe(1);
  expect(left(router.folder)).toEqual([`b/buffer.q${id(3)}.log.damaged`]);
});

test("formatted text reaches its file as it is, under its own key", async () => {
  const text = "one é\n\ntwo, without an end";
  const fields = { timekey: 1_699_920_000, variables: { "$.a.b": "red" } };
  const files = chunk(`out/\${$.a.b}/buffer.b${id(1)}.log`, text, fields);
  const config = "<match **>\n@type file\npath %DIR%/out/${$.a.b}\n<buffer time,$.a.b>\n</buffer>\n</match>";
  const { folder } = await startRouter(config, { files });
  await eventually(() => expect(existsSync(join(folder, "out/red.20231114_0.log"))).toBe(true));
  await eventually(() => expect(readFileSync(join(folder, "out/red.20231114_0.log"), "utf8")).toBe(text));
});

test.each([
  [false, '{"n":1}\n{"n":2}\n', '{"n":1}\n{"n":2}\n'],
  [true, '{"n":1}\n,{"n":2}\n,', '[{"n":1}\n,{"n":2}\n]'],
])("formatted text is posted as Fluentd would have (json_array %s)", async (array, content, body) => {
  const receiver = await httpReceiver();
  const config = `<match **>\n@type http\nendpoint ${receiver.url}\njson_array ${array}\n<buffer>\n@type file\npath %DIR%/b\n</buffer>\n</match>`;
  const router = await startRouter(config, { files: chunk(`b/buffer.b${id(1)}.log`, content, {}) });
  await router.stop();
  expect(receiver.requests.map((request) => request.body)).toEqual([body]);
  expect(router.deadLetters()).toEqual([]);
});
