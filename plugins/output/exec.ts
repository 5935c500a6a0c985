import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chunkContent, defineOutput, loadCommands, milliseconds, param, unlessAborted } from "../../lib/index.ts";

const { Command, commandFormatter, commandInputParams } = await loadCommands();

export default defineOutput({
  type: "exec",
  summary: "Runs a command for each chunk, with the path of a file that holds its events.",
  params: {
    command: param.name("The command, for /bin/sh. The path is added as its last argument.").secret(),
    command_timeout: param.duration("A command that takes longer is ended, and its chunk is tried again.").default(270),
    ...commandInputParams("string"),
  },
  buffer: {},
  open(settings, context) {
    const { inject, command_timeout } = settings;
    // Here alone, Fluentd writes times in UTC unless told otherwise.
    const zoned = inject && { ...inject, utc: inject.utc ?? !inject.localtime };
    const formatter = commandFormatter({ ...settings, inject: zoned }, "string", context);
    const writes = new Set<Promise<void>>();

    async function run(path: string, signal: AbortSignal): Promise<void> {
      const command = await Command.start(`${settings.command.trimEnd()} "$1"`, { args: [path] }, context.log);
      let timer: NodeJS.Timeout | undefined;
      const late = new Promise<string>((resolve) => {
        timer = setTimeout(resolve, milliseconds(command_timeout), "the command took longer than command_timeout");
      });
      const outcome = Promise.race([command.failure, late]).finally(() => clearTimeout(timer));
      await unlessAborted(outcome, signal);
      const failure = signal.aborted ? "the router is stopping" : await outcome;
      if (failure === undefined) return;
      await command.stop();
      throw new Error(failure);
    }

    return {
      async write(chunk) {
        const folder = await mkdtemp(join(tmpdir(), "router-exec-"));
        const path = join(folder, chunk.id);
        const written = writeFile(path, chunkContent(chunk, formatter), { mode: 0o600 })
          .then(() => run(path, chunk.signal))
          .finally(() => rm(folder, { recursive: true, force: true }));
        writes.add(written);
        await written.finally(() => writes.delete(written));
      },
      close: () => Promise.allSettled(writes),
    };
  },
});
