import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { PROJECT, startCommand } from "./command.js";
import { post } from "./peers.js";
import { freePort, HOST } from "./scratch.js";

/** A file of conf/, listening on loopback only, with each key of `replacements` replaced by its value. */
export function example(name, replacements = {}) {
  let text = readFileSync(join(PROJECT, "conf", name), "utf8").replaceAll("0.0.0.0", HOST);
  for (const [from, to] of Object.entries(replacements)) {
    if (!text.includes(from)) throw new Error(`conf/${name} has no ${from}`);
    text = text.replaceAll(from, to);
  }
  return text;
}

/** Runs an example that listens for HTTP on 8888, and posts one record to it as `app.web`. */
export async function postToExample(name, replacements, record) {
  const port = await freePort();
  const router = await startCommand(example(name, { 8888: port, ...replacements }));
  expect((await post(port, "/app.web", record)).status).toBe(200);
  return router;
}
