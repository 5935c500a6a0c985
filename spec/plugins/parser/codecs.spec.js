import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BadInput, float, toJson } from "../../../lib/index.ts";
import { formatted, openFormatter } from "../../support/formatter.js";
import { openParser } from "../../support/parsers.js";
import { T0 } from "../../support/router.js";

const records = fc.dictionary(fc.string({ unit: "grapheme", maxLength: 4 }), fc.jsonValue({ maxDepth: 2 }), {
  maxKeys: 4,
});

function readsOrRefuses(reader, content) {
  try {
    reader.records(content);
  } catch (error) {
    expect(error).toBeInstanceOf(BadInput);
  }
}

describe("edn", () => {
  test("reads every kind of value", async () => {
    const reader = await openParser("@type edn");
    const text = String.raw`{:a/b sym, "n" [1 1.0 9007199254740993 2N 1.5M] #_ :gone 3 #{\a \newline} ; why
      :time #inst "2023-11-14T22:13:20Z" :s ("\u00e9\"" nil true)}`;
    expect(reader.json(text)).toBe(
      '{"a/b":"sym","n":[1,1.0,9007199254740993,2,1.5],"3":["a","\\n"],"s":["é\\"",null,true]}',
    );
    expect(reader.time(text)).toBe("2023-11-14T22:13:20Z");
  });

  test.each([
    ["{:a}", "no value"],
    ["{:a [1}", "unexpected }"],
    ['{:a "b}', "no end"],
    ["{:a 1x}", "not a number"],
    ["{} junk", "must be an EDN map"],
    ["[".repeat(100_000), "nested more than"],
    ["#_".repeat(100_000), "nested more than"],
  ])("refuses case %#", async (text, message) => {
    const reader = await openParser("@type edn");
    expect(() => reader.records(text)).toThrow(message);
  });

  test("reads back what the formatter wrote, and never crashes", async () => {
    const [reader, format] = [await openParser('@type edn\ntime_key ""'), await openFormatter("@type edn")];
    fc.assert(fc.property(records, (record) => void expect(reader.json(format(record))).toBe(toJson(record))));
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...'{}[]()#_"\\;: 1eNa\n') }), (text) =>
        readsOrRefuses(reader, text),
      ),
    );
    expect(format({ a: [float(1), 2n ** 63n, -1 / 0] }).toString()).toBe('{"a" [1.0 9223372036854775808N ##-Inf]}\n');
  });
});

describe("fluent", () => {
  const whole = (event) => [event.tag, event.time, toJson(event.packed)];

  test("reads each mode, with its own tag and time", async () => {
    const reader = await openParser("@type fluent");
    const entry = [T0.seconds, { n: 1 }];
    const messages = [
      ["a", ...entry],
      ["b", [entry]],
      ["c", encode(entry)],
    ].map((message) => encode(message));
    expect(reader.read(Buffer.concat(messages), whole)).toEqual([..."abc"].map((tag) => [tag, T0, '{"n":1}']));
  });

  test("reads back what the formatter wrote, and refuses it when it is cut short", async () => {
    const [reader, format] = [await openParser("@type fluent"), await openFormatter("@type fluent")];
    const time = { seconds: 5, nanoseconds: 123_456_789 };
    fc.assert(
      fc.property(records, fc.nat(), (record, place) => {
        const bytes = format(record, "a.b", time);
        expect(reader.read(bytes, whole)).toEqual([["a.b", time, toJson(record)]]);
        expect(() => reader.records(bytes.subarray(0, 1 + (place % (bytes.length - 1))))).toThrow(BadInput);
      }),
    );
  });

  test("an altered message is read or refused as bad input", async () => {
    const reader = await openParser("@type fluent");
    const message = encode(["tag", 1, { a: [1, "two"] }, { chunk: "x" }]);
    fc.assert(
      fc.property(fc.nat(message.length - 1), fc.nat(255), (at, byte) =>
        readsOrRefuses(reader, message.with(at, byte)),
      ),
      { numRuns: 1000 },
    );
  });
});

describe("graphite", () => {
  test("reads a name, a value and a time", async () => {
    const reader = await openParser("@type graphite");
    expect(reader.json("a.b;dc=1  4 1600000000")).toBe('{"a.b;dc=1":4.0}');
    expect(["a 1 1600000000.5", "a 1 N", "a 1 -1"].map(reader.time)).toEqual([
      "2020-09-13T12:26:40.500000000Z",
      "2023-11-14T22:13:20Z",
      "2023-11-14T22:13:20Z",
    ]);
    expect((await openParser("@type graphite\nname_key metric")).record("a nan N")).toEqual({
      metric: "a",
      value: null,
    });
    for (const line of ["a", "a one 1", "a 1 soon", "a 1 1 1"]) expect(() => reader.record(line)).toThrow(BadInput);
  });

  test("writes the chosen numbers, under names that cannot forge a line", async () => {
    const body = "@type graphite\nmetrics_format ${tag}.${host}.*\nexclude_metrics disk.inodes pid";
    const record = { host: "a.b 1\nc", pid: 7, disk: { used: "0.5", inodes: 3 }, "x 1 1\ny": 2, list: [1], on: true };
    expect(await formatted(body, record)).toBe(
      "app.a_b_1_c.disk.used 0.5 1700000000\napp.a_b_1_c.x_1_1_y 2 1700000000\n",
    );
  });
});

test("rubydebug aligns keys and numbers items", async () => {
  expect(await formatted("@type rubydebug", { message: "a\nb", tags: ["x", {}] })).toBe(`{
       "message" => "a\\nb",
          "tags" => [
        [0] "x",
        [1] {}
    ],
    "@timestamp" => "2023-11-14T22:13:20.000Z"
}
`);
});
