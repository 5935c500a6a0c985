// Turns messages into events, and sees to those that cannot be read.
import { messageOf } from "../event/bad-input.ts";
import type { Mark } from "../event/batch-writer.ts";
import type { Event } from "../event/event.ts";
import { packMapHeader, packString, packStringBytes } from "../event/pack.ts";
import type { Text } from "../event/text.ts";
import { type EventTime, now } from "../event/time.ts";
import type { Context } from "../plugin/context.ts";
import type { Parser } from "../plugin/definitions.ts";
import { BlockText } from "./block-text.ts";
import type { Message, Messages } from "./messages.ts";

export interface ParsingOptions {
  readonly parser: Parser;
  /** Is called for each message in the parser's place, by an input that strips a prefix or chooses the tag. */
  readonly parse?: Parser["parse"] | undefined;
  /** Emits what cannot be parsed as `{"unmatched_line": ...}`. Otherwise that goes to `@ERROR` or the dead letters. */
  readonly emitUnmatched?: boolean | undefined;
  /** The sender is told that even what cannot be parsed has arrived, so its dead letter is never evicted. */
  readonly acknowledged?: boolean;
  /** The tag of those events, if it is not the origin's. */
  readonly unmatchedTag?: string | undefined;
}

function isBlank(view: DataView, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    const byte = view.getUint8(at);
    if (byte !== 0x20 && byte !== 0x09 && byte !== 0x0a && byte !== 0x0d) return false;
  }
  return true;
}

function addMark(event: Event, mark: string): void {
  const tags = event.get("tags") ?? [];
  const list = Array.isArray(tags) ? tags : [tags];
  if (!list.includes(mark)) event.set("tags", [...list, mark]);
}

export class MessageParser {
  private readonly text = new BlockText();
  private readonly reader: Pick<Parser, "parse">;
  /** Outlives a try that the watchdog cuts short, which may leave events behind. */
  private beforeTry: Mark | undefined;

  /** `mark` is added to the `tags` of events made from several lines. */
  constructor(
    private readonly context: Context,
    private readonly options: ParsingOptions,
    private readonly mark?: string,
  ) {
    this.reader = options.parse ? { parse: options.parse } : options.parser;
  }

  /** Whether the parser can read this. No event is kept. */
  accepts(text: Text): boolean {
    const { events } = this.context.router;
    this.beforeTry ??= events.mark();
    const failure = this.tryToParse(text, "", now());
    events.rewind(this.beforeTry);
    this.beforeTry = undefined;
    return failure === undefined;
  }

  /** Adds the events to the context's router, and clears `messages`. */
  parse(messages: Messages): void {
    const { events } = this.context.router;
    const { parser, emitUnmatched } = this.options;
    const { source } = messages;
    const { text } = this;
    if (this.beforeTry) events.rewind(this.beforeTry);
    this.beforeTry = undefined;
    const skipsBlanks = !parser.keepsBlankLines && !parser.binary;
    const time = now();
    const first = events.mark();
    const before = { count: 0, size: 0, index: -1 };
    text.useBlock(source, messages.end);
    messages.each(parser, (message, index) => {
      if (before.index === index) events.rewind(before);
      before.count = events.count;
      before.size = events.size;
      before.index = index;
      const { start, end, origin } = message;
      if (!(skipsBlanks && isBlank(source.view, start, end)))
        message.failure ??= this.tryToParse(text.load(source, start, end), origin.tag, time);
      if (message.failure !== undefined) {
        events.rewind(before);
        if (emitUnmatched) this.addUnmatched(text.load(source, start, end), origin.tag, time);
      }
      message.eventsAfter = events.count;
    });
    text.useBlock(undefined, 0);
    try {
      this.finish(messages, first);
    } finally {
      messages.clear();
    }
  }

  /** Returns why it failed, if it did. */
  private tryToParse(text: Text, tag: string, time: EventTime): string | undefined {
    try {
      this.reader.parse(text, this.context.router.events, tag, time);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  private addUnmatched({ source, start, end }: Text, tag: string, time: EventTime): void {
    const { events } = this.context.router;
    const out = events.begin();
    packMapHeader(out, 1);
    packString(out, "unmatched_line");
    packStringBytes(out, source, start, end);
    events.commit(this.options.unmatchedTag ?? tag, time);
  }

  /** What must happen exactly once is done here, out of the watchdog's reach. */
  private finish(messages: Messages, first: Mark): void {
    const { context, mark } = this;
    const { source } = messages;
    let decorated = false;
    for (let index = 0; index < messages.count; index++) {
      const { start, end, origin, lines, failure: reason } = messages.at(index);
      decorated ||= origin.decorate !== undefined || (lines > 1 && mark !== undefined);
      if (reason === undefined) continue;
      if (this.options.emitUnmatched) context.log.warnRarely("a line could not be parsed", { tag: origin.tag, reason });
      else context.rejectUnparsed(origin.tag, { source, start, end }, reason, this.options.acknowledged);
    }
    if (!decorated) return;
    let index = 0;
    let count = first.count;
    context.router.events.edit(first, (event) => {
      let message: Message = messages.at(index);
      while (message.eventsAfter <= count) message = messages.at(++index);
      count++;
      if (mark !== undefined && message.lines > 1) addMark(event, mark);
      message.origin.decorate?.(event, message);
    });
  }
}
