import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

export const HOST = "127.0.0.1";

/** A folder that is removed when the test ends, with `files` in it. */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "router-spec-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

// Below the range that the system hands out by itself, so that no other socket takes a port before its test does.
let nextPort = 20_000 + ((process.pid * 97) % 12_000);

export async function freePort() {
  const port = nextPort++;
  const server = net.createServer().listen(port, HOST);
  if (!(await once(server, "listening").catch(() => false))) return freePort();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Retries `check` until it stops throwing. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 30_000, interval: 10 });
}
