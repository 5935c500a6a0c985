import { expect, test } from "vitest";
import { parseJson } from "../../../lib/index.ts";
import { CAPTURE, PROBE, refusalOf, startRouter, T0 } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const filter = (source, hooks = "", more = "") =>
  `<filter app>\n@type lua\nsource '''\n${source}\n'''\n<hooks>\nprocess process\n${hooks}\n</hooks>\n${more}\n</filter>\n`;
const processing = (body) => filter(`function process(event, emit)\n${body}\nend`);

async function run(config, records, files) {
  const router = await startRouter(PROBE + config + CAPTURE, { files });
  await router.emit("app", records);
  return router;
}

test("values come back from Lua as they went", async () => {
  const json = '{"a":[],"b":{},"c":[null,1.0,-9223372036854775807],"d":"é\\u0000","e":null,"f":{"1":true}}';
  const bytes = Buffer.of(0xff, 0);
  const router = await run(processing("emit(event)"), [parseJson(json), { bytes }]);
  expect(router.events).toMatchObject([{ tag: "app", time: T0, json }, { record: { bytes } }]);
});

test("edits, drops, and emits an event as it is at that moment", async () => {
  const body = `if event.log.drop then return end
    event.log.new, event.log.old = event.log.old, nil
    emit(event)
    event.tag, event.seconds = "other", 5
    event.log = { at = { year = 2024, month = 2, day = 3, hour = 4, min = 5, sec = 6, nanosec = 7000000 } }
    emit(event)`;
  const router = await run(processing(body), [{ drop: true }, { old: 1 }]);
  expect(router.events).toMatchObject([
    { tag: "app", json: '{"new":1}' },
    { tag: "other", time: { seconds: 5 }, json: '{"at":"2024-02-03T04:05:06.007Z"}' },
  ]);
});

test("runs init, timers and shutdown, from a module", async () => {
  const files = {
    "count.lua": `\ufefffunction init() count = 10 end
      function process() count = count + 1 end
      function report(emit) if count > 0 then emit({ log = { count = count } }) end count = 0 end`,
  };
  const more = "search_dirs %DIR%\n<timer>\ninterval_seconds 0.02\nhandler report\n</timer>";
  const hooks = "init init\nshutdown function (emit) emit({ log = { last = true } }) end";
  const router = await run(filter("require('count')", hooks, more), [{}, {}], files);
  await eventually(() => expect(router.records()).toEqual([{ count: 12 }]));
  await router.stop();
  expect(router.records()).toEqual([{ count: 12 }, { last: true }]);
});

test.each([
  ['error("no")', "source:2: no"],
  ["event.log.self = event.log; emit(event)", "one holds itself"],
  ["emit({ log = { f = print } })", "cannot hold a function"],
  ["emit(1)", "emit needs a table"],
  ["while true do pcall(function() while true do local t = {} end end) end", "took more than"],
  ['("a"):rep(200):find(("a*"):rep(20) .. "b")', "took more than"],
])("%s costs its own event", async (failure, reason) => {
  const router = await run(processing(`emit(event); if event.log.bad then ;${failure} end`), [{ bad: 1 }, { good: 1 }]);
  await router.emit("app", { good: 2 });
  expect(router.records()).toEqual([{ good: 1 }, { good: 2 }]);
  expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining(reason) }]);
});

test.each([
  ["function process(", "source:"],
  ["process = 1", "process is not a function"],
  ["require('missing')", "no such file in search_dirs"],
])("refuses %s", async (source, message) => {
  expect(await refusalOf(filter(source))).toContain(message);
});
