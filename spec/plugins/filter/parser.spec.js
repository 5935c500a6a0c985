import { expect, test } from "vitest";
import { CAPTURE, PROBE, startRouter, T0, throughFilter } from "../../support/router.js";

const body = (settings, parse = "@type json") => `@type parser\nkey_name log\n${settings}\n<parse>\n${parse}\n</parse>`;
const ERRORS = "<label @ERROR>\n<match **>\n@type capture\nname failed\n</match>\n</label>\n";

async function run(filter, records) {
  const router = await startRouter(`${PROBE}<filter **>\n${filter}\n</filter>\n${CAPTURE}${ERRORS}`);
  await router.emit("app", records);
  return router.events;
}

test.each([
  ["", { n: 1, id: 2 }],
  ["reserve_data true\nremove_key_name_field true", { id: 2, n: 1 }],
  ["reserve_data true\ninject_key_prefix in.", { log: '{"n":1,"id":2}', id: 1, "in.n": 1, "in.id": 2 }],
  ["reserve_data true\nhash_value_field log", { log: { n: 1, id: 2 }, id: 1 }],
])("with %j the record is %j", async (settings, record) => {
  const [event] = await run(body(settings), [{ log: '{"n":1,"id":2}', id: 1 }]);
  expect(event.json).toBe(JSON.stringify(record));
});

test("the time is the text's, or else the present, unless the settings keep the event's", async () => {
  const records = [{ log: '{"time":1600000000}' }, { log: "{}" }];
  const secondsOf = async (filter) => (await run(filter, records)).map(({ time }) => time.seconds);
  const [stated, estimated] = await secondsOf(body(""));
  expect(stated).toBe(1600000000);
  expect(estimated).toBeGreaterThan(T0.seconds);
  expect(await secondsOf(body("reserve_time true"))).toEqual([T0.seconds, T0.seconds]);
  expect(await secondsOf(body("", "@type json\nestimate_current_event false"))).toEqual([1600000000, T0.seconds]);
});

test("each object of an array becomes an event, in order", async () => {
  const records = [{ log: '{"n":0}' }, { log: '[{"n":1,"own":1},{"n":2}]', id: 7 }, { log: '{"n":3}' }];
  expect(await throughFilter(body("reserve_data true\nremove_key_name_field true"), records)).toEqual([
    { n: 0 },
    { id: 7, n: 1, own: 1 },
    { id: 7, n: 2 },
    { n: 3 },
  ]);
});

const UNREADABLE = [{ log: "words" }, { log: '{"time":"soon"}' }, { log: "[]" }, { log: null }, { other: 1 }];

test.each([
  ["", "failed"],
  ["reserve_data true\nremove_key_name_field true", ""],
])("with %j, what cannot be parsed goes unchanged to one place only", async (settings, name) => {
  const events = await run(body(settings), UNREADABLE);
  expect(events.map((event) => [event.name, event.record, event.time])).toEqual(
    UNREADABLE.map((record) => [name, record, T0]),
  );
});

test("emit_invalid_record_to_error false drops it", async () => {
  expect(await run(body("emit_invalid_record_to_error false"), UNREADABLE)).toEqual([]);
});

test("replace_invalid_sequence turns invalid bytes into question marks", async () => {
  const filter = body("replace_invalid_sequence true", "@type regexp\nexpression /=(?<v>.*)/");
  expect(await throughFilter(filter, [{ log: Buffer.from("k=a\xffb", "latin1") }])).toEqual([{ v: "a?b" }]);
});

test("a regex that backtracks without end costs only its own event", async () => {
  const events = await run(body("", "@type regexp\nexpression /^(?<v>(?:a+)+)$/"), [
    { log: `${"a".repeat(60)}!` },
    { log: "aa" },
  ]);
  expect(events.map(({ name, record }) => [name, record.v]).sort()).toEqual([
    ["", "aa"],
    ["failed", undefined],
  ]);
});
