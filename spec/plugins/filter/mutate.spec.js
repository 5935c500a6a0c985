import { expect, test } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter, throughFilter } from "../../support/router.js";

const config = (body) => `${PROBE}<filter **>\n@type mutate\n${body}\n</filter>\n${CAPTURE}`;

test.each([
  ["rename a:b,missing:c", { a: null }, { b: null }],
  ['rename {"[a][b]": "$.c.d", "e": "[e][f]"}', { a: { b: [1] }, e: 2 }, { a: {}, c: { d: [1] }, e: { f: 2 } }],
  ['rename {"a": "%{to}"}', { a: 1, to: "b" }, { to: "b", b: 1 }],
  ["copy a:$.b.c,n:m", { a: { x: 1 }, n: null }, { a: { x: 1 }, n: null, b: { c: { x: 1 } } }],
  ['replace {"a": "%{[b][0]} %{b} %{c} %{d}"}', { b: [1, 2], c: { x: 1 } }, { a: '1 1,2 {"x":1} %{d}' }],
  ["update a:x,b:y\ncoerce c:z,d:z", { a: 1, c: null, d: 0 }, { a: "x", c: "z", d: 0 }],
  [
    String.raw`gsub ["a", "/", "_", "$.b.c", "(\\d+)", "<\\1>"]`,
    { a: "/x/", b: { c: ["a1", 2] } },
    { a: "_x_", b: { c: ["a<1>", 2] } },
  ],
  ['gsub ["a", "%{b}", "%{c}"]', { a: "xyx", b: "x", c: "$&" }, { a: "$&y$&" }],
  [
    "uppercase a\nlowercase $.b.c\ncapitalize d",
    { a: ["é", 1], b: { c: "AB" }, d: "aB C" },
    { a: ["É", 1], b: { c: "ab" }, d: "Ab c" },
  ],
  ['strip ["a", "[b][0]"]', { a: " x\t\n", b: [" y", " z"] }, { a: "x", b: ["y", " z"] }],
  [
    'split {"a": ",", "b": " ", "c": ","}',
    { a: "x,,y,,", b: " x  y", c: 1 },
    { a: ["x", "", "y"], b: ["x", "y"], c: 1 },
  ],
  ['join {"a": "-", "b": "-"}', { a: [1, ["x", null]], b: "y" }, { a: "1-x-", b: "y" }],
  ["merge a:b,c:d", { a: "x", b: ["y"], c: { k: 1 }, d: { l: 2 } }, { a: ["x", "y"], c: { k: 1, l: 2 } }],
  ['add_field {"a": "y", "b": "%{a}"}', { a: "x" }, { a: ["x", "y"], b: "x,y" }],
  ["add_tag b,c\nremove_tag a", { tags: ["a", "b"] }, { tags: ["b", "c"] }],
])("%s", async (body, record, changes) => {
  const [result] = await throughFilter(`@type mutate\n${body}`, record);
  expect(result).toEqual({ ...(body.startsWith("rename") ? {} : record), ...changes });
});

test.each([
  [
    "integer",
    [" 1,000.9 ", "-0x1F", "1e3", -1.9, true, null, "9007199254740993"],
    "[1000,-31,1000,-1,1,null,9007199254740993]",
  ],
  ["float", ["1,000.5", 2, false, ".5"], "[1000.5,2.0,0.0,0.5]"],
  ["integer_eu", "1.000,9", "1000"],
  ["float_eu", "1.000,5", "1000.5"],
  ["boolean", ["Yes", "t", 1, "0.0", "N", "", "maybe"], '[true,true,true,false,false,false,"maybe"]'],
  ["string", [1, 1.5, true], '["1","1.5","true"]'],
  ["string", { b: 1 }, '{"b":1}'],
])("convert to %s: %j", async (type, value, json) => {
  const router = await startRouter(config(`convert $.a.b:${type},missing:${type}`));
  await router.emit("app", { a: { b: value } });
  expect(router.events[0].json).toBe(`{"a":{"b":${json}}}`);
});

test("steps run in Logstash's order, not in the written one", async () => {
  const body = 'remove_field ["b", "[x][y]"]\ncopy b:c\nsplit b:-\nuppercase b\nrename a:b';
  expect(await throughFilter(`@type mutate\n${body}`, { a: "p-q", x: { y: 1 } })).toEqual([{ x: {}, c: ["P", "Q"] }]);
});

test("a step that fails marks the event, which goes on without the later steps", async () => {
  const records = await throughFilter("@type mutate\nrename a:b\nconvert b:integer\ncopy b:c", [
    { a: "-" },
    { a: "1" },
  ]);
  expect(records).toEqual([
    { b: "-", tags: ["_mutate_error"] },
    { b: 1, c: 1 },
  ]);
});

test.each([
  ["convert a:date", "is not one of string, integer"],
  ['gsub ["a", "b"]', "threes"],
  ['gsub ["a", "(", ""]', "not a regular expression"],
  ['replace {"a": "%{+YYYY}"}', "time format"],
])("refuses %s", async (body, message) => {
  expect(await refusalOf(config(body))).toContain(message);
});
