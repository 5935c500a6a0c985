// Joins the lines of an event that has several, such as a stack trace.
import type { Text } from "../event/text.ts";
import { Writer } from "../event/writer.ts";
import { BlockText } from "./block-text.ts";
import { type Limits, Messages, type Origin } from "./messages.ts";

export interface JoinRule extends Limits {
  /** Whether this line is the first of an event. */
  readonly starts?: ((line: Text) => boolean) | undefined;
  /** Whether this line is the last of an event. */
  readonly ends?: ((line: Text) => boolean) | undefined;
  /** Whether the lines so far make a whole event. */
  readonly isWhole?: ((lines: Text) => boolean) | undefined;
  /** Lines that follow no first line are not joined to each other. */
  readonly needsStart?: boolean;
  /** An event ends at this many lines, and the next line starts another. */
  readonly mostLines: number;
  /** An event ends when no line has come for this long. */
  readonly waitSeconds: number;
  /** Added to the `tags` of an event that has more than one line. */
  readonly mark?: string | undefined;
}

const NEWLINE = 10;

// Joining is synchronous, so all streams share these.
const text = new BlockText();
const copies = new Messages();
const joined = new Messages();
const endsEvent: boolean[] = [];
const eventStart: number[] = [];

/** Holds the unfinished event of one stream. */
export class Joiner {
  /** The lines in hand, with a newline between each two. */
  private held = new Writer();
  private heldLines = 0;
  /** Where they start in the stream. */
  offset = 0;

  constructor(
    private readonly rule: JoinRule,
    private readonly origin: Origin,
    private readonly limit: number,
    private readonly deliver: (messages: Messages) => void,
  ) {}

  get holding(): boolean {
    return this.heldLines > 0;
  }

  /** Delivers the events that these lines finish. */
  add(lines: Messages): void {
    const { held } = this;
    for (let index = 0; index < lines.count; index++) {
      const { start, end, offset } = lines.at(index);
      if (this.holding || index > 0) held.byte(NEWLINE);
      copies.add(this.origin, held.length, held.length + end - start, offset);
      held.copy(lines.source, start, end);
    }
    this.judge();
    let start = 0;
    for (let index = 0; index < copies.count; index++) {
      const line = copies.at(index);
      if (line.lines === 1) {
        this.finish(start, line.start - 1);
        start = line.start;
        this.offset = line.offset;
      }
      this.heldLines = line.lines;
      if (endsEvent[index]) this.finish(start, line.end);
    }
    copies.clear();
    this.handOver(start);
  }

  /** Ends the event in hand. */
  flush(): void {
    this.finish(0, this.held.length);
    this.handOver(0);
  }

  /** Numbers each line within its event. It changes nothing else, as the watchdog may make it start a line again. */
  private judge(): void {
    const { rule } = this;
    const { bytes, length } = this.held;
    text.useBlock(bytes, length);
    copies.each(rule, (line, index) => {
      const before = index === 0 ? this.heldLines : endsEvent[index - 1] ? 0 : copies.at(index - 1).lines;
      const earlierStart = index === 0 ? 0 : (eventStart[index - 1] as number);
      const ranAway = line.failure !== undefined;
      text.load(bytes, line.start, line.end);
      const starts = !ranAway && rule.starts?.(text) === true;
      const first = starts || before === 0 || line.end - earlierStart > this.limit;
      const start = first ? line.start : earlierStart;
      line.lines = first ? 1 : before + 1;
      eventStart[index] = start;
      endsEvent[index] =
        ranAway ||
        line.lines >= rule.mostLines ||
        (first && !starts && rule.needsStart === true) ||
        (rule.ends?.(text) ?? rule.isWhole?.(text.load(bytes, start, line.end)) ?? false);
    });
    text.useBlock(undefined, 0);
  }

  private finish(start: number, end: number): void {
    if (this.holding) joined.add(this.origin, start, end, this.offset, this.heldLines);
    this.heldLines = 0;
  }

  /** Delivers the finished events, and keeps what starts at `keptFrom` if an event is unfinished. */
  private handOver(keptFrom: number): void {
    const { held } = this;
    joined.source = held.bytes;
    this.deliver(joined);
    if (!this.holding) held.release();
    else if (keptFrom > 0) {
      // Not in place: each of many quiet streams would keep a block as large as its largest read.
      this.held = new Writer();
      this.held.copy(held.bytes, keptFrom, held.length);
      held.release();
    }
  }
}
