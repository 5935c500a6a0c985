import { Bytes, copyBytes } from "./bytes.ts";

const EMPTY = new Bytes(Buffer.alloc(0));
const SMALLEST_BITS = 10;
const POOL_LIMIT = 32 << 20;

// Fresh memory costs a page fault for every 4 KiB and is freed late, so released blocks are kept, by power of two.
const pool: Bytes[][] = Array.from({ length: 33 }, () => []);
let pooledSize = 0;

function takeBlock(size: number): Bytes {
  const bits = Math.max(SMALLEST_BITS, 32 - Math.clz32(size - 1));
  const block = pool[bits]?.pop() ?? pool[bits + 1]?.pop();
  if (!block) return new Bytes(Buffer.allocUnsafeSlow(Math.max(size, 2 ** bits)));
  pooledSize -= block.buffer.length;
  return block;
}

/** Nothing may read the block afterwards. */
export function recycle(block: Bytes): void {
  const size = block.buffer.length;
  if (size === 0 || pooledSize + size > POOL_LIMIT) return;
  pooledSize += size;
  pool[31 - Math.clz32(size)]?.push(block);
}

/** A growing run of bytes. It holds no memory until it is written to, and none after `release`. */
export class Writer {
  /** Replaced when the writer grows. What was read from the old block stays valid. */
  bytes = EMPTY;
  length = 0;
  private capacity = 0;

  /** `usualSize` is where the next block starts, so that a steady load does not regrow it each time. */
  constructor(private usualSize = 0) {}

  /** Makes room for `size` more bytes. */
  reserve(size: number): DataView {
    if (this.length + size > this.capacity) this.grow(this.length + size);
    return this.bytes.view;
  }

  private grow(size: number): void {
    const block = takeBlock(Math.max(size, this.usualSize));
    copyBytes(this.bytes, 0, this.length, block, 0);
    this.bytes = block;
    this.capacity = block.buffer.length;
  }

  byte(value: number): void {
    this.reserve(1).setUint8(this.length++, value);
  }

  copy(from: Bytes, start: number, end: number): void {
    this.reserve(end - start);
    copyBytes(from, start, end, this.bytes, this.length);
    this.length += end - start;
  }

  write(content: Uint8Array): void {
    this.reserve(content.length);
    this.bytes.buffer.set(content, this.length);
    this.length += content.length;
  }

  /** Writes UTF-8. */
  text(text: string): void {
    if (text.length <= 32 && this.ascii(text)) return;
    this.reserve(text.length < 4096 ? text.length * 3 : Buffer.byteLength(text));
    this.length += this.bytes.buffer.write(text, this.length);
  }

  private ascii(text: string): boolean {
    const view = this.reserve(text.length);
    const at = this.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code >= 0x80) return false;
      view.setUint8(at + i, code);
    }
    this.length += text.length;
    return true;
  }

  /** What has been written, without a copy: valid until the writer is rewound or released. */
  get content(): Buffer {
    return this.bytes.buffer.subarray(0, this.length);
  }

  /** Empties the writer and hands its block to the caller, who may `recycle` it. */
  detach(): Bytes {
    const block = this.bytes;
    if (this.capacity > 0) this.usualSize = Math.max(this.length, this.usualSize - (this.usualSize >>> 3));
    this.bytes = EMPTY;
    this.length = this.capacity = 0;
    return block;
  }

  release(): void {
    recycle(this.detach());
  }

  /** Returns a copy of the content, and releases the writer. */
  finish(): Buffer {
    const content = Buffer.from(this.content);
    this.release();
    return content;
  }
}
