// Values as the cells of a line of text. Nearly all need no escape, so they are copied first and looked at afterwards.
import { SettingError } from "../config/problems.ts";
import type { Bytes } from "../event/bytes.ts";
import { toText, writeJson } from "../event/json-writer.ts";
import { NIL } from "../event/pack.ts";
import { contentAt, isFloat, isText, numberAt, sizeAt, skip, unpack } from "../event/unpack.ts";
import type { Writer } from "../event/writer.ts";

/** `toText` for the packed value at `at`, keeping a text's bytes as they are. Returns where that value ends. */
export function writeText(source: Bytes, at: number, out: Writer): number {
  const { view } = source;
  const marker = view.getUint8(at);
  if (isText(marker)) {
    const start = contentAt(view, at);
    const end = start + sizeAt(view, at);
    out.copy(source, start, end);
    return end;
  }
  if (marker === NIL) return at + 1;
  if (!isFloat(marker) || Number.isFinite(numberAt(view, at))) return writeJson(source, at, out);
  // JSON has no spelling for NaN or Infinity.
  out.text(toText(unpack(source, at)));
  return skip(view, at);
}

/** Makes the cell that was written from `start` on safe where it stands. */
export type CellMender = (out: Writer, start: number) => void;

/**
 * `mend` is given the cells that have a line break, one of the characters of `special`, or anything but ASCII. Invalid
 * bytes are U+FFFD by then.
 */
export function cellMender(special: string, mend: (text: string) => string): CellMender {
  const marked = new Uint8Array(256).fill(1, 0x80);
  for (const byte of Buffer.from(`\r\n${special}`)) marked[byte] = 1;
  return (out, start) => {
    const { view } = out.bytes;
    const end = out.length;
    let at = start;
    while (at < end && marked[view.getUint8(at)] === 0) at++;
    if (at === end) return;
    out.length = start;
    out.text(mend(out.bytes.text(start, end)));
  };
}

/** Whether a reader that splits at `delimiter` would cut `text` short. With `||`, a last `|` is enough. */
export const runsInto = (text: string, delimiter: string): boolean =>
  (text + delimiter).indexOf(delimiter) < text.length;

/** For a format without quotes: `replacement` takes the place of line breaks and of `delimiters`. */
export function delimiterReplacer(delimiters: readonly string[], replacement?: string): CellMender {
  const isHarmless = (text: string) => !/[\r\n]/.test(text) && !delimiters.some((each) => text.includes(each));
  if (replacement !== undefined && !isHarmless(replacement))
    throw new SettingError("replacement", "replacement must hold no delimiter and no line break");
  const standIn = [" ", "_", "-"].find((each) => !delimiters.join("").includes(each)) ?? "?";
  const replace = () => replacement ?? standIn;
  return cellMender(delimiters.join(""), (text) => {
    let mended = text.replace(/\r\n?|\n/g, replace);
    for (const delimiter of delimiters) {
      mended = mended.replaceAll(delimiter, replace);
      if (runsInto(mended, delimiter)) mended = mended.replaceAll(delimiter.charAt(0), standIn);
    }
    return mended;
  });
}
