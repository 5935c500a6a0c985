// Node hands over each read from a socket in fresh memory outside the JavaScript heap. V8 paces its quick collections
// by that heap, which the byte paths barely touch, so the reads would pile up until they set off a full collection:
// ten times a second under load, and every page faulted in anew. A quick one every few megabytes avoids both.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const COLLECT_EVERY = 2 << 20;

let collect: ((options: { type: "minor" }) => void) | undefined;
let uncollected = 0;

/** Call it for bytes that came in a new Buffer and will soon be let go. */
export function noteGarbage(size: number): void {
  uncollected += size;
  if (uncollected < COLLECT_EVERY) return;
  uncollected = 0;
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc");
  }
  collect?.({ type: "minor" });
}
