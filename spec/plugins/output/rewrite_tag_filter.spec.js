import { expect, test } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";

const rule = (key, pattern, tag, more = "") => `<rule>\nkey ${key}\npattern ${pattern}\ntag ${tag}\n${more}\n</rule>\n`;
const rewriting = (body) => `${PROBE}<match in.**>\n@type rewrite_tag_filter\n${body}</match>\n${CAPTURE}`;

async function tagsOf(body, records) {
  const router = await startRouter(rewriting(body));
  await router.emit("in.eu.web", records);
  return router.events.map(({ tag }) => tag);
}

test("fills in captures, tag parts and the host's name", async () => {
  const settings = "remove_tag_prefix in\nhostname_command echo gate\ncapitalize_regex_backreference true\n";
  const body = settings + rule("$.a.b", "/^(\\w+)-(x)?/", "$1$2.${tag_parts[1]}.__TAG__.${hostname}");
  expect(await tagsOf(body, { a: { b: "cART-" } })).toEqual(["Cart.web.eu.web.gate"]);
});

test("an event's text is never taken for a placeholder", async () => {
  expect(await tagsOf(rule("a", "/(.+)/", "out.$1"), { a: "${hostname}" })).toEqual(["out.${hostname}"]);
});

test("only an inverted rule takes a missing field", async () => {
  expect(await tagsOf(rule("a", "/^$/", "empty") + rule("a", "/./", "none", "invert true"), {})).toEqual(["none"]);
});

test("counts the events that keep their tag, instead of looping", async () => {
  const { router, emit, events } = await startRouter(rewriting(rule("a", "1", "${tag}")));
  await emit("in.web", [{ a: 1 }, { a: 2 }]);
  expect(events).toEqual([]);
  expect(router.plugins[1].counters.dropped.get("tag_not_rewritten")).toBe(2);
});

test("refuses a repeated rule, a range of parts and a missing label", async () => {
  expect(await refusalOf(rewriting(rule("a", "1", "x") + rule("a", "1", "y")))).toContain("same key and pattern");
  expect(await refusalOf(rewriting(rule("a", "1", "${tag_parts[0..1]}")))).toContain("cannot be a range");
  expect(await refusalOf(rewriting(rule("a", "1", "x", "label @GONE")))).toContain("no <label @GONE>");
});
