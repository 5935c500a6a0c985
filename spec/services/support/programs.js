// Installed programs, and servers made of them. `.ci/install` installs them all.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, vi } from "vitest";
import { freePort, HOST } from "../../support/scratch.js";

const PREFIX = process.env.ROUTER_TEST_PREFIX ?? "/var/tmp/tag-router-services";
const PATIENCE_MS = 200_000;

/** The path of a program: under the prefix, on PATH, or, if `name` is absolute, just there. `source` names its package. */
export function findProgram(name, source) {
  const folders = [join(PREFIX, "bin"), ...process.env.PATH.split(delimiter), "/usr/sbin"];
  const found = (name.startsWith("/") ? [name] : folders.map((folder) => join(folder, name))).find(existsSync);
  if (found) return found;
  throw new Error(
    `${name} is not installed. Run .ci/install, or install ${source} and put it on PATH or under $ROUTER_TEST_PREFIX.`,
  );
}

/** `eventually`, with the patience that a real server needs. */
export function patiently(check) {
  return vi.waitFor(check, { timeout: PATIENCE_MS, interval: 100 });
}

async function acceptsConnections({ port }) {
  const socket = net.connect(port, HOST);
  await once(socket, "connect").finally(() => socket.destroy());
}

/** A server that keeps its `port` and its `folder` through any number of stops and starts. */
class Server {
  /** All that it has printed. */
  output = "";
  #child;
  #exited;
  #command;

  constructor(recipe, port) {
    this.recipe = recipe;
    this.program = findProgram(recipe.program, recipe.source);
    this.port = port;
    this.url = `http://${HOST}:${port}`;
    this.folder = mkdtempSync(join(tmpdir(), "router-service-"));
  }

  /** Resolves when the server is ready, and throws with its output if it dies first or never gets there. */
  async start() {
    this.#command ??= await this.recipe.command(this);
    const { args = [], env, ...options } = this.#command;
    const child = spawn(this.program, args.map(String), {
      cwd: this.folder,
      env: { ...process.env, ...env },
      ...options,
    });
    this.#child = child;
    this.#exited = once(child, "close");
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        this.output += text;
      });
    }
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      try {
        return await (this.recipe.ready ?? acceptsConnections)(this);
      } catch (cause) {
        if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
          throw new Error(`${this.recipe.program} did not start:\n${this.output.slice(-4000)}`, { cause });
        }
        await sleep(100);
      }
    }
  }

  async stop(signal = "SIGTERM") {
    this.#child?.kill(signal);
    await this.#exited;
  }

  async restart(signal) {
    await this.stop(signal);
    await this.start();
  }

  async remove() {
    await this.stop("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/**
 * A server for the tests of this file, or of this `describe`: started before the first, removed after the last.
 * Use it as `const mongo = await useServer(recipe)`. A recipe has:
 * - `program` and `source`, as for `findProgram`;
 * - `command(server)`, called once, which may fill `server.folder`, and gives `{ args, env }` and any other option of `spawn`;
 * - `ready(server)`, which throws until the server can be used. Without it, the port must accept a connection.
 */
export async function useServer(recipe) {
  const server = new Server(recipe, await freePort());
  beforeAll(() => server.start());
  afterAll(() => server.remove());
  return server;
}
