import type { BatchWriter } from "../event/batch-writer.ts";
import type { Event } from "../event/event.ts";
import type { Packable, Value } from "../event/value.ts";
import { type Kept, keepEvent, loadKept, reviveEvent, saveKept } from "./kept.ts";

const EVENT_OVERHEAD = 32;

/** Whole events of one tag, oldest first. */
export class HeldEvents {
  size = 0;
  private events: Kept[] = [];
  /** How many at the front are gone. Shifting a long array would copy all of it. */
  private gone = 0;

  get count(): number {
    return this.events.length - this.gone;
  }

  add(event: Event): this {
    return this.push(keepEvent(event));
  }

  private push(kept: Kept): this {
    this.events.push(kept);
    this.size += kept.length + EVENT_OVERHEAD;
    return this;
  }

  dropOldest(): void {
    this.size -= (this.events[this.gone] as Kept).length + EVENT_OVERHEAD;
    this.events[this.gone++] = "";
    if (this.gone < this.count) return;
    this.events = this.events.slice(this.gone);
    this.gone = 0;
  }

  /** Valid until the next event is revived. */
  oldest(tag: string): Event {
    return reviveEvent(tag, this.events[this.gone] as Kept);
  }

  emit(tag: string, out: BatchWriter, edit?: (event: Event) => void): void {
    for (const kept of this.events.slice(this.gone)) {
      const event = reviveEvent(tag, kept);
      edit?.(event);
      out.addEvent(event);
    }
  }

  save(): Packable {
    return this.events.slice(this.gone).map(saveKept);
  }

  static load(saved: Value): HeldEvents {
    return (saved as Value[]).reduce<HeldEvents>((held, event) => held.push(loadKept(event)), new HeldEvents());
  }
}
