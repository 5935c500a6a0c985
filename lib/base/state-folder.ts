import { closeSync, existsSync, mkdirSync, openSync, statfsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Takes a lock that the system drops with the process, however that ends. Closing the descriptor releases it. */
export function tryLock(descriptor: number): boolean {
  return createRequire(import.meta.url)("fs-native-extensions").tryLock(descriptor);
}

/** Opens and locks a file, or throws. */
export function lockFile(path: string, what: string): number {
  const descriptor = openSync(path, "a", PRIVATE_FILE);
  if (tryLock(descriptor)) return descriptor;
  closeSync(descriptor);
  throw new Error(`${what} is in use by another router`);
}

const MOST_RESERVED = 64 << 20;

/** A folder of state that one process has to itself. It is made when it is first needed. */
export class StateFolder {
  private lock: number | undefined;
  private spare = 0;
  private measuredAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly path: string,
    private readonly options: { readonly mode?: number | undefined; readonly onOpen?: () => void } = {},
  ) {}

  get exists(): boolean {
    return existsSync(this.path);
  }

  file(name: string): string {
    return join(this.path, name);
  }

  /** Makes and locks the folder, unless that is done. */
  open(): this {
    if (this.lock !== undefined) return this;
    mkdirSync(this.path, { recursive: true, mode: this.options.mode ?? PRIVATE_FOLDER });
    this.lock = lockFile(this.file("lock"), this.path);
    this.options.onOpen?.();
    return this;
  }

  /** Makes and locks the folder again if something else has removed it. Failing that, the next write reports why. */
  restore(): void {
    if (this.exists) return;
    this.close();
    try {
      this.open();
    } catch {
      // The caller is already retrying a failed write.
    }
  }

  close(): void {
    if (this.lock !== undefined) closeSync(this.lock);
    this.lock = undefined;
  }

  noteWritten(size: number): void {
    this.spare -= size;
  }

  /** Whether the disk is down to the last 5% or 64 MiB, which are left for events already admitted and for others. */
  get diskIsLow(): boolean {
    if (this.lock === undefined) return false;
    const now = performance.now();
    if (now > this.measuredAt + (this.spare > 0 ? 1000 : 10)) {
      this.spare = this.measureSpare();
      this.measuredAt = now;
    }
    return this.spare <= 0;
  }

  private measureSpare(): number {
    try {
      const { bsize, blocks, bavail } = statfsSync(this.path);
      // Some network file systems report no size at all.
      return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize - Math.min(MOST_RESERVED, (blocks * bsize) / 20);
    } catch {
      // The next write meets the same trouble, and reports it.
      return Number.POSITIVE_INFINITY;
    }
  }
}
