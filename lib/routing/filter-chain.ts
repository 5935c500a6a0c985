import type { Counters } from "../base/counters.ts";
import { messageOf } from "../event/bad-input.ts";
import { type Batch, bothReceipts, type Receipt } from "../event/batch.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import { Event } from "../event/event.ts";
import { type Interruptible, watch } from "../lang/watchdog.ts";

/** One filter, with the ways out that it has beside going on. */
export interface Step {
  /** Returns false to drop the event. */
  readonly apply: (event: Event) => unknown;
  /** Cannot run for long on one event, so needs no watchdog. */
  readonly bounded: boolean;
  /** Called when a pass gets no receipt. */
  readonly forget?: (() => void) | undefined;
  readonly counters: Pick<Counters, "eventsIn" | "eventsOut" | "filtered">;
  /** Events that leave the pass here, to meet the rules after this step in a pass of their own. */
  readonly detour: BatchWriter;
  readonly outlet: {
    reject(event: Event, reason: string): void;
    settle(): Receipt;
    admits(): boolean;
  };
}

/** Takes batches through steps in one pass: each record is indexed once and written once, if at all. */
export class FilterChain implements Interruptible {
  private readonly bounded: boolean;
  private event: Event | undefined;
  private readonly survivors = new BatchWriter();

  // The place in the pass, kept here so that it outlives an interruption by the watchdog.
  private batches: readonly Batch[] = [];
  private batchIndex = 0;
  private at = 0;
  private seen = 0;
  /** -1 between events. */
  private stepIndex = -1;
  /** While every event has come through unchanged, nothing is copied. */
  private untouched = true;
  private seenBeforeBatch = 0;

  constructor(
    private readonly steps: readonly Step[],
    private readonly deliver: (batches: readonly Batch[]) => Receipt,
  ) {
    this.bounded = steps.every((step) => step.bounded);
  }

  admits(): boolean {
    return this.steps.every((step) => step.outlet.admits());
  }

  run(batches: readonly Batch[]): Receipt {
    if (this.steps.length === 0) return this.deliver(batches);
    this.batches = batches;
    this.batchIndex = this.seen = this.seenBeforeBatch = 0;
    this.at = batches[0]?.start ?? 0;
    this.untouched = true;
    if (this.bounded) this.resume();
    else watch(this);
    this.batches = [];
    let receipt = this.untouched
      ? this.deliver(batches)
      : this.survivors.drain((kept) => (kept.length > 0 ? this.deliver(kept) : undefined));
    // An event that left at a later step is older than any that left at an earlier one.
    for (let index = this.steps.length - 1; index >= 0; index--)
      receipt = bothReceipts(receipt, this.steps[index]?.outlet.settle());
    for (const { forget } of this.steps) if (forget) receipt?.catch(forget);
    return receipt;
  }

  resume(mustPause?: () => boolean): void {
    this.event ??= new Event();
    const { event } = this;
    if (this.stepIndex >= 0) {
      event.rollback();
      this.finish(event, this.applySteps(event));
    }
    for (let batch = this.batches[this.batchIndex]; batch; batch = this.batches[this.batchIndex]) {
      while (this.at < batch.end) {
        event.load(batch.tag, batch.source, this.at).checkpoint();
        this.stepIndex = 0;
        this.finish(event, this.applySteps(event));
        // A filter with state must not see an event twice just because the batch is long.
        if (this.seen % 8 === 0 && mustPause?.()) return;
      }
      this.seenBeforeBatch = this.seen;
      this.at = this.batches[++this.batchIndex]?.start ?? 0;
    }
  }

  position(): number {
    return this.seen * (this.steps.length + 2) + this.stepIndex;
  }

  abandon(reason: string): void {
    const { event } = this;
    const step = this.steps[this.stepIndex];
    if (!event || !step) return;
    event.rollback();
    step.outlet.reject(event, reason);
    this.finish(event, false);
  }

  /** Returns whether the event came out at the end. */
  private applySteps(event: Event): boolean {
    const { tag } = event;
    for (; this.stepIndex < this.steps.length; this.stepIndex++) {
      const step = this.steps[this.stepIndex] as Step;
      step.counters.eventsIn++;
      try {
        if (step.apply(event) === false) {
          step.counters.filtered++;
          return false;
        }
      } catch (error) {
        event.rollback();
        step.outlet.reject(event, messageOf(error));
        return false;
      }
      // Once a step has emitted events of its own, those that follow take the same way, to stay in order.
      if (step.detour.count > 0 || event.tag !== tag) {
        step.detour.addEvent(event);
        return false;
      }
      step.counters.eventsOut++;
      event.checkpoint();
    }
    return true;
  }

  private finish(event: Event, survived: boolean): void {
    const { end } = event;
    if (this.untouched && (!survived || event.changed)) this.copyEarlierEvents();
    if (survived && !this.untouched) this.survivors.addEvent(event);
    this.at = end;
    this.seen++;
    this.stepIndex = -1;
  }

  private copyEarlierEvents(): void {
    const { tag, source, start } = this.batches[this.batchIndex] as Batch;
    for (const batch of this.batches.slice(0, this.batchIndex)) this.survivors.addBatch(batch);
    this.survivors.addEntries(tag, source, start, this.at, this.seen - this.seenBeforeBatch);
    this.untouched = false;
  }
}
