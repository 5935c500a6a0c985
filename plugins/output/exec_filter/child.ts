// A command never says which events it has dealt with. The only proof is that it read its input to the end and exited
// cleanly, so each child has a limited life, and its chunks stay in the buffer until that is over.
import {
  type Command,
  type Context,
  deferred,
  ignore,
  type LineFeed,
  messageOf,
  milliseconds,
  WriteFailure,
} from "../../../lib/index.ts";

export interface ChildOptions {
  readonly start: () => Promise<Command>;
  readonly feed: LineFeed;
  readonly tag: string;
  readonly lifeSeconds: number;
  readonly patienceSeconds: number;
  readonly context: Context;
}

export class Child {
  /** Resolves once the child has ended well and all that it printed is safe. */
  readonly done: Promise<void>;
  /** What it has been given, in bytes of MessagePack and in chunks. */
  size = 0;
  chunks = 0;
  retired = false;

  private readonly command: Promise<Command>;
  /** Chunks are written one after another. */
  private sending: Promise<unknown> = Promise.resolve();
  private inputEnded = false;
  private readonly givenUp = deferred();
  private readonly life: NodeJS.Timeout;
  private readonly patience: NodeJS.Timeout;
  private writing = false;
  /** Some of its input never reached it. */
  private starved = false;

  constructor(private readonly options: ChildOptions) {
    this.command = options.start();
    this.life = setTimeout(() => this.retire(), milliseconds(options.lifeSeconds));
    this.patience = setTimeout(() => this.checkProgress(), milliseconds(options.patienceSeconds));
    this.done = this.command
      .then((command) => this.attend(command))
      .finally(() => {
        this.retired = true;
        clearTimeout(this.life);
        clearTimeout(this.patience);
      });
    this.done.catch(ignore);
  }

  private async attend(command: Command): Promise<void> {
    try {
      await Promise.race([this.givenUp.promise, Promise.all([this.read(command), this.judge(command)])]);
    } catch (error) {
      this.retired = true;
      await command.stop();
      throw error;
    }
  }

  private async read(command: Command): Promise<void> {
    const { feed, tag, context } = this.options;
    command.stdout.on("data", () => this.patience.refresh());
    if (!(await feed.read(command.stdout, { tag }))) throw new Error("what the command printed could not be stored");
    context.closing.throwIfAborted();
  }

  /** A failure may be one event's doing, so the buffer is asked to narrow it down. */
  private async judge(command: Command): Promise<void> {
    const failure = await command.failure;
    if (failure !== undefined) throw new WriteFailure("refused", failure);
    if (!this.inputEnded) throw new WriteFailure("refused", "the command exited before the end of its input");
  }

  private checkProgress(): void {
    const { context, patienceSeconds } = this.options;
    const hasWork = this.inputEnded || this.writing || this.starved;
    // Behind a full buffer the child is not read, and cannot be blamed for stalling.
    if (!hasWork || !context.router.admits()) this.patience.refresh();
    else this.abandon(`the command neither read, printed nor exited for command_timeout (${patienceSeconds} s)`);
  }

  abandon(reason: string): void {
    this.givenUp.reject(new Error(reason));
  }

  send(blocks: AsyncIterable<Buffer>, size: number): void {
    this.size += size;
    this.chunks++;
    this.afterSending(async ({ stdin }) => {
      for await (const block of blocks) {
        this.writing = true;
        this.patience.refresh();
        const broken = await new Promise((resolve) => stdin.write(block, resolve));
        this.writing = false;
        // How the command then ends says more than a broken pipe does.
        if (broken) return this.stopSending();
      }
    });
  }

  private stopSending(): void {
    this.retired = this.starved = true;
  }

  /** Ends the child's input, once it has what was sent. */
  retire(): void {
    if (this.retired) return;
    this.retired = true;
    this.afterSending(({ stdin }) => {
      this.inputEnded = true;
      this.patience.refresh();
      stdin.end();
    });
  }

  private afterSending(work: (command: Command) => unknown): void {
    this.sending = this.sending
      .then(async () => !this.starved && work(await this.command))
      .catch((error: unknown) => {
        this.stopSending();
        this.abandon(messageOf(error));
      });
  }
}
