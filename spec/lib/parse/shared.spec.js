import { describe, expect, test } from "vitest";
import { Event, extractor } from "../../../lib/index.ts";
import { isoOf, openParser, parserRefusal } from "../../support/parsers.js";
import { post } from "../../support/peers.js";
import { CAPTURE, startRouter, T0 } from "../../support/router.js";
import { freePort, HOST } from "../../support/scratch.js";

describe("types", () => {
  test.each([
    ["integer", "-007", "-7"],
    ["integer", "12.9", "12"],
    ["integer", " 1_000 ", "1000"],
    ["integer", "18446744073709551615", "18446744073709551615"],
    ["integer", "-", "null"],
    ["integer", "15ms", '"15ms"'],
    ["integer", "", '""'],
    ["float", "3", "3.0"],
    ["float", "2.5e-1", "0.25"],
    ["float", "1e999", '"1e999"'],
    ["bool", "YES", "true"],
    ["bool", "2", "false"],
    ["array", "a,,b,,", '["a","","b"]'],
    ["array:/", "usr/bin", '["usr","bin"]'],
    ["time", "2023-11-14T22:13:20Z", "1700000000"],
    ["time:+09:00:%F %T", "2023-11-15 07:13:20", "1700000000"],
    ["time:Asia/Tokyo:%F %T", "2023-11-15 07:13:20", "1700000000"],
    ["time:unixtime", "1700000000", "1700000000"],
    ["time:%F", "soon", '"soon"'],
  ])("%s turns %j into %s, in a capture as in JSON", async (type, text, json) => {
    const types = `types ${JSON.stringify({ v: type })}`;
    const captured = await openParser(`@type regexp\nexpression /(?<v>.*)/\n${types}`);
    expect(captured.json(text)).toBe(`{"v":${json}}`);
    const packed = await openParser(`@type json\n${types}`);
    expect(packed.json(JSON.stringify({ a: 1, v: text, z: [2] }))).toBe(`{"a":1,"v":${json},"z":[2]}`);
  });

  test("an unknown type is refused, with the nearest", async () => {
    expect(await parserRefusal("@type json\ntypes n:integr")).toMatch(/integr is not a type.*integer/);
  });
});

test("nulls are found before types apply, and only at the top", async () => {
  const parser = await openParser("@type json\nnull_value_pattern ^N/A$\nnull_empty_string true\ntypes n:bool");
  expect(parser.json('{"n":"N/A","e":"","z":0,"in":{"e":""}}')).toBe('{"n":null,"e":null,"z":0,"in":{"e":""}}');
});

describe("the time field", () => {
  test.each([0, 7, 15, 16])("is taken out of a wide record from place %i", async (place) => {
    const others = Array.from({ length: 16 }, (_, n) => [`k${n}`, n]);
    const line = JSON.stringify(Object.fromEntries(others.toSpliced(place, 0, ["time", 1600000000.25])));
    const parser = await openParser("@type json");
    expect(parser.json(line)).toBe(JSON.stringify(Object.fromEntries(others)));
    expect(parser.time(line)).toBe("2020-09-13T12:26:40.250000000Z");
  });

  test.each([
    ['{"in":{"a":1,"b":{"c":2}},"list":[{"d":3}],"t\\u0069me":1600000000}', 1600000000],
    ['{"a":1,"a":2,"time":5,"time":1600000000}', 1600000000],
    ['{"in":{"time":1600000000}}', T0.seconds],
  ])("is found at the top of %s only", async (line, seconds) => {
    expect((await openParser("@type json")).read(line, (event) => event.seconds)).toEqual([seconds]);
  });

  test("stays with keep_time_key, and each event of a text has its own", async () => {
    const parser = await openParser("@type json\ntime_key at\nkeep_time_key true");
    const line = '[{"at":"2023-04-05T06:07:08Z"},{"n":1},{"at":null}]';
    expect(parser.records(line)).toEqual(JSON.parse(line));
    expect(parser.read(line, (event) => event.seconds)).toEqual([1680674828, T0.seconds, T0.seconds]);
  });

  test("that is no time, or is out of range, is an error and never 1970", async () => {
    const parser = await openParser("@type json");
    expect(() => parser.time('{"time":"12ms"}')).toThrow('the time "12ms" is not');
    expect(() => parser.time('{"time":"1969-01-01T00:00:00Z"}')).toThrow("outside the years 1970 to 2106");
  });

  test.each([
    ["time_format %Y %f", "%f is not a directive"],
    ["time_type mixed", "needs a time_format"],
    ["utc true\nlocaltime true", "contradict"],
  ])("%j is refused", async (settings, message) => {
    expect(await parserRefusal(`@type json\n${settings}`)).toContain(message);
  });
});

test("<extract> takes the tag and the time, and leaves an event that has neither", () => {
  const extract = extractor({ tag_key: "tag", keep_tag_key: true, time_key: "at" });
  const [full, bare] = [{ tag: "a.b", at: "1600000000.5", n: 1 }, { n: 2 }].map((record) => Event.of("in", T0, record));
  extract(full);
  extract(bare);
  expect([full.tag, isoOf(full.time), full.toObject()]).toEqual([
    "a.b",
    "2020-09-13T12:26:40.500000000Z",
    { tag: "a.b", n: 1 },
  ]);
  expect([bare.tag, bare.time, bare.changed]).toEqual(["in", T0, false]);
});

test.each([
  ["", { time: "2020-09-13T14:26:40+02:00", n: 1 }, { n: 1 }],
  [
    "<parse>\ntime_key at\ntime_format %d.%m.%Y %T\nkeep_time_key true\n</parse>",
    { at: "13.09.2020 12:26:40" },
    undefined,
  ],
])("the http input reads a record's time with %j", async (section, sent, kept) => {
  const port = await freePort();
  const router = await startRouter(
    `<source>\n@type http\nbind ${HOST}\nport ${port}\n${section}\n</source>\n${CAPTURE}`,
  );
  expect((await post(port, "/app", JSON.stringify(sent), { "content-type": "application/json" })).status).toBe(200);
  expect(router.events.map(({ time, record }) => [time.seconds, record])).toEqual([[1600000000, kept ?? sent]]);
});
