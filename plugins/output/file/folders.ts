import { constants, existsSync } from "node:fs";
import { access, chmod, mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { syncToDevice, type Template } from "../../../lib/index.ts";

export const failedWith = (error: unknown, ...codes: string[]): boolean =>
  codes.includes((error as NodeJS.ErrnoException).code ?? "");

/** A stated mode is set exactly, whatever the umask. */
export async function makeFolder(path: string, mode: number | undefined): Promise<void> {
  const topmost = await mkdir(path, { recursive: true, mode: mode ?? 0o755 });
  if (topmost === undefined) return;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) {
    if (mode !== undefined) await chmod(made, mode);
    await syncToDevice(dirname(made), "folder");
  }
}

/** Fails now, and not at the first flush, if nothing could be written. It makes nothing. */
export async function checkWritable({ text, keys }: Template): Promise<void> {
  const varying = text.search(keys.window ? /\$\{|%|\0/ : /\$\{|\0/);
  let path = resolve(varying < 0 ? text : dirname(`${text.slice(0, varying)}x`));
  while (!existsSync(path)) path = dirname(path);
  await access(path, constants.W_OK).catch((cause: unknown) => {
    throw new Error(`${path} cannot be written to`, { cause });
  });
}
