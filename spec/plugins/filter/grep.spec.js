import { expect, test } from "vitest";
import { refusalOf, throughFilter } from "../../support/router.js";

const rule = (kind, key, pattern) => `<${kind}>\nkey ${key}\npattern ${pattern}\n</${kind}>\n`;
const grep = (body, records) => throughFilter(`@type grep\n${body}`, records);
const GRID = [
  { a: 1, b: 1 },
  { a: 1, b: 2 },
  { a: 2, b: 1 },
  { a: 2, b: 2 },
];

test("every regexp must match, and any exclude drops", async () => {
  expect(await grep(rule("regexp", "a", "1") + rule("regexp", "b", "2"), GRID)).toEqual([GRID[1]]);
  expect(await grep(rule("exclude", "a", "1") + rule("exclude", "b", "2"), GRID)).toEqual([GRID[2]]);
});

test("each <or> block must hold by itself", async () => {
  const blocks = `<or>\n${rule("regexp", "a", "1")}${rule("regexp", "a", "9")}</or>\n<or>\n${rule("regexp", "b", "2")}</or>`;
  expect(await grep(blocks, GRID)).toEqual([GRID[1]]);
});

test("<and> of excludes drops only what matches them all", async () => {
  expect(await grep(`<and>\n${rule("exclude", "a", "1")}${rule("exclude", "b", "1")}</and>`, GRID)).toEqual(
    GRID.slice(1),
  );
});

test("reads nested fields, and takes a missing one for empty", async () => {
  const records = [{ pod: { ports: ["x", "https"] } }, { pod: { ports: ["https"] } }, {}];
  expect(await grep(rule("regexp", "$.pod.ports[1]", "/^HTTPS$/i"), records)).toEqual([records[0]]);
  expect(await grep(rule("regexp", "pod", "/^$/"), records)).toEqual([{}]);
});

test("refuses a block that mixes the two kinds", async () => {
  const config = `<filter a>\n@type grep\n<and>\n${rule("regexp", "a", "1")}${rule("exclude", "b", "1")}</and>\n</filter>`;
  expect(await refusalOf(config)).toMatch(/test\.conf:3:1: error: <and> cannot mix/);
});
