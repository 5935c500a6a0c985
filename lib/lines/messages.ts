import { Bytes } from "../event/bytes.ts";
import type { Event } from "../event/event.ts";
import { watch } from "../lang/watchdog.ts";

/** Where messages come from: a file, a connection, a sender. */
export interface Origin {
  readonly tag: string;
  /** Adds the origin's own keys to each event, those of unmatched lines included. */
  readonly decorate?: ((event: Event, message: Message) => void) | undefined;
}

const NOWHERE: Origin = { tag: "" };
const NOTHING = Bytes.of("");

/** What a parser is given in one call. The object is reused. */
export class Message {
  start = 0;
  end = 0;
  /** Where it starts in its stream, in bytes. */
  offset = 0;
  /** How many lines were joined to make it. */
  lines = 1;
  origin = NOWHERE;
  /** How many events had been gathered once it was parsed. */
  eventsAfter = 0;
  /** Why it could not be parsed. */
  failure: string | undefined;
}

/** Messages that lie in one block of bytes, in order. */
export class Messages {
  source = NOTHING;
  count = 0;
  private readonly all: Message[] = [];

  add(origin: Origin, start: number, end: number, offset: number, lines = 1): Message {
    if (this.count === this.all.length) this.all.push(new Message());
    const message = this.at(this.count++);
    message.origin = origin;
    message.start = start;
    message.end = end;
    message.offset = offset;
    message.lines = lines;
    message.failure = undefined;
    return message;
  }

  at(index: number): Message {
    return this.all[index] as Message;
  }

  /** Where the last one ends. */
  get end(): number {
    return this.count === 0 ? 0 : this.at(this.count - 1).end;
  }

  clear(): void {
    this.count = 0;
    this.source = NOTHING;
  }

  /**
   * Calls `step` for each message, under the watchdog unless the work is `bounded`. A step may be cut short anywhere
   * and called again. When it has run away, that call finds the reason in the message's `failure`.
   */
  each({ bounded, timeout }: Limits, step: (message: Message, index: number) => void): void {
    let index = 0;
    const resume = () => {
      for (; index < this.count; index++) step(this.at(index), index);
    };
    const abandon = (reason: string) => {
      if (index < this.count) this.at(index).failure = reason;
    };
    if (bounded) resume();
    else if (this.count > 0) watch({ resume, position: () => index, abandon }, timeout);
  }
}

export interface Limits {
  readonly bounded?: boolean | undefined;
  readonly timeout?: number | undefined;
}
