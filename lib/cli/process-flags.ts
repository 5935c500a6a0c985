// The flags that are about the process: whose it is, and whether it stays in the foreground.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";

/** Marks the process that `--daemon` started, and its workers. */
const DETACHED = "ROUTER_DETACHED";

export interface ProcessFlags {
  readonly user?: string;
  readonly group?: string;
  readonly umask?: number;
  readonly daemon?: string;
}

const idOrName = (text: string) => (/^\d+$/.test(text) ? Number(text) : text);

export function changeIdentity({ user, group, umask }: ProcessFlags): void {
  if (umask !== undefined) process.umask(umask);
  if (user && process.getuid?.() === 0) {
    // Root's groups must not outlast root. Without --group, the user's own is taken to have the user's name.
    process.setgroups?.([]);
    process.setgid?.(idOrName(group ?? user));
  } else if (group) process.setgid?.(idOrName(group));
  if (user) process.setuid?.(idOrName(user));
}

/** Starts this command again in the background, unless this is that process. Returns whether it did. */
export async function detach(pidFile: string): Promise<boolean> {
  if (DETACHED in process.env) {
    // Workers have a channel to their supervisor, whose file it is.
    if (!process.send) process.on("exit", () => rmSync(pidFile, { force: true }));
    return false;
  }
  writeFileSync(pidFile, "");
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    stdio: "ignore",
    env: { ...process.env, [DETACHED]: "1" },
  });
  await once(child, "spawn");
  writeFileSync(pidFile, `${child.pid}\n`);
  return true;
}
