import { expect, test } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";

const filter = (condition) => `<filter **>\n@type filter\ncondition ${condition}\n</filter>\n`;

test("keeps what the condition is true for, and rejects what it fails on", async () => {
  const router = await startRouter(PROBE + filter('%tag == "app" && to_int!(.n) > 1') + CAPTURE);
  await router.emit("app", [{ n: 1 }, { n: "2" }, { n: "many" }]);
  await router.emit("other", { n: 5 });
  expect(router.records()).toEqual([{ n: "2" }]);
  expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining('Invalid integer "many"') }]);
});

test.each([
  ['.level = "debug"', "a condition cannot change the event"],
  ["del(.a) == 1", "a condition cannot change the event"],
  ["upcase(.a)", "a condition must be true or false"],
])("refuses %s", async (condition, message) => {
  expect(await refusalOf(filter(condition))).toContain(message);
});
