// The built command, as an operator runs it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { readDeadLetters } from "./dead-letters.js";
import { eventually, scratchFolder, writeFiles } from "./scratch.js";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(PROJECT, "dist/lib/cli/main.js");

/** Starts `router ...args` in `folder`, which also holds its state. It is killed when the test ends. */
export function spawnCommand(args, { folder = scratchFolder(), env = {} } = {}) {
  const root = join(folder, "state");
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd: folder,
    env: { ...process.env, ROUTER_ROOT_DIR: root, ...env },
  });
  const command = {
    child,
    folder,
    stdout: "",
    stderr: "",
    /** The exit code, or the signal's name. */
    exited: once(child, "close").then(([code, signal]) => code ?? signal),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return command.exited;
    },
    deadLetters: () => readDeadLetters(root),
  };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      command[name] += text;
    });
  }
  onTestFinished(() => command.stop("SIGKILL"));
  return command;
}

/** Runs `router ...args` to its end. */
export async function runCommand(args, options) {
  const command = spawnCommand(args, options);
  command.child.stdin.end(options?.input);
  const code = await command.exited;
  return { ...command, code };
}

/** Runs a configuration, in which `%DIR%` is the scratch folder, and waits until it is running. */
export async function startCommand(config, { files = {}, folder = scratchFolder(), args = [], env } = {}) {
  writeFiles(folder, { ...files, "test.conf": config.replaceAll("%DIR%", folder) });
  const command = spawnCommand(["-c", "test.conf", ...args], { folder, env });
  await Promise.race([eventually(() => expect(command.stderr).toContain("is now running")), command.exited]);
  expect(command.stderr).toContain("is now running");
  return command;
}
