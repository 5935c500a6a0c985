import { expect, test } from "vitest";
import { startCommand } from "../../support/command.js";
import { example } from "../../support/examples.js";
import { post } from "../../support/peers.js";
import { PROBE, refusalOf, startRouter } from "../../support/router.js";
import { freePort } from "../../support/scratch.js";

const route = (name, condition) => `<route>\nname ${name}\ncondition ${condition}\n@label @${name}\n</route>\n`;
const label = (name) => `<label @${name}>\n<match **>\n@type capture\nname ${name}\n</match>\n</label>\n`;
const config = (body) =>
  `${PROBE}<match app>\n@type exclusive_route\n${body}</match>\n${["BOTH", "A", "REST"].map(label).join("")}`;
const ROUTES = route("BOTH", "exists(.a) && exists(.b)") + route("A", "exists(.a)");

test.each([
  ["<unmatched>\n@label @REST\n</unmatched>\n", { BOTH: { a: 1, b: 1 }, A: { a: 1 }, REST: { b: 1 } }],
  ["", { BOTH: { a: 1, b: 1 }, A: { a: 1 } }],
])("only the first route that matches takes an event, with %j", async (unmatched, expected) => {
  const router = await startRouter(config(ROUTES + unmatched));
  await router.emit("app", [{ a: 1, b: 1 }, { a: 1 }, { b: 1 }]);
  expect(router.events.map(({ name, record }) => [name, record])).toEqual(Object.entries(expected));
});

test("refuses a repeated name, and a label that is not there", async () => {
  expect(await refusalOf(config(ROUTES + route("A", "true")))).toContain("two routes are named A");
  expect(await refusalOf(config(route("NOWHERE", "true")))).toContain("@NOWHERE");
});

test("conf/content-router.conf sends each event its way", async () => {
  const port = await freePort();
  const router = await startCommand(example("content-router.conf", { 8888: port }));
  const records = [
    { status: "503", path: "/admin/" },
    { path: "/admin/users", by: "a@example.org" },
    { path: "/healthz" },
    { status: "?" },
  ];
  for (const record of records) expect((await post(port, "/app.web", record)).status).toBe(200);
  expect(await router.stop()).toBe(0);
  expect(router.stdout.match(/\S+: \{.*/g)).toEqual([
    'alert.app.web: {"status":"503","path":"/admin/"}',
    'audit: {"path":"/admin/users","by":"[REDACTED]"}',
    'app.web: {"status":"?"}',
  ]);
});
