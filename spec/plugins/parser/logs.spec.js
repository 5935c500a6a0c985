import { describe, expect, test } from "vitest";
import { openParser, parserRefusal, textOf } from "../../support/parsers.js";

const r = String.raw;
const STAMP = "[05/Apr/2023:06:07:08 +0200]";

describe("regexp", () => {
  test("leaves out a group that took no part, and takes the last of one name that did", async () => {
    const parser = await openParser(r`@type regexp
      expression /^(?:\[(?<level>\w+)\] (?<text>.*)|(?<text>.*) \((?<level>\w+)\))(?<never>!)?$/`);
    expect(["[info] on", "注文 dry (error)"].map(parser.json)).toEqual([
      '{"level":"info","text":"on"}',
      '{"level":"error","text":"注文 dry"}',
    ]);
  });

  test.each(["a=\xff\xfe b=\xfd", "a=\xff\xfe b=\xfd\xc3\xa9"])("keeps the invalid bytes of %j", async (line) => {
    const parser = await openParser(r`@type regexp
      expression /^a=(?<a>..) b=(?<b>\S+)$/`);
    const bytes = Buffer.from(line, "latin1");
    expect([parser.bytes(bytes, "a"), parser.bytes(bytes, "b")]).toEqual(["\xff\xfe", line.slice(7)]);
  });

  test("needs a named group", async () => {
    expect(await parserRefusal("@type regexp\nexpression /(a)/")).toContain("expression has no named group");
  });
});

test("apache2 gives numbers and nulls, reads escaped quotes, and applies types", async () => {
  const parser = await openParser("@type apache2\ntypes code:string");
  expect(parser.json(r`- - ann ${STAMP} "GET /a\"b c HTTP/1.1" 200 7 "-" "x \"y\""`)).toBe(
    JSON.stringify({
      host: null,
      user: "ann",
      method: "GET",
      path: r`/a\"b c`,
      code: "200",
      size: 7,
      referer: null,
      agent: r`x \"y\"`,
    }),
  );
  expect(parser.record(`::1 - - ${STAMP} "-" 408 -`)).toMatchObject({
    method: "-",
    path: null,
    size: null,
    agent: null,
  });
  expect(parser.time(`::1 - - ${STAMP} "-" 408 -`)).toBe("2023-04-05T04:07:08Z");
});

test("nginx reads X-Forwarded-For if it is there", async () => {
  const parser = await openParser("@type nginx");
  const line = `192.0.2.1 - - ${STAMP} "GET /a b HTTP/1.1" 200 5 "-" "curl"`;
  expect(parser.record(line)).toEqual({
    remote: "192.0.2.1",
    host: "-",
    user: "-",
    method: "GET",
    path: "/a b",
    code: "200",
    size: "5",
    referer: "-",
    agent: "curl",
  });
  expect(parser.record(`${line} "a, b"`).http_x_forwarded_for).toBe("a, b");
});

test("apache_error reads Apache 2.4's lines", async () => {
  const parser = await openParser("@type apache_error");
  const line = "[Wed Apr 05 06:07:09.123456 2023] [core:warn] [pid 3:tid 14] [client 192.0.2.1:51] slow";
  expect(parser.record(line)).toEqual({ level: "core:warn", pid: "3:tid 14", client: "192.0.2.1:51", message: "slow" });
  expect(parser.time(line)).toBe("2023-04-05T06:07:09.123456000Z");
});

test.each(["kubernetes", "multiline_kubernetes"])("%s reads klog's lines, whatever time_format says", async (type) => {
  const parser = await openParser(`@type ${type}\ntime_format %FT%T.%NZ`);
  const line = "E0405 06:07:08.000123     812 sync.go:42] failed\n  again";
  expect(parser.record(line)).toEqual({ severity: "E", pid: "812", source: "sync.go:42", message: "failed\n  again" });
  expect(parser.time(line).slice(4)).toBe("-04-05T06:07:08.000123000Z");
});

describe("syslog", () => {
  test.each([
    ["sshd[812]: opened: a", { ident: "sshd", pid: "812", message: "opened: a" }],
    ["kernel:[ 1.5] up", { ident: "kernel", message: "[ 1.5] up" }],
    ["app[7] no colon", { ident: "app", pid: "7", message: "no colon" }],
    ["app got http://a.example/", { ident: "app", message: "got http://a.example/" }],
    ["app: two\nlines\n", { ident: "app", message: "two\nlines" }],
  ])("reads RFC 3164's %j", async (text, fields) => {
    expect((await openParser("@type syslog")).record(`Apr  5 06:07:08 gate ${text}`)).toEqual({
      host: "gate",
      ...fields,
    });
  });

  test("without support_colonless_ident, only a word with a colon is the ident", async () => {
    const parser = await openParser(
      "@type syslog\nparser_type string\nsupport_colonless_ident false\nwith_priority true",
    );
    expect(["just words", "app[x]: words"].map((text) => parser.json(`<6>Apr  5 06:07:08 gate ${text}`))).toEqual([
      '{"host":"gate","pri":6,"message":"just words"}',
      '{"host":"gate","pri":6,"ident":"app","pid":"x","message":"words"}',
    ]);
  });

  test.each([
    ['[a b="c\\]" d="] e"][f] \ufeffg [h] i', { extradata: '[a b="c\\]" d="] e"][f]', message: "g [h] i" }],
    ["- - dash", { extradata: "-", message: "- dash" }],
    ["-", { extradata: "-" }],
  ])("reads RFC 5424's %j", async (text, fields) => {
    const parser = await openParser("@type syslog\nmessage_format rfc5424\nwith_priority true");
    const header = { pri: 165, host: "gate", ident: "app", pid: "-", msgid: "M1" };
    expect(parser.record(`<165>1 2023-04-05T06:07:08Z gate app - M1 ${text}`)).toEqual({ ...header, ...fields });
  });

  test("auto reads each protocol's time, and a missing one", async () => {
    const parser = await openParser(
      "@type syslog\nmessage_format auto\ntime_format %d %b %Y %T\nrfc5424_time_format %s",
    );
    const lines = [
      "5 Apr 2023 06:07:08 h a: m",
      "2023-04-05T08:07:08.5+02:00 h a: m",
      "1 1680674828 h a - - - m",
      "1 - h a - - - m",
    ];
    expect(lines.map((line) => parser.record(line).message)).toEqual(["m", "m", "m", "m"]);
    expect(lines.map(parser.time)).toEqual([
      "2023-04-05T06:07:08Z",
      "2023-04-05T06:07:08.500000000Z",
      "2023-04-05T06:07:08Z",
      "2023-11-14T22:13:20Z",
    ]);
  });

  test.each([
    ["", "<6>Apr  5 06:07:08 h a: m", "set with_priority true"],
    ["with_priority true", "Apr  5 06:07:08 h a: m", "does not start with a priority"],
    ["", "Apr  5 06:07:08", "ends at its host"],
    ["message_format rfc5424", "2023-04-05T06:07:08Z h a - - words", "needs structured data"],
  ])("with %j, refuses %j", async (settings, line, message) => {
    const parser = await openParser(`@type syslog\n${settings}`);
    expect(() => parser.record(line)).toThrow(message);
  });
});

describe("multiline", () => {
  const FORMATS = r`@type multiline
    format_firstline /^BEGIN/
    format1 /^BEGIN (?<job>\w+)\n/
    format2 /END (?<result>\w+)/`;

  test("keeps the text after and between its matches", async () => {
    const text = "BEGIN a\nEND ok\n  stray\nBEGIN b\nEND ok\nBEGIN c\nEND bad\n  last\n";
    const parser = await openParser(FORMATS);
    expect(parser.records(text)).toEqual([
      { job: "a", result: "ok", unmatched_line: "  stray" },
      { job: "b", result: "ok" },
      { job: "c", result: "bad", unmatched_line: "  last" },
    ]);
    expect(["BEGIN x", " BEGIN"].map((line) => parser.parser.multiline.isFirstLine(textOf(line)))).toEqual([
      true,
      false,
    ]);
  });

  test("with unmatched_lines, such text is an event of its own", async () => {
    const parser = await openParser(`${FORMATS}\nunmatched_lines true`);
    expect(parser.records("BEGIN a\nEND ok\nstray")).toEqual([{ job: "a", result: "ok" }, { unmatched_line: "stray" }]);
    expect(parser.records("stray")).toEqual([{ unmatched_line: "stray" }]);
  });

  test("refuses a gap in the formats", async () => {
    expect(await parserRefusal(`${FORMATS}\nformat4 /x/`)).toContain("there is a format4, but no format3");
  });
});

describe("grok", () => {
  test("tries its sections in order, names the one that matched, and keeps what none does", async () => {
    const parser = await openParser(
      `@type grok\ncustom_pattern_path %DIR%/patterns\ngrok_name_key kind\ngrok_failure_key failure
      <grok>\nname order\npattern ^%{ORDER:id} %{INT:n:int} %{NOTSPACE:items:array:+}\n</grok>
      <grok>\npattern ^%{DATE_EU:day}\ntime_key day\ntime_format %d.%m.%Y\n</grok>`,
      { files: { "patterns/shop": "ORDER EU-\\d+\n" } },
    );
    expect(["EU-1 2 pen+ink", "05.04.2023", "neither"].map(parser.record)).toEqual([
      { id: "EU-1", n: 2, items: ["pen", "ink"], kind: "order" },
      { kind: 1 },
      { message: "neither", failure: "No grok pattern matched" },
    ]);
    expect(parser.time("05.04.2023")).toBe("2023-04-05T00:00:00Z");
  });

  test("multiline_grok's dot matches newlines", async () => {
    const parser = await openParser(
      "@type multiline_grok\nmultiline_start_regexp /^E/\ngrok_pattern %{LOGLEVEL:l} %{GREEDYDATA:m}",
    );
    expect(parser.record("ERROR a\n b")).toEqual({ l: "ERROR", m: "a\n b" });
    expect(parser.parser.multiline.isFirstLine(textOf(" b"))).toBe(false);
  });

  test.each(["", "grok_pattern %{WORD}"])("refuses %j, which names no field", async (settings) => {
    expect(await parserRefusal(`@type grok\n${settings}`)).toContain("must name a field");
  });
});

test("multi_format takes the first parser that can read the text, and else gives every reason", async () => {
  const parser = await openParser(r`@type multi_format
    format_key kind
    <pattern>
      format json
    </pattern>
    <pattern>
      format /^(?<n>\d+)/
      format_name number
      types n:integer
    </pattern>`);
  expect(['{"a":1}', "12"].map(parser.record)).toEqual([
    { a: 1, kind: "json#0" },
    { n: 12, kind: "number" },
  ]);
  expect(() => parser.record('[{"a":1},2]')).toThrow(/must be a JSON object; the text does not match/);
});
