// A record as the text of a Loki entry.
import { cellMender, type Event, unpack, type Writer, writeText } from "../../../lib/index.ts";

export type LineWriter = (event: Event, out: Writer) => void;

const mendKey = cellMender(' \t="', (key) => key.replace(/[\s="]/g, "_"));
const mendValue = cellMender(' \t="', (text) => (/[\s="]/.test(text) ? `"${text.replace(/["\\]/g, "\\$&")}"` : text));

/** logfmt: `level=info message="two words"`. Maps and arrays are JSON. */
function writePairs(event: Event, out: Writer): void {
  const { source, start } = event.packed;
  const pairs = unpack.sizeAt(source.view, start);
  for (let pair = 0, at = unpack.contentAt(source.view, start); pair < pairs; pair++) {
    if (pair > 0) out.byte(0x20);
    const keyAt = out.length;
    at = writeText(source, at, out);
    mendKey(out, keyAt);
    out.byte(0x3d);
    const valueAt = out.length;
    at = writeText(source, at, out);
    mendValue(out, valueAt);
  }
}

export function lineWriter(format: "json" | "key_value", dropsSingleKey: boolean): LineWriter {
  const write: LineWriter = format === "json" ? (event, out) => event.writeJson(out) : writePairs;
  if (!dropsSingleKey) return write;
  return (event, out) => {
    const { source, start } = event.packed;
    if (unpack.sizeAt(source.view, start) !== 1) write(event, out);
    else writeText(source, unpack.skip(source.view, unpack.contentAt(source.view, start)), out);
  };
}
