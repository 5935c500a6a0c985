import { readdir, readFile, readlink } from "node:fs/promises";
import { ignore } from "../base/waiting.ts";

interface Row {
  readonly port: number;
  readonly inode: string;
  readonly drops: number;
}

async function udpSockets(): Promise<Row[]> {
  const tables = await Promise.all(["udp", "udp6"].map((name) => readFile(`/proc/net/${name}`, "utf8").catch(ignore)));
  return tables
    .flatMap((table) => table?.trim().split("\n").slice(1) ?? [])
    .map((line) => line.trim().split(/\s+/))
    .map((cells) => ({
      port: Number.parseInt(cells[1]?.split(":")[1] ?? "", 16),
      inode: cells[9] ?? "",
      drops: Number(cells[12]),
    }));
}

/**
 * Linux discards datagrams that find a socket's buffer full, and tells only /proc. This gives a function for how many it
 * has discarded at our newest socket on `port` since the last call; on other systems, always 0.
 */
export async function kernelDrops(port: number): Promise<() => Promise<number>> {
  const descriptors = (await readdir("/proc/self/fd").catch(ignore)) ?? [];
  const ours = new Set(await Promise.all(descriptors.map((name) => readlink(`/proc/self/fd/${name}`).catch(ignore))));
  const inodes = (await udpSockets()).filter((row) => row.port === port && ours.has(`socket:[${row.inode}]`));
  const inode = String(Math.max(...inodes.map((row) => Number(row.inode))));
  let counted = 0;
  return async () => {
    const fresh = Math.max(0, ((await udpSockets()).find((row) => row.inode === inode)?.drops ?? 0) - counted);
    counted += fresh;
    return fresh;
  };
}
