import { expect, test } from "vitest";
import { HOST } from "../support/scratch.js";
import { findProgram, useServer } from "./support/programs.js";

const ANSWER_WITH_PID = `http.createServer((_, reply) => reply.end(String(process.pid))).listen(process.argv[1], "${HOST}")`;
const server = await useServer({
  program: process.execPath,
  source: "Node",
  command: ({ port }) => ({ args: ["-e", ANSWER_WITH_PID, port] }),
});
const pid = () => fetch(server.url).then((reply) => reply.text());

test("a missing program is an error that says how to get it", () => {
  expect(() => findProgram("no-such-server", "no-such from Debian")).toThrow(/\.ci\/install.*no-such from Debian/);
});

test("a server restarts on the same port, and stops", async () => {
  const before = await pid();
  await server.restart();
  expect(await pid()).not.toBe(before);
  await server.stop();
  await expect(pid()).rejects.toThrow();
});
