// Vouches for MessagePack from outside, so that the rest of the router can read it without looking over its shoulder.
import { BadInput, MAX_DEPTH, tooDeep } from "./bad-input.ts";
import type { Bytes } from "./bytes.ts";
import { copyWithCleanKeys, KeyWatch } from "./repeated-keys.ts";
import { fixedSizes, headerSize, isArray, isMap, isString, sizeAt } from "./unpack.ts";
import type { Writer } from "./writer.ts";

const NEVER_USED = 0xc1;
const FIXED_SIZES = fixedSizes();
const keys = new KeyWatch();

const cutShort = () => new BadInput("the MessagePack data ends in the middle of a value");
const notMessagePack = () => new BadInput("the byte 0xc1 is not MessagePack");

// What `check` keeps of each container that it is inside. A map has a key and a value for each pair.
const ITEMS_LEFT = 0;
const KEYS_BASE = 1;
const KEYS_SEEN = 2;
const FRAME_SIZE = 3;
const outer = new Int32Array(MAX_DEPTH * FRAME_SIZE);
/** In place of `KEYS_BASE`, for an array. */
const NO_KEYS = -1;

/**
 * Checks the value at `start` and returns its end. Afterwards `keysAreClean` says if it may enter a batch as it is.
 * Every byte from the network passes here, so it is one loop, with its own stack in place of recursion.
 */
export function check(view: DataView, start: number, limit: number): number {
  let at = start;
  let top = 0;
  let left = 1;
  let base = NO_KEYS;
  let seen = 0;
  keys.reset();
  for (;;) {
    if (at >= limit) throw cutShort();
    const marker = view.getUint8(at);
    const fixed = FIXED_SIZES[marker] as number;
    const isKey = (left-- & 1) === 0 && base !== NO_KEYS;
    if (fixed !== 0) {
      const end = at + fixed;
      if (end > limit) throw cutShort();
      if (isKey && (marker & 0xe0) === 0xa0) seen = keys.add(view, at + 1, end, base, seen);
      else if (isKey) keys.suspicious = true;
      at = end;
    } else {
      const content = at + headerSize(marker);
      if (content > limit) throw cutShort();
      if (marker === NEVER_USED) throw notMessagePack();
      const size = sizeAt(view, at);
      // No item is smaller than a byte, so this holds for containers too.
      if (size > limit - content) throw cutShort();
      at = content + size;
      if (isKey && isString(marker)) seen = keys.add(view, content, at, base, seen);
      else if (isKey) keys.suspicious = true;
      if (isMap(marker) || isArray(marker)) {
        if (top === outer.length) throw tooDeep();
        outer[top + ITEMS_LEFT] = left;
        outer[top + KEYS_BASE] = base;
        outer[top + KEYS_SEEN] = seen;
        top += FRAME_SIZE;
        at = content;
        left = isMap(marker) ? size * 2 : size;
        base = isMap(marker) ? keys.top : NO_KEYS;
        seen = 0;
      }
    }
    while (left === 0) {
      if (top === 0) return at;
      if (base !== NO_KEYS) keys.top = base;
      top -= FRAME_SIZE;
      left = outer[top + ITEMS_LEFT] as number;
      base = outer[top + KEYS_BASE] as number;
      seen = outer[top + KEYS_SEEN] as number;
    }
  }
}

export function keysAreClean(): boolean {
  return !keys.suspicious;
}

/** Checks the value at `start`, copies it to `out` in the form that a batch needs, and returns its end. */
export function copyChecked(source: Bytes, start: number, limit: number, out: Writer): number {
  const end = check(source.view, start, limit);
  if (keysAreClean()) out.copy(source, start, end);
  else copyWithCleanKeys(source, start, out);
  return end;
}

/** Finds where a value ends while its bytes are still arriving, looking at each of them once. */
export class MessagePackScanner {
  /** How long the value is known to be, at least. */
  size = 0;
  private valuesLeft = 1;

  /** The size of the value at `start`, or -1 if it is not whole yet. Call again with the same value and more bytes. */
  measure(view: DataView, start: number, limit: number): number {
    let at = start + this.size;
    let left = this.valuesLeft;
    while (left > 0 && at < limit) {
      const marker = view.getUint8(at);
      const content = at + headerSize(marker);
      if (content > limit) break;
      if (marker === NEVER_USED) throw notMessagePack();
      const size = sizeAt(view, at);
      const children = isMap(marker) ? size * 2 : isArray(marker) ? size : -1;
      left += Math.max(children, 0) - 1;
      at = children < 0 ? content + size : content;
    }
    const whole = left === 0 && at <= limit;
    this.size = whole ? 0 : at - start;
    this.valuesLeft = whole ? 1 : left;
    return whole ? at - start : -1;
  }
}
