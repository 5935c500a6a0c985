import { isUtf8 } from "node:buffer";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { float } from "../../../lib/index.ts";
import { formatConfig, formatted, openFormatter } from "../../support/formatter.js";
import { refusalOf } from "../../support/router.js";

const awkward = fc.string({ unit: fc.constantFrom(...'ab|,;: _"\t\r\n=é漢'), maxLength: 8 });
const INVALID = Buffer.from([0x61, 0xff, 0xe2]);

describe("out_file", () => {
  test("writes the time, the tag and JSON", async () => {
    expect(await formatted("@type out_file\nutc true", { n: 1 })).toBe('2023-11-14T22:13:20Z\tapp\t{"n":1}\n');
    expect(await formatted("@type out_file\ntime_type unixtime\ndelimiter COMMA\noutput_tag false", {})).toBe(
      "1700000000,{}\n",
    );
  });

  test.each([
    [0, "1.0"],
    [5_000_000, "1.005"],
    [987_654_321, "1.987654321"],
  ])("writes %i nanoseconds as the float %s", async (nanoseconds, text) => {
    expect(await formatted("@type out_file\ntime_type float", {}, "a", { seconds: 1, nanoseconds })).toBe(
      `${text}\ta\t{}\n`,
    );
  });

  test("a tag cannot add a column or a row", async () => {
    expect(await formatted("@type out_file\noutput_time false", {}, "a\tb\nc")).toBe("a b c\t{}\n");
  });
});

describe("ltsv", () => {
  test("writes nested values as JSON, and null as nothing", async () => {
    const record = { a: { b: [1] }, none: null, whole: float(1), odd: Number.NaN, url: "http://a" };
    expect(await formatted("@type ltsv", record)).toBe('a:{"b":[1]}\tnone:\twhole:1.0\todd:NaN\turl:http://a\n');
  });

  test("changes only the active delimiter and line breaks", async () => {
    const body = "@type ltsv\ndelimiter |\nlabel_delimiter =\nreplacement $&";
    expect(await formatted(body, { "k=1": "a\tb|c\r\nd=e" })).toBe("k 1=a\tb$&c$&d=e\n");
  });

  test.each(["\t", " ", "||", ", "])("no key or value forges a pair between %j", async (delimiter) => {
    const format = await openFormatter(`@type ltsv\ndelimiter ${JSON.stringify(delimiter)}`);
    fc.assert(
      fc.property(awkward, awkward, (key, value) => {
        const line = format(new Map([[`k${key}`, value]]).set("last", 1)).toString();
        const pairs = line.slice(0, -1).split(delimiter);
        expect(pairs).toEqual([expect.not.stringMatching(/[\r\n]/), "last:1"]);
        expect(pairs[0].split(":").length).toBe(value.split(":").length + 1);
      }),
    );
  });

  test("refuses a replacement that is the delimiter", async () => {
    expect(await refusalOf(formatConfig("@type ltsv\ndelimiter ;\nreplacement ;"))).toContain("hold no delimiter");
  });
});

describe("tsv", () => {
  test("writes the listed keys", async () => {
    expect(await formatted("@type tsv\nkeys b,gone,$.a.x,a", { a: { x: true }, b: 1.5 })).toBe(
      '1.5\t\ttrue\t{"x":true}\n',
    );
  });

  test.each(["\t", " ", "||"])("no value forges a column between %j", async (delimiter) => {
    const format = await openFormatter(`@type tsv\nkeys a,b,c\ndelimiter ${JSON.stringify(delimiter)}`);
    fc.assert(
      fc.property(awkward, awkward, (a, b) => {
        const clean = expect.not.stringMatching(/[\r\n]/);
        expect(format({ a, b, c: "end" }).toString().split(delimiter)).toEqual([clean, clean, "end\n"]);
      }),
    );
  });
});

describe("csv", () => {
  /** RFC 4180. */
  const cellsOf = (row) =>
    Array.from(row.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(?:,|\n$)/gy), ([, quoted, bare]) =>
      quoted === undefined ? bare : quoted.replaceAll('""', '"'),
    );

  test.each([true, false])("any text reads back, with force_quotes %s", async (force) => {
    const format = await openFormatter(`@type csv\nfields a,b\nforce_quotes ${force}\nescape_formulas false`);
    fc.assert(
      fc.property(awkward, awkward, (a, b) => void expect(cellsOf(format({ a, b }).toString())).toEqual([a, b])),
    );
  });

  test("tells an empty text from no value", async () => {
    expect(await formatted("@type csv\nfields a,b,c,d\nforce_quotes false", { a: "", b: null, d: [1, 2] })).toBe(
      '"",,,"[1,2]"\n',
    );
  });

  test("keeps what starts like a formula as text, and numbers as numbers", async () => {
    const format = await openFormatter("@type csv\nfields a");
    for (const a of ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"])
      expect(format({ a }).toString()).toBe(`"'${a}"\n`);
    for (const a of [-5, "-5", "+1.5e3", "-", "a=1", "é"]) expect(format({ a }).toString()).toBe(`"${a}"\n`);
  });

  test("refuses an empty list of fields", async () => {
    expect(await refusalOf(formatConfig("@type csv\nfields []"))).toContain("at least one field");
  });
});

test.each(["ltsv", "tsv\nkeys a", "csv\nfields a", "csv\nfields a\nforce_quotes false", "xml", "hash", "out_file"])(
  "%j stays valid UTF-8 when a value is not",
  async (body) => {
    expect(isUtf8((await openFormatter(`@type ${body}`))({ a: INVALID }))).toBe(true);
  },
);

test("single_value writes the bytes as they are", async () => {
  const format = await openFormatter("@type single_value\nadd_newline false");
  expect(format({ message: INVALID })).toEqual(INVALID);
  expect([{ message: { a: 1 } }, {}].map((record) => format(record).toString())).toEqual(['{"a":1}', ""]);
});
