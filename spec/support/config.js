// Reading a configuration without opening its plugins.
import { join } from "node:path";
import { ConfigError, Problems } from "../../lib/config/problems.ts";
import { readTree } from "../../lib/config/read.ts";
import { scratchFolder } from "./scratch.js";

/** `[name, argument, settings, ...sections]`, for comparing. */
export function outline({ name, argument, settings, sections }) {
  const texts = Object.fromEntries(Array.from(settings, ([key, { text }]) => [key, text]));
  return [name, argument, texts, ...sections.map(outline)];
}

/** Reads the first of `files`, or a lone text. `errors` are `line:column message`. */
export async function readConfig(files, choice = {}) {
  const all = typeof files === "string" || Buffer.isBuffer(files) ? { "main.conf": files } : files;
  const problems = new Problems();
  const { root } = await readTree(join(scratchFolder(all), Object.keys(all)[0]), choice, problems);
  return {
    root,
    settings: outline(root)[2],
    sections: root.sections.map(outline),
    errors: problems.errors.map(({ position, message }) => `${position.line}:${position.column} ${message}`),
    report: new ConfigError(problems.errors).message,
  };
}
