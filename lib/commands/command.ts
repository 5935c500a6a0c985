import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Log } from "../base/log.ts";
import { ignore, unlessAborted } from "../base/waiting.ts";

export interface CommandOptions {
  /** They reach the shell as `$1` and so on, and so are never read as its syntax. */
  readonly args?: readonly string[];
  readonly stdin?: "pipe";
  readonly stdout?: "pipe";
}

const KEPT_OF_ERRORS = 400;
/** Plugins have a second to close. */
const GRACE_MS = 700;
const LAST_WORDS_MS = 100;

/** A shell command from the configuration, in a process group of its own. It may hold secrets, so it is never logged. */
export class Command {
  /** Settles when the shell has exited: with undefined after success, else with what went wrong. */
  readonly failure: Promise<string | undefined>;
  private errors = "";

  static async start(line: string, options: CommandOptions, log: Log): Promise<Command> {
    const { args = [], stdin = "ignore", stdout = "ignore" } = options;
    const child = spawn("/bin/sh", ["-c", line, "sh", ...args], { stdio: [stdin, stdout, "pipe"], detached: true });
    await once(child, "spawn");
    return new Command(child, log);
  }

  private constructor(
    private readonly child: ChildProcess,
    log: Log,
  ) {
    const stderr = child.stderr as Readable;
    // A broken pipe shows in how the command ends.
    for (const stream of [child, child.stdin, child.stdout, stderr]) stream?.on("error", ignore);
    stderr.setEncoding("utf8").on("data", (text: string) => {
      log.debug("the command wrote to standard error", { text });
      this.errors = (this.errors + text).slice(-KEPT_OF_ERRORS);
    });
    const errorsRead = new Promise((resolve) => stderr.once("close", resolve));
    this.failure = once(child, "exit").then(async ([code, signal]) => {
      if (code === 0) return undefined;
      await unlessAborted(errorsRead, AbortSignal.timeout(LAST_WORDS_MS));
      const how = signal ? `was ended by ${signal}` : `exited with status ${code}`;
      return `the command ${how}${this.errors.trim() ? `: ${this.errors.trim()}` : ""}`;
    });
  }

  get stdin(): Writable {
    return this.child.stdin as Writable;
  }

  /** Start reading in this turn of the event loop: Node discards the output of a child that exits unread. */
  get stdout(): Readable {
    return this.child.stdout as Readable;
  }

  /** Ends the command and whatever it has started. */
  async stop(): Promise<void> {
    this.signal("SIGTERM");
    await unlessAborted(this.failure, AbortSignal.timeout(GRACE_MS));
    this.signal("SIGKILL");
    await this.failure;
  }

  private signal(name: NodeJS.Signals): void {
    try {
      process.kill(-(this.child.pid as number), name);
    } catch {
      // The whole group has ended already.
    }
  }
}
