// How a file is known again: by its inode, its time of birth, its first bytes, and the bytes before the position.
import { type BigIntStats, readSync, statSync } from "node:fs";
import { crc32 } from "node:zlib";

export const HEAD_SIZE = 1024;
export const TAIL_SIZE = 1024;

export interface Progress {
  readonly offset: number;
  /** The checksum of the file's first `headSize` bytes. */
  readonly head: number;
  readonly headSize: number;
  /** The checksum of the bytes before `offset`. A position that Fluentd wrote has none. */
  readonly tail: number | undefined;
  /** When the file had last changed, in milliseconds. */
  readonly modified: number;
}

export const STATES = ["current", "rotated", "gone", "archive", "archived"] as const;

export interface Position extends Progress {
  readonly state: (typeof STATES)[number];
  /** The path that the source matched. */
  readonly path: string;
  /** Where the file was last seen, after links and renames. */
  readonly location: string;
  readonly inode: bigint;
  /** In milliseconds, or 0 if that is not known. */
  readonly born: number;
}

export const START: Progress = { offset: 0, head: 0, headSize: 0, tail: 0, modified: 0 };

export const idOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

/** Where Node cannot ask for the time of birth, it gives that of the last change for every file. */
let birthsAreKnown = false;

export function birthOf({ birthtimeMs, birthtimeNs, ctimeNs }: BigIntStats): number {
  birthsAreKnown ||= birthtimeNs !== ctimeNs || statSync("/").birthtimeMs !== statSync("/").ctimeMs;
  return birthsAreKnown ? Math.max(0, Number(birthtimeMs)) : 0;
}

/** A deleted file's inode is soon given to another, which is born later. */
export function isSameInode({ inode, born }: Pick<Position, "inode" | "born">, stats: BigIntStats): boolean {
  return stats.ino === inode && (born === 0 || [0, born].includes(birthOf(stats)));
}

/** Undefined if nothing is there. Other failures throw. */
export function statOf(path: string): BigIntStats | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

const scratch = Buffer.allocUnsafeSlow(Math.max(HEAD_SIZE, TAIL_SIZE));

/** Valid until the next call. */
export function firstBytes(descriptor: number): Buffer {
  return scratch.subarray(0, readSync(descriptor, scratch, 0, HEAD_SIZE, 0));
}

/** Valid until the next call. Undefined if the file ends sooner. */
export function bytesBefore(descriptor: number, offset: number): Buffer | undefined {
  const size = Math.min(offset, TAIL_SIZE);
  return readSync(descriptor, scratch, 0, size, offset - size) === size ? scratch.subarray(0, size) : undefined;
}

export function tailAt(descriptor: number, offset: number): number | undefined {
  const bytes = bytesBefore(descriptor, offset);
  return bytes && crc32(bytes);
}

export function startsAlike({ head, headSize }: Progress, first: Buffer): boolean {
  return first.length >= headSize && crc32(first.subarray(0, headSize)) === head;
}
