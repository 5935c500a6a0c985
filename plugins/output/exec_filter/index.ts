import { chunkContent, defineOutput, type Formatter, ignore, loadCommands, param } from "../../../lib/index.ts";
import { Child, type ChildOptions } from "./child.ts";

const { Command, commandFeed, commandFormatter, commandInputParams, commandOutputParams } = await loadCommands();

/** A child is also retired after this much, which bounds what a crash can repeat. */
const MOST_BYTES = 32 << 20;
const MOST_CHUNKS = 512;
/** For this long after a failure, each write gets a child to itself, so that the guilty events can be found. */
const WARY_MS = 60_000;

function withoutPrefix(formatter: Pick<Formatter, "format">, prefix: string): Pick<Formatter, "format"> {
  return {
    format(event, out) {
      const { tag } = event;
      if (tag.startsWith(`${prefix}.`)) event.tag = tag.slice(prefix.length + 1);
      formatter.format(event, out);
    },
  };
}

export default defineOutput({
  type: "exec_filter",
  summary: "Writes events to a command's standard input, and emits what it prints as new events.",
  params: {
    command: param.name("The command, for /bin/sh. At the end of its input it must exit with status 0.").secret(),
    num_children: param.integer("How many copies of it take turns.", 1).default(1),
    child_lifetime: param
      .duration("After this long a child's input is ended, and a new one takes over. Its exit confirms its events.")
      .default("5m"),
    command_timeout: param
      .duration("A child with work to do that shows no sign of life for this long is ended, and its work is repeated.")
      .default(270),
    remove_prefix: param.name("Is taken off the tags that the command is given.").optional(),
    add_prefix: param.name("Goes before the tags that `<extract>` finds.").optional(),
    ...commandInputParams("unixtime"),
    ...commandOutputParams,
    child_respawn: param.ignored("A child is always replaced, and given again what the last one may have missed."),
    suppress_error_log_interval: param.ignored("A repeated warning is logged once in ten seconds."),
  },
  buffer: { flush_mode: "interval", flush_interval: "1" },
  open(settings, context) {
    const { num_children, remove_prefix } = settings;
    const plain = commandFormatter(settings, "unixtime", context);
    const formatter = remove_prefix ? withoutPrefix(plain, remove_prefix) : plain;
    const options: ChildOptions = {
      start: () => Command.start(settings.command, { stdin: "pipe", stdout: "pipe" }, context.log),
      feed: commandFeed(settings, context),
      tag: settings.tag ?? "exec_filter",
      lifeSeconds: settings.child_lifetime,
      patienceSeconds: settings.command_timeout,
      context,
    };
    const seats: (Child | undefined)[] = [];
    let turn = 0;
    let waryUntil = 0;

    function beWary(): void {
      waryUntil = performance.now() + WARY_MS;
      for (const child of seats) child?.retire();
    }

    function startChild(seat: number): Child {
      context.closing.throwIfAborted();
      const child = new Child(options);
      seats[seat] = child;
      child.done.catch(beWary).finally(() => {
        seats[seat] = undefined;
      });
      return child;
    }

    return {
      openWrites: MOST_CHUNKS,
      async write(chunk) {
        const seat = turn++ % num_children;
        // A seat has one child at a time, which keeps events in order and the number of processes down.
        while (seats[seat]?.retired) await seats[seat].done.catch(ignore);
        const child = seats[seat] ?? startChild(seat);
        child.send(chunkContent(chunk, formatter), chunk.size);
        const isFull = child.size >= MOST_BYTES || child.chunks * num_children >= MOST_CHUNKS;
        // The rest of a split chunk would have to wait out the child's life.
        if (isFull || !chunk.isWhole || performance.now() < waryUntil) child.retire();
        await child.done;
      },
      // The router is about to stop, and waits for every write.
      flush: beWary,
      close() {
        for (const child of seats) child?.abandon("the router is stopping");
        return Promise.allSettled(seats.map((child) => child?.done));
      },
    };
  },
});
