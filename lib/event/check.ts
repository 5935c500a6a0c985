// Vouches for MessagePack from outside, so that the rest of the router can read it without looking over its shoulder.
import { BadInput, MAX_DEPTH, tooDeep } from "./bad-input.ts";
import type { Bytes } from "./bytes.ts";
import { copyWithCleanKeys, KeyWatch } from "./repeated-keys.ts";
import { contentAt, headerSize, isArray, isMap, isString, sizeAt } from "./unpack.ts";
import type { Writer } from "./writer.ts";

const NEVER_USED = 0xc1;
const keys = new KeyWatch();

const cutShort = () => new BadInput("the MessagePack data ends in the middle of a value");
const notMessagePack = () => new BadInput("the byte 0xc1 is not MessagePack");

/** Checks the value at `start` and returns its end. Afterwards `keysAreClean` says if it may enter a batch as it is. */
export function check(view: DataView, start: number, limit: number): number {
  keys.reset();
  return checkValue(view, start, limit, 0);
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

function checkValue(view: DataView, at: number, limit: number, depth: number): number {
  if (at >= limit) throw cutShort();
  const marker = view.getUint8(at);
  const end = (marker & 0xe0) === 0xa0 ? at + 1 + (marker & 0x1f) : checkOther(view, at, limit, depth, marker);
  if (end > limit) throw cutShort();
  return end;
}

function checkOther(view: DataView, at: number, limit: number, depth: number, marker: number): number {
  let next = at + headerSize(marker);
  if (next > limit) throw cutShort();
  if (marker === NEVER_USED) throw notMessagePack();
  const size = sizeAt(view, at);
  if (isMap(marker)) return checkPairs(view, next, limit, depth + 1, size);
  if (!isArray(marker)) return next + size;
  if (depth >= MAX_DEPTH) throw tooDeep();
  for (let left = size; left > 0; left--) next = checkValue(view, next, limit, depth + 1);
  return next;
}

function checkPairs(view: DataView, start: number, limit: number, depth: number, pairs: number): number {
  if (depth > MAX_DEPTH) throw tooDeep();
  const base = keys.top;
  let seen = 0;
  let at = start;
  for (let left = pairs; left > 0; left--) {
    const valueAt = checkValue(view, at, limit, depth);
    if (isString(view.getUint8(at))) seen = keys.add(view, contentAt(view, at), valueAt, base, seen);
    else keys.suspicious = true;
    at = checkValue(view, valueAt, limit, depth);
  }
  keys.top = base;
  return at;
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
