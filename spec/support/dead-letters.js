import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { FileBody } from "../../lib/buffer/body.ts";
import { framesOf } from "../../lib/buffer/frame.ts";
import { Batch } from "../../lib/event/batch.ts";

/** The dead letters under a state folder: `{ tag, time, kind, name, label, reason }` with `record` or `bytes`. */
export function readDeadLetters(root) {
  const letters = [];
  const folders = ["events", "unparsed"].map((shelf) => join(root, "dead-letters", shelf)).filter(existsSync);
  const paths = folders.flatMap((folder) =>
    readdirSync(folder)
      .sort()
      .map((name) => join(folder, name)),
  );
  for (const path of paths.filter((name) => name.endsWith(".chunk"))) {
    for (const { tag, source, start, end, count } of framesOf(new FileBody(path, statSync(path).size), () => {})) {
      new Batch(tag, source, start, end, count).forEach((event) =>
        letters.push({ tag, time: event.time, ...event.toObject() }),
      );
    }
  }
  return letters;
}
