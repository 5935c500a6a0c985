import { describe, expect, test } from "vitest";
import { openParser } from "../../support/parsers.js";

describe("json", () => {
  const PROXIED = '{"upstreamtime":-,"note":"a:-,\\":-}","list":[-, -1],"last": - }';

  test("reads nginx's bare dash as null when asked, and otherwise names the option", async () => {
    const parser = await openParser("@type json\ndash_as_null true");
    expect(parser.records(`[{"n":1},${PROXIED}]`)).toEqual([
      { n: 1 },
      { upstreamtime: null, note: 'a:-,":-}', list: [null, -1], last: null },
    ]);
    const strict = await openParser("@type json");
    expect(() => strict.record(PROXIED)).toThrow("set dash_as_null true");
    expect(() => strict.record('{"n":-x}')).toThrow(/found "x}"$/);
  });

  test("reads the escapes that nginx writes without escape=json", async () => {
    const parser = await openParser("@type json");
    expect(parser.record(String.raw`{"agent":"\x22caf\xC3\xA9\x22 \x5C \\x41"}`)).toEqual({ agent: '"café" \\ \\x41' });
  });
});

test("msgpack says why it cannot read a map inside a key", async () => {
  const parser = await openParser("@type msgpack");
  expect(() => parser.record(Buffer.from("81810102c0", "hex"))).toThrow("a key holds a map");
});

describe("csv", () => {
  test.each([
    ['2,"Ruiz, Ana","said ""hi"""', [{ a: "2", b: "Ruiz, Ana", c: 'said "hi"' }]],
    [',"",', [{ a: null, b: "", c: null }]],
    ["1", [{ a: "1", b: null, c: null }]],
    [
      '1,"two\nlines",3,4\r\n\r\n5,6,7\n',
      [
        { a: "1", b: "two\nlines", c: "3" },
        { a: "5", b: "6", c: "7" },
      ],
    ],
  ])("reads %j", async (text, records) => {
    expect((await openParser("@type csv\nkeys a,b,c")).records(text)).toEqual(records);
  });

  test.each([
    ['1,"open', "no closing quote"],
    ['"a";"b"', 'followed by the delimiter ","'],
    ['5" disk', "must be quoted"],
  ])("refuses %j", async (text, message) => {
    const parser = await openParser("@type csv\nkeys a,b");
    expect(() => parser.record(text)).toThrow(message);
  });

  test("takes a longer delimiter, a repeated key, and with the fast engine a stray quote", async () => {
    const parser = await openParser("@type csv\nkeys x,a,x\ndelimiter ::\nparser_type fast");
    expect(parser.json('1::5": disk::3')).toBe('{"a":"5\\": disk","x":"3"}');
  });
});

test.each([
  ["csv", "1;Oslo;3", '";"'],
  ["tsv", "1,Oslo,3", '","'],
])("%s names the delimiter that %j has", async (type, line, delimiter) => {
  const parser = await openParser(`@type ${type}\nkeys a,b,c`);
  expect(() => parser.record(line)).toThrow(`between ${delimiter}; set delimiter`);
});

test("tsv gives the last key the rest, and takes a space for any run of white space", async () => {
  const tabs = await openParser("@type tsv\nkeys a,b,c");
  expect(["1\t\t3\t4", "1\t", "1"].map(tabs.record)).toEqual([
    { a: "1", b: "", c: "3\t4" },
    { a: "1", b: "", c: null },
    { a: "1", b: null, c: null },
  ]);
  const spaces = await openParser('@type tsv\nkeys a,b,c\ndelimiter " "');
  expect(spaces.record("  1 \t2  3  4")).toEqual({ a: "1", b: "2", c: "3  4" });
});

test("ltsv splits at the first colon, keeps the last of a repeated label, and refuses plain text", async () => {
  const parser = await openParser("@type ltsv");
  expect(parser.json("a:1\turl:http://b:81/\tnone\ta:2\te:")).toBe('{"a":"2","url":"http://b:81/","e":""}');
  expect(() => parser.record("plain words")).toThrow("no field such as label:value");
  const patterned = await openParser("@type ltsv\ndelimiter_pattern /[\\s、]+/\nlabel_delimiter =");
  expect(patterned.record("名=注文、 q=a=b\tz=1")).toEqual({ 名: "注文", q: "a=b", z: "1" });
});

test("logfmt reads bare, quoted and missing values", async () => {
  const parser = await openParser("@type logfmt\ntypes n:integer");
  const line = String.raw`time=2023-04-05T06:07:08Z n=5 q=a=b  dry empty= msg="a \"b\"\n\u00e9\ud83d\ude80\x21 C:\dir"`;
  expect(parser.record(line)).toEqual({ n: 5, q: "a=b", dry: true, empty: "", msg: 'a "b"\né🚀! C:\\dir' });
  expect(parser.time(line)).toBe("2023-04-05T06:07:08Z");
  expect(() => parser.record("plain words")).toThrow("no pair");
  expect(() => parser.record('a="open\\"')).toThrow("no closing quote");
});

describe("xml", () => {
  test("makes fields of attributes and elements, and arrays of those that repeat", async () => {
    const parser = await openParser("@type xml\nremove_namespaces true");
    const text = `<?xml version="1.0"?><l:event level="A&amp;B" time="1600000000"><!-- c -->
      <l:message> <![CDATA[&lt;<b>]]>&#x1F680;&#233;</l:message><i>007</i><i k="v">t</i><i/></l:event>`;
    expect(parser.record(text)).toEqual({
      level: "A&B",
      message: " &lt;<b>🚀é",
      i: ["007", { k: "v", text: "t" }, ""],
    });
    expect(parser.time(text)).toBe("2020-09-13T12:26:40Z");
  });

  test("leaves a declared entity as it is written", async () => {
    const parser = await openParser("@type xml");
    expect(parser.record('<!DOCTYPE r [<!ENTITY big "xxxx">]><r><a>&big;&amp;lt;</a></r>')).toEqual({ a: "&big;&lt;" });
  });

  test.each(["<a><b></a>", "<a>", "words", "<a>".repeat(500) + "</a>".repeat(500)])(
    "refuses bad text %#",
    async (text) => {
      const parser = await openParser("@type xml");
      expect(() => parser.record(text)).toThrow("invalid XML");
    },
  );
});
