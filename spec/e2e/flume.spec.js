import { hostname, networkInterfaces } from "node:os";
import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { eventually, freePort } from "../support/scratch.js";
import { sendStream } from "../support/sockets.js";

test("conf/flume.conf stamps, rewrites and filters syslog", async () => {
  const port = await freePort();
  const router = await startCommand(example("flume.conf", { 5140: port }));
  const sent = Date.parse("2024-01-31T12:00:00.250Z");
  const messages = ["hello", "DEBUG paid", "paid with 4111-1111-1111-1234"];
  const lines = messages.map((message) => `<134>1 ${new Date(sent).toISOString()} web shop 7 - - ${message}\n`);
  await sendStream(port, ...lines, "<11>Jan  1 00:00:00 db shop: refunded\n");
  await eventually(() => expect(router.stdout).toContain("refunded"));

  const [paid, ...others] = router.stdout.match(/{.*}/g).map((json) => JSON.parse(json));
  expect(paid).toMatchObject({
    message: "paid with ****-1234",
    timestamp: sent,
    host: "web",
    agent_host: hostname(),
    datacenter: "NEW_YORK",
    facility: "local0",
    severity: "info",
  });
  expect(paid.received).toBeGreaterThan(sent);
  expect(Object.values(networkInterfaces()).flat()).toContainEqual(expect.objectContaining({ address: paid.agent_ip }));
  expect(others).toMatchObject([{ message: "refunded", host: "db", severity: "err" }]);
});
