import { expect, test } from "vitest";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";

const label = (name) => `<label @${name}>\n<match **>\n@type capture\nname ${name}\n</match>\n</label>\n`;
const routing = (body) =>
  `${PROBE}<match in.**>\n@type route\n${body}\n</match>\n${CAPTURE}${[..."ABC"].map(label).join("")}`;
const when = (condition, name) => `<route>\ncondition ${condition}\n@label @${name}\n</route>\n`;

test("by tag: takes copies and then the first match, and counts what takes none", async () => {
  const routes =
    "<route web.*>\ncopy\n@label @A\n</route>\n<route web.**>\nadd_tag_prefix out\n</route>\n<route web.a>\n@label @B\n</route>";
  const { emit, events, router } = await startRouter(routing(`remove_tag_prefix in\n${routes}`));
  for (const tag of ["in.web.a", "in.db"]) await emit(tag, {});
  expect(events.map(({ name, tag }) => `${name} ${tag}`)).toEqual(["A web.a", " out.web.a"]);
  expect(router.plugins[1].counters.dropped.get("no_route")).toBe(1);
});

test("by content: takes every route whose condition holds, or else <unmatched>", async () => {
  const body = `${when("int!(.n) > 1", "A")}${when("int!(.n) > 2", "B")}<unmatched>\n@label @C\n</unmatched>`;
  const router = await startRouter(routing(body));
  await router.emit("in.app", [{ n: 1 }, { n: 2 }, { n: 3 }, { n: "x" }]);
  expect(router.events.map(({ name, record }) => name + record.n)).toEqual(["A2", "A3", "B3", "C1"]);
  expect(router.deadLetters()).toMatchObject([{ record: { n: "x" } }]);
});
