import { existsSync, readdirSync, renameSync } from "node:fs";
import { StateFolder } from "../base/state-folder.ts";

/** Moves the chunks in a folder that no router uses into `to`, which is on the same disk. Returns how many. */
export function moveChunks(path: string, to: StateFolder): number {
  const names = existsSync(path) ? readdirSync(path).filter((name) => /\.(?:chunk|progress)$/.test(name)) : [];
  if (names.length === 0) return 0;
  const from = new StateFolder(path).open();
  try {
    // Each chunk goes before its progress, so a crash in between costs only duplicates.
    for (const name of names.sort()) renameSync(from.file(name), to.open().file(name));
  } finally {
    from.close();
  }
  return names.filter((name) => name.endsWith(".chunk")).length;
}
