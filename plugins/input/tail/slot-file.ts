import { closeSync, fdatasyncSync, openSync, renameSync, writeFileSync, writeSync } from "node:fs";

/** A file with a line for each key. A line that keeps its length is changed in place. */
export class SlotFile<Key> {
  private descriptor: number | undefined;
  private readonly slots = new Map<Key, { at: number; size: number }>();

  constructor(
    readonly path: string,
    private readonly mode: number,
  ) {}

  /** Returns false if the line does not fit its slot, and the file must be rewritten. */
  update(key: Key, line: string): boolean {
    const slot = this.slots.get(key);
    if (this.descriptor === undefined || slot?.size !== Buffer.byteLength(line)) return false;
    return writeSync(this.descriptor, line, slot.at) === slot.size;
  }

  /** A crash leaves either the old file or the new one. */
  rewrite(header: string, lines: readonly (readonly [Key, string])[]): void {
    this.close();
    this.slots.clear();
    let at = Buffer.byteLength(header);
    for (const [key, line] of lines) {
      const size = Buffer.byteLength(line);
      this.slots.set(key, { at, size });
      at += size;
    }
    const descriptor = openSync(`${this.path}.new`, "w", this.mode);
    try {
      writeFileSync(descriptor, header + lines.map(([, line]) => line).join(""));
      fdatasyncSync(descriptor);
      renameSync(`${this.path}.new`, this.path);
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
    this.descriptor = descriptor;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}
