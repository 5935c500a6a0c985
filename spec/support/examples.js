import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./command.js";
import { HOST } from "./scratch.js";

/** A file of conf/, listening on loopback only, with each key of `replacements` replaced by its value. */
export function example(name, replacements = {}) {
  let text = readFileSync(join(PROJECT, "conf", name), "utf8").replaceAll("0.0.0.0", HOST);
  for (const [from, to] of Object.entries(replacements)) {
    if (!text.includes(from)) throw new Error(`conf/${name} has no ${from}`);
    text = text.replaceAll(from, to);
  }
  return text;
}
