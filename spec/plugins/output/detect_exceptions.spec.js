import { expect, test } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";

const detecting = (body) =>
  `${PROBE}<match raw.**>\n@type detect_exceptions\nremove_tag_prefix raw\n${body}\n</match>\n${CAPTURE}`;

async function logsOf(body, lines) {
  const router = await startRouter(detecting(body));
  await router.emit(
    "raw.app",
    lines.map((log) => ({ log })),
  );
  await router.stop();
  expect(router.events.every(({ tag }) => tag === "app")).toBe(true);
  return router.records().map(({ log }) => log);
}

const TRACES = {
  java: [
    "a.ShopException: no",
    "\tat a.B.c(B.java:1)",
    "Caused by: a.Error: é",
    "\tat a.D.e(D.java:2)",
    "\t... 2 more",
  ],
  csharp: ["System.Exception: no", "   at A.B()", "   --- End of inner exception stack trace ---", "   at A.C()"],
  python: ["Traceback (most recent call last):", '  File "a.py", line 1', "    1/0", "    ~^~", "a.Failure: zero"],
  php: ["PHP Fatal error:  no in /a.php:3", "Stack trace:", "#0 {main}", "  thrown in /a.php on line 3"],
  go: ["panic: no", "[signal SIGSEGV]", "", "goroutine 7 [running]:", "example.com/shop.(*Cart).Add(0x1)", "\t/a.go:3"],
  ruby: ["NameError (no):", "  ", "  app/a.rb:1:in `b'", "  app/a.rb:2:in 'A#c'"],
  dart: ["Unhandled exception:", "FormatException: no", "12x", "  ^", "", "#0      main (file:///a.dart:2:3)"],
};

test.each(Object.entries(TRACES))("joins a %s trace, and nothing around it", async (language, trace) => {
  const lines = trace.map((line) => `${line}\n`);
  const logs = await logsOf(`languages ${language}`, ["before\n", ...lines, "after\n", ...lines]);
  expect(logs).toEqual(["before\n", lines.join(""), "after\n", lines.join("")]);
});

test("max_lines and max_bytes end a trace, and lose no line", async () => {
  const lines = ["Error: a", " at 1", " at 2", " at 3"];
  expect(await logsOf("max_lines 2\nforce_line_breaks true", lines)).toEqual(["Error: a\n at 1", " at 2", " at 3"]);
  expect(await logsOf("max_bytes 18", lines)).toEqual(["Error: a at 1 at 2", " at 3"]);
});

test("refuses a language that it does not know", async () => {
  expect(await refusalOf(detecting("languages java, cobol"))).toContain("cobol is none of");
});
