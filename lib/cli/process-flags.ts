// The flags that are about the process: whose it is, and whether it stays in the foreground.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";

/** Marks the process that `--daemon` started, and its workers. */
const DETACHED = "ROUTER_DETACHED";

export interface ProcessFlags {
  readonly user?: string;
  readonly group?: string;
  readonly umask?: number;
  readonly daemon?: string;
}

const idOrName = (text: string) => (/^\d+$/.test(text) ? Number(text) : text);

/** Gives up root's groups for the user's. */
function joinGroupsOf(user: string | number): void {
  // Node tells only of the effective user.
  process.seteuid?.(user);
  const { username, gid } = userInfo();
  process.seteuid?.(0);
  (process as { initgroups?(user: string, group: number): void }).initgroups?.(username, gid);
  process.setgid?.(gid);
}

export function changeIdentity({ user, group, umask }: ProcessFlags): void {
  if (umask !== undefined) process.umask(umask);
  if (user && process.getuid?.() === 0) joinGroupsOf(idOrName(user));
  if (group) process.setgid?.(idOrName(group));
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
