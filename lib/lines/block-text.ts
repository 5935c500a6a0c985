import { isAscii } from "node:buffer";
import type { Bytes } from "../event/bytes.ts";
import { Text } from "../event/text.ts";

/** V8 gives a larger string pages of its own, which costs more than the conversions that it would spare. */
const WINDOW_SIZE = 64 << 10;

/** The lines of one block, in turn. If a parser asks for a string, many lines are converted in one call. */
export class BlockText extends Text {
  private block: Bytes | undefined;
  private blockEnd = 0;
  /** One character for each byte from `windowStart` on. */
  private window = "";
  private windowStart = 0;
  /** The window holds nothing but ASCII between these two places. */
  private asciiStart = 0;
  private asciiEnd = 0;

  /** Call it again whenever the bytes have changed. */
  useBlock(block: Bytes | undefined, end: number): void {
    this.block = block;
    this.blockEnd = end;
    this.window = "";
    this.windowStart = this.asciiStart = this.asciiEnd = 0;
  }

  override toString(): string {
    const { source, start, end } = this;
    if (source !== this.block || end > this.blockEnd || end - start > WINDOW_SIZE) return super.toString();
    if (start < this.windowStart || end > this.windowStart + this.window.length) this.moveWindow();
    if (start < this.asciiStart || start > this.asciiEnd) this.findAscii();
    return end > this.asciiEnd ? super.toString() : this.window.slice(start - this.windowStart, end - this.windowStart);
  }

  private moveWindow(): void {
    const { source, start } = this;
    const bytes = source.buffer.subarray(start, Math.min(start + WINDOW_SIZE, this.blockEnd));
    const window = bytes.toString("latin1");
    this.asciiEnd = isAscii(bytes) ? start + bytes.length : -1;
    this.windowStart = this.asciiStart = start;
    this.window = window;
  }

  private findAscii(): void {
    const { view } = this.source;
    const end = this.windowStart + this.window.length;
    let at = this.start;
    while (at + 8 <= end && ((view.getInt32(at, true) | view.getInt32(at + 4, true)) & 0x80808080) === 0) at += 8;
    while (at < end && view.getUint8(at) < 0x80) at++;
    this.asciiEnd = at;
    this.asciiStart = this.start;
  }
}
