import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { post } from "../support/peers.js";
import { freePort } from "../support/scratch.js";

const FORM = { "content-type": "application/x-www-form-urlencoded" };
const LINE = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{9} \+0000 test\.cycle: (.*)$/;

test.each([
  ["basic.conf", ["login", "logout"]],
  ["basic-filter.conf", ["login"]],
  ["basic-filter-label.conf", ["login"]],
])("%s prints %j", async (name, printed) => {
  const port = await freePort();
  const router = await startCommand(example(name, { 8888: port }));
  for (const action of ["login", "logout"]) {
    expect((await post(port, "/test.cycle", `json={"action":"${action}","user":2}`, FORM)).status).toBe(200);
  }
  expect(await router.stop()).toBe(0);
  const records = router.stdout
    .trimEnd()
    .split("\n")
    .map((line) => LINE.exec(line)?.[1]);
  expect(records).toEqual(printed.map((action) => `{"action":"${action}","user":2}`));
});
