import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { eventually } from "../support/scratch.js";

test("apache.conf prints a request with its own time, and numbers for its code and size", async () => {
  const router = await startCommand(example("apache.conf", { "/var/log/apache2": "%DIR%" }), {
    files: { "access.log": '192.168.0.1 - - [28/Feb/2013:12:00:00 +0900] "GET / HTTP/1.1" 200 777\n' },
  });
  await eventually(() => expect(router.stdout).toContain("\n"));
  const [, time, record] = /^(.+?) apache\.access: (.*)\n$/.exec(router.stdout);
  expect(Date.parse(time) / 1000).toBe(1362020400);
  expect(JSON.parse(record)).toEqual({
    host: "192.168.0.1",
    user: "-",
    method: "GET",
    path: "/",
    code: 200,
    size: 777,
  });
});
