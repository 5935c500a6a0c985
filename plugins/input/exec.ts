import { type Command, defineInput, loadCommands, loadLines, messageOf, param } from "../../lib/index.ts";

const commands = await loadCommands();
const { encodingNamed } = await loadLines();

export default defineInput({
  type: "exec",
  summary: "Runs a command, once or at intervals, and reads events from what it prints.",
  params: {
    command: param.name("The command, for /bin/sh.").secret(),
    run_interval: param
      .duration("Runs it this often, one run at a time. Without this it runs once, at start.")
      .optional(),
    connect_mode: param.choice("Whether standard error is read too.", ["read", "read_with_stderr"]).default("read"),
    encoding: param.name("The encoding of what it prints. By default, UTF-8.").map(encodingNamed).optional(),
    ...commands.commandOutputParams,
  },
  open(settings, context) {
    const { log, closing } = context;
    const feed = commands.commandFeed(settings, context);
    const line = settings.connect_mode === "read" ? settings.command : `exec 2>&1\n${settings.command}`;
    let running: Promise<void> | undefined;

    async function read(command: Command): Promise<void> {
      const stop = () => command.stop();
      closing.addEventListener("abort", stop);
      try {
        if (closing.aborted) await stop();
        await feed.read(command.stdout, { tag: settings.tag ?? "exec" });
        const failure = await command.failure;
        if (failure && !closing.aborted) throw new Error(failure);
      } catch (error) {
        await stop();
        throw error;
      } finally {
        closing.removeEventListener("abort", stop);
      }
    }

    function run(): Promise<void> {
      running = commands.Command.start(line, { stdout: "pipe" }, log)
        .then(read)
        .catch((error: unknown) => log.warnRarely("a run failed", { reason: messageOf(error) }));
      return running;
    }

    if (settings.run_interval) context.every(settings.run_interval, run);
    return {
      start() {
        if (!settings.run_interval) run();
      },
      close: () => running,
    };
  },
});
