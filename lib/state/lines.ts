import type { Event } from "../event/event.ts";
import type { EventTime } from "../event/time.ts";
import type { Packable, Value } from "../event/value.ts";
import { type Kept, keepEvent, loadKept, reviveEvent, reviveText, saveKept } from "./kept.ts";

const LINE_OVERHEAD = 32;

/** Lines on their way to being one event. They are joined as bytes, since a split may fall inside a character. */
export class HeldLines {
  readonly lines: Kept[] = [];
  /** The lines' own size. */
  bytes = 0;

  private constructor(
    private readonly first: Kept,
    /** The key that holds the line. */
    readonly key: string,
    public lastTime: EventTime,
  ) {}

  /** The joined event will have the fields of this one. Its line is yet to be added. */
  static from(first: Event, key: string): HeldLines {
    return new HeldLines(keepEvent(first), key, first.time);
  }

  get size(): number {
    return this.first.length + this.bytes + this.lines.length * LINE_OVERHEAD;
  }

  add(line: Kept, place = this.lines.length): void {
    if (place === this.lines.length) this.lines.push(line);
    else this.lines.splice(place, 0, line);
    this.bytes += line.length;
  }

  /** The first event, with all the lines in it. Valid until the next event is revived. */
  join(tag: string, separator: Kept): Event {
    const event = reviveEvent(tag, this.first);
    if (this.lines.length > 1) event.set(this.key, reviveText(this.lines.join(separator)));
    return event;
  }

  save(): Packable {
    const { seconds, nanoseconds } = this.lastTime;
    return [saveKept(this.first), this.key, seconds, nanoseconds, this.lines.map(saveKept)];
  }

  static load(saved: Value): HeldLines {
    const [first, key, seconds, nanoseconds, lines] = saved as [Value, string, number, number, Value[]];
    const held = new HeldLines(loadKept(first), key, { seconds, nanoseconds });
    for (const line of lines) held.add(loadKept(line));
    return held;
  }
}
