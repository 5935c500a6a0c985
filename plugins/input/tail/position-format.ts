// The two state files: Fluentd's pos_file, and the fingerprints beside it. docs/tail.md describes both.
import { existsSync, readFileSync, statSync } from "node:fs";
import { crc32 } from "node:zlib";
import { type Position, START, STATES } from "./identity.ts";
import { isArchive } from "./paths.ts";

export const FINGERPRINTS = ".fingerprints";
const UNWATCHED = 0xffffffffffffffffn;

/** What an earlier run left. */
export interface Saved {
  /** Of two for one file, the first that fits it counts. */
  readonly positions: Position[];
  /** When that run began. A file that was born later and has no position was never read. */
  readonly since: number;
  readonly damaged: boolean;
}

const hex = (value: number | bigint, digits = 16) => value.toString(16).padStart(digits, "0");
const checked = (text: string) => `${hex(crc32(text), 8)} ${text}\n`;

/** Empty for a file that Fluentd need not, or could not, be told of. */
export function fluentdLine({ state, path, offset, inode }: Position): string {
  if (state === "gone" || state === "archive" || /[\t\n]/.test(path)) return "";
  return `${path}\t${hex(offset)}\t${hex(inode)}\n`;
}

export const headerLine = (since: number): string => checked(`tail 1 ${since}`);

export function fingerprintLine(position: Position): string {
  const { state, inode, born, modified, offset, tail, head, headSize, path, location } = position;
  const numbers = [hex(inode), hex(born), hex(modified), hex(offset), tail === undefined ? "--------" : hex(tail, 8)];
  return checked(
    `${state} ${numbers.join(" ")} ${hex(head, 8)} ${hex(headSize, 4)} ${JSON.stringify([path, location])}`,
  );
}

function readFingerprint(text: string): Position | undefined {
  const [name, inode, ...rest] = text.split(" ");
  const state = STATES.find((known) => known === name);
  if (!state) return undefined;
  const [born = 0, modified = 0, offset = 0, tail, head = 0, headSize = 0] = rest.map((n) => Number.parseInt(n, 16));
  const [path, location] = JSON.parse(rest.slice(6).join(" ")) as [string, string];
  const progress = { modified, offset, tail: Number.isNaN(tail) ? undefined : tail, head, headSize };
  return { state, inode: BigInt(`0x${inode}`), born, path, location, ...progress };
}

/** TextDecoder takes off a byte order mark. */
function linesOf(path: string): string[] {
  return new TextDecoder()
    .decode(readFileSync(path))
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "");
}

function readFingerprints(path: string): Saved {
  if (!existsSync(path)) return { positions: [], since: Number.POSITIVE_INFINITY, damaged: false };
  const lines = linesOf(path);
  const sound = lines.filter((line) => checked(line.slice(9)) === `${line}\n`).map((line) => line.slice(9));
  const since = /^tail 1 (\d+)$/.exec(sound[0] ?? "")?.[1];
  return {
    positions: sound.flatMap((line) => readFingerprint(line) ?? []),
    since: Number(since ?? 0),
    damaged: since === undefined || sound.length < lines.length,
  };
}

function readPosFile(file: string, byInode: boolean): { positions: Position[]; damaged: boolean } {
  const modified = Math.floor(statSync(file).mtimeMs);
  const latest = new Map<string | bigint, Position>();
  let damaged = false;
  for (const line of linesOf(file)) {
    const [, path, offsetText, inodeText] = /^([^\t\0]+)\t([\da-f]{16})\t([\da-f]{8,16})\s*$/i.exec(line) ?? [];
    damaged ||= path === undefined;
    if (path === undefined) continue;
    const offset = BigInt(`0x${offsetText}`);
    const inode = BigInt(`0x${inodeText}`);
    if (offset === UNWATCHED || inode === 0n) continue;
    const progress = { ...START, offset: offset > Number.MAX_SAFE_INTEGER ? 0 : Number(offset), tail: undefined };
    const state = isArchive(path) ? "archived" : "current";
    latest.set(byInode ? inode : path, { ...progress, state, path, location: path, inode, born: 0, modified });
  }
  return { positions: [...latest.values()], damaged };
}

const digitsApart = (a: number, b: number) => [...hex(a)].filter((digit, at) => digit !== hex(b)[at]).length;

/** Deleting the pos_file forgets everything, as it does in Fluentd. */
export function readSaved(posFile: string, byInode: boolean): Saved | undefined {
  if (!existsSync(posFile)) return undefined;
  const ours = readFingerprints(posFile + FINGERPRINTS);
  const plain = readPosFile(posFile, byInode);
  const followed = ours.positions.filter(({ state }) => state !== "gone");
  const offsets = new Map(followed.map(({ inode, path, offset }) => [`${inode} ${path}`, offset]));
  // Where the two differ, Fluentd has run in between or somebody has set the position, and that holds. But one wrong
  // digit is more likely damage, and skipping ahead on it would lose lines.
  const changed = plain.positions.filter(({ inode, path, offset }) => {
    const known = offsets.get(`${inode} ${path}`);
    return known === undefined || offset < known || digitsApart(offset, known) > 1;
  });
  const damaged = ours.damaged || plain.damaged;
  // A line that is lost from both files leaves its file to be read from the start.
  const lostLines = ours.damaged || (plain.damaged && ours.since === Number.POSITIVE_INFINITY);
  return { positions: [...changed, ...ours.positions], since: lostLines ? 0 : ours.since, damaged };
}
