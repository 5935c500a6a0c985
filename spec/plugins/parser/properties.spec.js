import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check, keysAreClean } from "../../../lib/event/check.ts";
import { BadInput } from "../../../lib/index.ts";
import { openParser } from "../../support/parsers.js";

const ACCESS = '192.0.2.1 - ann [05/Apr/2023:06:07:08 +0200] "GET /a?b HTTP/1.1" 200 5 "-" "x y"';
const KLOG = "E0405 06:07:08.000123 812 a.go:42] failed";
const CRI = "2023-04-05T06:07:08.5Z stdout";

/** For each parser, settings with a text that they can read. */
const SAMPLES = [
  ["apache", "types size:integer", ACCESS],
  ["apache2", "keep_time_key true", ACCESS],
  ["apache_error", "", "[Wed Apr 05 06:07:09.1 2023] [core:warn] [pid 3] [client a] slow"],
  ["cri", "", `${CRI} F text`],
  ["cri", "join_partial_lines true\n<parse>\n@type json\n</parse>", `${CRI} P {"a":\n${CRI} F 1}`],
  ["csv", "keys a,b,c\ntypes a:float,c:array", '1.5,"x,""y""","p,q"'],
  ["grok", "grok_pattern %{COMBINEDAPACHELOG}", ACCESS],
  [
    "json",
    "dash_as_null true\ntypes n:integer\nnull_value_pattern ^-$",
    '{"time":"5 Apr 2023 6:07 pm","n":"1","d":-,"m":{"a":[1.0]}}',
  ],
  ["kubernetes", "", KLOG],
  ["logfmt", "types t:time", 'time=1700000000.5 a=1 b a="x\\"\\u00e9" t=2023-04-05'],
  ["ltsv", "time_format %d/%b/%Y %T %Z", "time:05/Apr/2023 06:07:08 PDT\ta:1\tb:2"],
  ["ltsv", "delimiter_pattern /\\s*/", "a:1 é:2 :"],
  ["msgpack", "time_key t", encode([{ t: 1700000000, a: [1, "é"] }, { b: null }])],
  ["multi_format", "format_key k\n<pattern>\nformat json\n</pattern>\n<pattern>\nformat ltsv\n</pattern>", '{"k":1}'],
  ["multiline", "format1 /(?<a>\\d*)\\n?/", "1\n2\nx"],
  ["multiline_grok", "grok_pattern %{LOGLEVEL:a} %{GREEDYDATA:b}", "WARN a\nb"],
  ["multiline_kubernetes", "", `${KLOG}\n again`],
  ["nginx", "", `${ACCESS} "a, b"`],
  ["none", "null_empty_string true", "text"],
  [
    "regexp",
    "expression /^(?<time>\\S+) (?:(?<a>\\d)|(?<b>\\w))+(?<c>.*)?/\ntime_format %iso8601",
    "2023-04-05T06:07:08+01:00 1é2",
  ],
  ["syslog", "message_format auto\nwith_priority true", "<6>Apr  5 06:07:08 h a[1]: m"],
  ["syslog", "message_format auto\nparser_type string", '1 2023-04-05T06:07:08.1Z h a 1 m [a b="c"] m'],
  ["tsv", "keys a,b,c\ntypes b:bool", "1\tyes\t3"],
  ["xml", "", '<r a="&lt;"><b>1</b><b><![CDATA[x]]></b></r>'],
];

const piece = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.constantFrom(...' \t\n"\\[]<>:=,-0é', "__proto__", "99999"));

/** The sample, with a few stretches replaced or with its end cut off. */
function damaged(sample) {
  const edit = fc.tuple(fc.nat(sample.length), fc.constantFrom(0, 1, 4, 1000), piece);
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const splice = (bytes, [at, size, added]) =>
      Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + size)]);
    return edits.reduce(splice, Buffer.from(sample));
  });
}

function isSound(event) {
  const { source, start, end } = event.packed;
  return check(source.view, start, end) === end && keysAreClean() && event.nanoseconds < 1e9;
}

test.each(SAMPLES)(
  "%s gives sound events or a reason for any bytes, and is none the worse %#",
  async (type, settings, sample) => {
    const parser = await openParser(`@type ${type}\n${settings}`);
    const before = parser.json(sample);
    expect(before).toMatch(/^\{"/);
    fc.assert(
      fc.property(fc.oneof({ arbitrary: damaged(sample), weight: 4 }, fc.uint8Array()), (bytes) => {
        try {
          return parser.read(bytes, isSound).every(Boolean);
        } catch (error) {
          if (error instanceof BadInput) return true;
          throw error;
        }
      }),
      { numRuns: Number(process.env.RUNS ?? 300) },
    );
    expect(parser.json(sample)).toBe(before);
  },
);

describe("a record comes back exactly", () => {
  const anyText = fc.string({
    unit: fc.oneof(fc.constantFrom(...'",\\\t\r\n =:<&'), fc.string({ unit: "binary", maxLength: 1 })),
  });
  const without = (pattern) => anyText.map((text) => text.replace(pattern, ""));
  const pairs = (record, write, between) => Object.entries(record).map(write).join(between);
  const entity = (character) => `&#${character.codePointAt(0)};`;

  test.each([
    ["json", anyText, JSON.stringify],
    ["msgpack", anyText, encode],
    ["csv\nkeys a,b", anyText, (record) => pairs(record, ([, text]) => `"${text.replaceAll('"', '""')}"`, ",")],
    ["tsv\nkeys a,b", without(/\t/g), (record) => Object.values(record).join("\t")],
    ["ltsv", without(/\t/g), (record) => pairs(record, (pair) => pair.join(":"), "\t")],
    ["logfmt", anyText, (record) => pairs(record, ([key, text]) => `${key}=${JSON.stringify(text)}`, " ")],
    [
      "xml",
      anyText,
      (record) =>
        `<r>${pairs(record, ([key, text]) => `<${key}>${text.replace(/[<&\p{Cc}]/gu, entity)}</${key}>`, "")}</r>`,
    ],
    ["regexp\nexpression /\\A(?<a>[^\\t]*)\\t(?<b>.*)\\z/m", without(/\t/g), ({ a, b }) => `${a}\t${b}`],
  ])("from %j", async (type, text, write) => {
    const parser = await openParser(`@type ${type}`);
    fc.assert(
      fc.property(text, text, (a, b) => {
        expect(parser.records(write({ a, b }))).toEqual([{ a, b }]);
      }),
    );
  });
});
