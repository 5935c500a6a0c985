import { expect, test } from "vitest";
import { CAPTURE, loadRouter, PROBE, refusalOf, startRouter, T0 } from "../../support/router.js";

const ERRORS = "<label @ERROR>\n<match **>\n@type capture\nname errors\n</match>\n</label>\n";
const filter = (body) => `<filter app.**>\n@type remap\n${body}\n</filter>\n`;

async function remap(body, records, { rest = CAPTURE + ERRORS, files } = {}) {
  const router = await startRouter(PROBE + filter(body) + rest, { files });
  await router.emit("app", records);
  return router;
}

const outcome = (router) => router.events.map(({ name, record }) => [name, record]);

test("a program between triple quotes needs no escaping", async () => {
  const program = String.raw`source '''
    # "#{not Ruby}" </filter>
    .digits = parse_regex!(.text, r'"(?P<n>\d+)\\').n
    .empty = s''
  '''  # a comment`;
  expect((await remap(program, { text: '"42\\' })).records()).toEqual([{ text: '"42\\', digits: "42", empty: "" }]);
  expect(await refusalOf(filter("source '''\n.a = 1"))).toContain("this ''' is never closed");
});

test("a variable sets no field, and is warned about if it is not used", async () => {
  const router = await remap("source '''\n.a = 1\nservice = \"payment\"\n_quiet = 1\n'''", {});
  expect(router.records()).toEqual([{ a: 1 }]);
  const warnings = router.log.filter((line) => line.includes("unused variable"));
  expect(warnings).toEqual([expect.stringMatching(/test\.conf:8:1: unused variable service.*write \.service/)]);
});

test("an empty file is warned about", async () => {
  const router = await remap("file %DIR%/empty.vrl", { a: 1 }, { files: { "empty.vrl": "" } });
  expect(router.records()).toEqual([{ a: 1 }]);
  expect(router.log.join("")).toContain("empty.vrl:1:1: the program is empty");
});

test("nothing is carried from one event to the next", async () => {
  const router = await remap("source if exists(.a) { %m = 1; .t = now() }; v.b = %m; .m = v.b; del(.t); v.c = 1", [
    { a: 1 },
    {},
  ]);
  expect(router.records()).toEqual([{ a: 1, m: 1 }, { m: null }]);
});

test("a root that is no object becomes the message, and an array becomes several events, in order", async () => {
  const router = await remap("source . = .root", [
    { root: "hello" },
    { root: [{ a: 1 }, 2] },
    { root: [] },
    { root: { b: 3 } },
  ]);
  expect(router.records()).toEqual([{ message: "hello" }, { a: 1 }, { message: 2 }, { b: 3 }]);
});

test("reads and changes the tag and the time", async () => {
  const source = `source .was = [%tag, %time]; %tag = "new." + .to; %time = parse_timestamp!(.at, "%F %R")\ntimezone Asia/Tokyo`;
  const router = await remap(
    source,
    { to: "x", at: "2024-01-01 09:00" },
    { rest: "<match new.x>\n@type capture\n</match>" },
  );
  expect(router.events).toMatchObject([
    { tag: "new.x", time: { seconds: 1_704_067_200 }, record: { was: ["app", "2023-11-14T22:13:20Z"] } },
  ]);
});

test("an event that fails goes to @ERROR as it came, or else becomes a dead letter", async () => {
  const source = 'source %tag = "other"; %time = now(); del(.keep); .n = to_int!(.n)';
  const records = [{ keep: 1, n: "x" }, { n: "2" }];
  const router = await remap(source, records);
  expect(router.events.find(({ name }) => name === "errors")).toMatchObject({
    tag: "app",
    time: T0,
    record: records[0],
  });
  expect(router.events.find(({ name }) => name === "")).toMatchObject({ tag: "other", record: { n: 2 } });
  const alone = await remap(source, records, { rest: CAPTURE });
  expect(alone.deadLetters()).toMatchObject([{ tag: "app", reason: expect.stringContaining('error for "to_int"') }]);
});

test.each([
  ["abort", "", []],
  ["abort", "drop_on_abort false", [["", { a: 1 }]]],
  ["_ = { abort }", "reroute_dropped true", [["errors", { a: 1 }]]],
  ["assert!(false)", "drop_on_error false", [["", { a: 1 }]]],
  ["assert!(false)", "drop_on_error true", []],
  ["assert!(false)", "drop_on_error true\nreroute_dropped true", [["errors", { a: 1 }]]],
])("%s with %j", async (ending, options, expected) => {
  expect(outcome(await remap(`source .a = 2; ${ending}; .a = 3\n${options}`, { a: 1 }))).toEqual(expected);
});

test("a regex that backtracks without end costs only its event", async () => {
  const records = [{ text: `${"a".repeat(50)}!` }, { text: "aa" }];
  const router = await remap("source .ok = match!(.text, r'^(a+)+$')", records);
  expect(outcome(router).sort()).toEqual([
    ["", { text: "aa", ok: true }],
    ["errors", records[0]],
  ]);
});

test("log writes to the router's log, no more often than it is told", async () => {
  const router = await remap('source log(., level: "warn", rate_limit_secs: 60)', [{ n: 1 }, { n: 2 }]);
  expect(router.log.filter((line) => line.includes("the program says"))).toEqual([
    expect.stringMatching(/warn.*n\\?":1/),
  ]);
});

test("several files are one program, however they were saved", async () => {
  const files = { "a.vrl": "\ufeffn = 1\r\n# no last newline", "b.vrl": ".n = n\r\n", "bad.vrl": "\r\n.n = m" };
  expect((await remap("files %DIR%/a.vrl, %DIR%/b.vrl", {}, { files })).records()).toEqual([{ n: 1 }]);
  expect(await refusalOf(filter("files %DIR%/a.vrl, %DIR%/bad.vrl"), { files })).toContain(
    "bad.vrl:2:6: error: undefined variable m",
  );
  expect(await refusalOf(filter("file %DIR%/none.vrl"))).toMatch(/file cannot be read.*none\.vrl/);
});

test("a mistake is underlined where it stands in the configuration", async () => {
  expect(await refusalOf(filter("source '''\n  .a = 1\n  .b = upcas(.a)\n'''"))).toContain(
    "test.conf:5:8: error: call to undefined function upcas\n  5 |   .b = upcas(.a)\n    |        ^^^^^\n  hint: did you mean upcase?",
  );
  expect(await refusalOf(filter("source .b = upcase(12)"))).toContain(
    "  3 | source .b = upcase(12)\n    |                    ^^\n",
  );
});

test("needs exactly one program", async () => {
  const files = { "a.vrl": ".a = 1" };
  await loadRouter(filter("file %DIR%/a.vrl"), { files });
  for (const body of ["", "source .a = 1\nfile %DIR%/a.vrl"])
    expect(await refusalOf(filter(body), { files })).toContain("exactly one of");
});
