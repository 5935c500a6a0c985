import { Counters } from "../base/counters.ts";
import type { LogFields, LogLevel } from "../base/log.ts";
import { ignore } from "../base/waiting.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import type { EventTime } from "../event/time.ts";
import type { Label } from "../routing/label.ts";

/** An output that logs about each log event it gets would feed on itself. This many a second ends that, and floods. */
const MOST_PER_SECOND = 1000;

/** Routes the router's own log lines as events tagged `fluent.LEVEL`. */
export class LogEvents {
  readonly counters = new Counters();
  /** While unset, lines are not routed. */
  label: Label | undefined;
  private readonly events = new BatchWriter();
  private routing = false;
  private second = 0;
  private inThisSecond = 0;

  add(level: LogLevel, time: EventTime, record: LogFields): void {
    const tag = `fluent.${level}`;
    // What is logged while log events are being routed is about them.
    if (this.routing || !this.label?.top.routeFor(tag).output) return;
    this.inThisSecond = time.seconds === this.second ? this.inThisSecond + 1 : 1;
    this.second = time.seconds;
    if (this.inThisSecond > MOST_PER_SECOND) {
      this.counters.drop("log_flood", 1);
      return;
    }
    // Later, as a line may be logged in the middle of another batch's pass.
    if (this.events.count === 0) setImmediate(() => this.flush());
    this.events.add(tag, time, record);
  }

  flush(): void {
    this.routing = true;
    this.events.drain((batches) => {
      for (const batch of batches) {
        const top = this.label?.top;
        // Nobody can be kept waiting for these, and they are in the log anyway.
        if (top?.routeFor(batch.tag).admits(batch.tag)) top.emit([batch])?.catch(ignore);
        else this.counters.drop("log_overflow", batch.count);
      }
    });
    this.routing = false;
  }
}
