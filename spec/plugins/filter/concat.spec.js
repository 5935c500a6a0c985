import { expect, test } from "vitest";
import { Packed, spanOf } from "../../../lib/index.ts";
import { CAPTURE, PROBE, refusalOf, startRouter, throughFilter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const concat = (body) => `@type concat\nkey log\n${body}`;
const joining = (body, rest = "") => `${PROBE}<filter **>\n${concat(body)}\n</filter>\n${CAPTURE}${rest}`;
const label = (name) => `<label ${name}>\n<match **>\n@type capture\nname ${name}\n</match>\n</label>\n`;
const logs = (...lines) => lines.map((log) => ({ log }));
const START = "multiline_start_regexp /^\\[/";

test("a joined event has only its own lines' time and fields", async () => {
  const router = await startRouter(joining(START));
  const records = [{ log: "[1]", n: 1 }, { log: "more" }, { log: "[2]", other: true }];
  for (const [seconds, record] of records.entries()) await router.emit("app", record, { seconds, nanoseconds: 0 });
  expect(router.events.map(({ time, record }) => [time.seconds, record])).toEqual([[1, { log: "[1]\nmore", n: 1 }]]);
});

test("continuous_line_regexp ends a group, and the order stays", async () => {
  const body = concat(`${START}\ncontinuous_line_regexp /^ /`);
  expect(await throughFilter(body, logs("x", "[1]", " a", "y", " b"))).toEqual(logs("x", "[1]\n a", "y", " b"));
});

test("joins CRI parts for each stream, even inside a character", async () => {
  const text = (...bytes) => {
    const { source, start, end } = spanOf(Uint8Array.of(0xa0 + bytes.length, ...bytes));
    return new Packed(source, start, end);
  };
  const records = await throughFilter(concat('use_partial_cri_logtag true\nseparator ""'), [
    { stream: "stdout", logtag: "P", log: text(0xc3) },
    { stream: "stderr", logtag: "F", log: "between" },
    { stream: "stdout", logtag: "F", log: text(0xa9) },
  ]);
  expect(records).toEqual([
    { stream: "stderr", log: "between" },
    { stream: "stdout", log: "é" },
  ]);
});

test("puts Docker's parts in order", async () => {
  const part = (log, n, last) => ({
    log,
    CONTAINER_PARTIAL_ID: "x",
    CONTAINER_PARTIAL_ORDINAL: `${n}`,
    CONTAINER_PARTIAL_LAST: `${last}`,
  });
  const body = concat('use_partial_metadata true\npartial_metadata_format docker-journald\nseparator ""');
  const parts = [part("b", 2, false), part("a", 1, false), part("c", 10, true)];
  expect(await throughFilter(body, parts)).toEqual(logs("abc"));
});

test.each([
  ["ignore", ["abcd"]],
  ["truncate", ["ab", "d"]],
  ["drop", ["d"]],
  ["new", ["ab", "cd"]],
])("buffer_overflow_method %s", async (method, expected) => {
  const body = `partial_key p\npartial_value 1\nseparator ""\nbuffer_limit_size 12\nbuffer_overflow_method ${method}`;
  const parts = [..."abcd"].map((log) => ({ log, p: log === "d" ? 0 : 1 }));
  expect(await throughFilter(concat(body), parts)).toEqual(logs(...expected));
});

test.each([
  ["timeout_label @LATE", label("@LATE") + label("@ERROR"), "@LATE"],
  ["", label("@ERROR"), "@ERROR"],
  ["", "", ""],
])("a group that times out is never lost (%#)", async (setting, labels, name) => {
  const router = await startRouter(joining(`${START}\nflush_interval 0.05\n${setting}`, labels));
  await router.emit("app", logs("[1]", "more"));
  await eventually(() => expect(router.events).toMatchObject([{ name, record: { log: "[1]\nmore" } }]));
});

test("needs exactly one way to join", async () => {
  expect(await refusalOf(joining(""))).toContain("needs a way to tell");
  expect(await refusalOf(joining(`n_lines 2\n${START}`))).toContain("two ways to join");
});
