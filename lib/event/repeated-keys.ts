// Every map inside a batch has string keys, each of them once. So a lookup can stop at the first match, and a removed
// secret has no twin. Readers of outside data watch for maps that break the rule, and have those few rewritten.
import { BadInput } from "./bad-input.ts";
import { Bytes, hashBytes, sameBytes } from "./bytes.ts";
import { toText } from "./json-writer.ts";
import { packMapHeader, packStringBytes } from "./pack.ts";
import { contentAt, isArray, isMap, isText, sizeAt, skip, unpack } from "./unpack.ts";
import type { Writer } from "./writer.ts";

/** Comparing keys takes quadratic time. Past this many, rewriting the map is the cheaper way to be sure. */
const WIDEST_WATCHED_MAP = 256;
/** A hash, a start and an end. */
const NUMBERS_PER_KEY = 3;

/** Notices, cheaply and erring on the safe side, that a map repeats a key. */
export class KeyWatch {
  /** Set once a key may have been repeated. */
  suspicious = false;
  /** The keys of the open maps, outermost first. A reader notes `top` on entering a map and restores it after. */
  private readonly keys = new Int32Array(2048 * NUMBERS_PER_KEY);
  top = 0;

  reset(): void {
    this.suspicious = false;
    this.top = 0;
  }

  /** `seen` is a 32-bit summary of the map's keys so far, which spares most comparisons. Returns the new summary. */
  add(view: DataView, start: number, end: number, mapBase: number, seen: number): number {
    const { keys, top } = this;
    const hash = hashBytes(view, start, end);
    const bit = 1 << (hash >>> 27);
    if (top === keys.length || ((seen & bit) !== 0 && this.has(view, start, end, hash, mapBase))) {
      this.suspicious = true;
    } else {
      keys[top] = hash;
      keys[top + 1] = start;
      keys[top + 2] = end;
      this.top = top + NUMBERS_PER_KEY;
    }
    return seen | bit;
  }

  /** Once a map of `pairs` keys has been read: false if it surely has no top-level key with this hash. */
  mayHave(hash: number, pairs: number): boolean {
    if (this.suspicious) return true;
    for (let i = 0; i < pairs * NUMBERS_PER_KEY; i += NUMBERS_PER_KEY) if (this.keys[i] === hash) return true;
    return false;
  }

  private has(view: DataView, start: number, end: number, hash: number, mapBase: number): boolean {
    const { keys, top } = this;
    if (top - mapBase > WIDEST_WATCHED_MAP * NUMBERS_PER_KEY) return true;
    for (let i = mapBase; i < top; i += NUMBERS_PER_KEY) {
      if (keys[i] !== hash) continue;
      const other = keys[i + 1] as number;
      if (keys[i + 2] === other + end - start && sameBytes(view, other, view, start, end - start)) return true;
    }
    return false;
  }
}

/** Copies the value at `at` with every key a string and no key repeated: it keeps its first place and its last value. */
export function copyWithCleanKeys(source: Bytes, at: number, out: Writer): void {
  const { view } = source;
  const marker = view.getUint8(at);
  let next = contentAt(view, at);
  if (isArray(marker)) {
    out.copy(source, at, next);
    for (let left = sizeAt(view, at); left > 0; left--, next = skip(view, next)) copyWithCleanKeys(source, next, out);
  } else if (isMap(marker)) {
    const valuePlaces = new Map<string, number>();
    for (let left = sizeAt(view, at); left > 0; left--) {
      const valueAt = skip(view, next);
      valuePlaces.set(keyBytes(source, next, valueAt), valueAt);
      next = skip(view, valueAt);
    }
    packMapHeader(out, valuePlaces.size);
    for (const [key, valueAt] of valuePlaces) {
      packStringBytes(out, Bytes.of(Buffer.from(key, "latin1")), 0, key.length);
      copyWithCleanKeys(source, valueAt, out);
    }
  } else {
    out.copy(source, at, skip(view, at));
  }
}

/** One character for each byte, so that keys which are not UTF-8 stay apart and unchanged. */
function keyBytes(source: Bytes, start: number, end: number): string {
  if (isText(source.view.getUint8(start))) return source.buffer.toString("latin1", contentAt(source.view, start), end);
  try {
    return Buffer.from(toText(unpack(source, start))).toString("latin1");
  } catch {
    throw new BadInput("a key holds a map whose own keys are not strings");
  }
}
