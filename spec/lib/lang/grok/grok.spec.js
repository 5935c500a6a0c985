import { isIPv6 } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ECS_PATTERNS } from "../../../../lib/lang/grok/ecs.ts";
import { Grok } from "../../../../lib/lang/grok/grok.ts";
import { STANDARD_PATTERNS } from "../../../../lib/lang/grok/patterns.ts";

function fieldsOf(pattern, text, grok = new Grok()) {
  const { regex } = grok.compile(`\\A${pattern}\\z`);
  const match = regex.exec(text);
  const taken = match && regex.groups.filter(({ index }) => match[index] !== undefined);
  return match && Object.fromEntries(taken.map(({ name, index }) => [name, match[index]]));
}

test("every standard pattern compiles", () => {
  for (const [series, patterns] of [
    ["legacy", STANDARD_PATTERNS],
    ["ecs-v1", ECS_PATTERNS],
  ]) {
    const own = [...patterns.keys()].filter(
      (name) => series === "legacy" || patterns.get(name) !== STANDARD_PATTERNS.get(name),
    );
    for (const name of own) expect(new Grok(series).compile(`%{${name}:all}`).regex.groups[0].name).toBe("all");
  }
});

test.each([
  ["NUMBER", ["-1.5", ".5", "12"], ["1.", "1e3"]],
  ["IPV4", ["192.0.2.255"], ["192.0.2.256", "192.0.2"]],
  ["HOSTPORT", ["a-b.example:80"], ["a.example:0"]],
  ["MAC", ["00:1a:2B:3c:4d:5e", "001a.2b3c.4d5e"], ["00:1a:2b:3c:4d"]],
  ["QS", ['"a \\" b"', "''"], ['"a" b"']],
  ["PATH", ["/var/log/é.log", "C:\\Program Files\\a", "\\\\host\\share"], ["var"]],
  ["URI", ["https://u:p@a.example:8/b?c[]=1", "file:///etc"], ["//a"]],
  ["LOGLEVEL", ["warn", "Warning", "ERR", "EMERGENCY"], ["wARN"]],
  ["TIMESTAMP_ISO8601", ["2023-04-05 06:07", "2023-12-31T23:59:60,5+05:30"], ["2023-13-05 06:07"]],
  ["SYSLOGTIMESTAMP", ["Apr  5 06:07:08", "Dez 31 23:00:00"], ["Apr 32 06:07:08"]],
])("%s takes %j and not %j", (name, taken, refused) => {
  expect([...taken, ...refused].filter((text) => fieldsOf(`%{${name}}`, text))).toEqual(taken);
});

test("IPV6 agrees with Node", () => {
  const { regex } = new Grok().compile("\\A%{IPV6}\\z");
  const near = fc
    .array(fc.constantFrom("a:", "0F1b:", ":", "1", "192.0.2.1"), { maxLength: 10 })
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.oneof(fc.ipV6(), near), (text) => regex.test(text) === isIPv6(text)),
    { numRuns: 2000 },
  );
});

test.each([
  [
    "HTTPD_ERRORLOG",
    "[Wed Apr 05 06:07:09.1 2023] [core:warn] [pid 3:tid 14] [client 192.0.2.1:51] AH1: slow",
    { module: "core", loglevel: "warn", pid: "3", tid: "14", clientport: "51", errorcode: "AH1", message: "slow" },
  ],
  [
    "CRONLOG",
    "Apr  5 06:07:08 gate CRON[9]: (root) CMD (ls)",
    { program: "CRON", pid: "9", user: "root", message: "ls" },
  ],
  [
    "SYSLOG5424LINE",
    '<34>1 2023-04-05T06:07:08Z gate su - ID4 [a b="c"][d] e [f] g',
    { syslog5424_pri: "34", syslog5424_app: "su", syslog5424_sd: '[a b="c"][d]', syslog5424_msg: "e [f] g" },
  ],
  [
    "JAVASTACKTRACEPART",
    "\tat a.B$1.<init>(B.java:41)",
    { class: "a.B$1", method: "<init>", file: "B.java", line: "41" },
  ],
])("%s names its fields", (name, text, fields) => {
  expect(fieldsOf(`%{${name}}`, text)).toMatchObject(fields);
});

test("the ecs-v1 series has ECS's names, and no field for a dash", () => {
  const line = '192.0.2.1 - ann [05/Apr/2023:06:07:08 +0200] "GET /a HTTP/1.1" 200 - "-" "curl"';
  expect(fieldsOf("%{COMBINEDAPACHELOG}", line, new Grok("ecs-v1"))).toEqual({
    "source.address": "192.0.2.1",
    "user.name": "ann",
    timestamp: "05/Apr/2023:06:07:08 +0200",
    "http.request.method": "GET",
    "url.original": "/a",
    "http.version": "1.1",
    "http.response.status_code": "200",
    "user_agent.original": "curl",
  });
});

test("a pattern file may have a BOM, CRLF, comments and blank lines", () => {
  const grok = new Grok().defineAll("\ufeff# Orders\r\nREGION\tEU|US\r\n \r\nORDER %{REGION:[order][region]}-\\d+\r\n");
  expect(fieldsOf("%{ORDER}", "US-42", grok)).toEqual({ "order.region": "US" });
  expect(() => grok.defineAll("\nALONE")).toThrow("line 2 must be a name, a space and a pattern");
});

test("refuses a pattern that is unknown, uses itself or grows without end", () => {
  const grok = new Grok().define("A", "%{B}").define("B", "%{A}").define("P0", "x".repeat(100));
  for (let level = 1; level < 60; level++) grok.define(`P${level}`, `%{P${level - 1}}`.repeat(2));
  expect(() => grok.compile("%{NOPE}")).toThrow("no grok pattern called NOPE");
  expect(() => grok.compile("%{A}")).toThrow("uses itself: A > B > A");
  expect(() => grok.compile("%{P59}")).toThrow("grows past");
});
