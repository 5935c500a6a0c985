import type { Counters } from "../base/counters.ts";
import { until } from "../base/waiting.ts";
import type { Batch, Receipt } from "../event/batch.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import type { Entrance, Route } from "./label.ts";

/** A batch this large gains nothing from waiting for others. */
const LARGE_BATCH = 32 << 10;
/** `ready` waits while more than this is on its way to the disk. */
const MOST_UNRECEIPTED = 8 << 20;

/** How an emitter's plugin gets all of its ways out flushed together. */
export interface Settler {
  /** While true, batches wait for `settleSoon`. */
  readonly held: boolean;
  settleSoon(): Promise<unknown>;
  admits(): boolean;
  admitsFailures(): boolean;
}

/** A plugin's way into a label. */
export class Emitter {
  /**
   * Add events here. An input then calls `submit`; for a filter or an output, the router sends them on when the
   * plugin returns.
   */
  readonly events = new BatchWriter();
  private entrance: Entrance | undefined;
  /** The routes that this emitter has used, each with a tag that takes it. */
  private readonly used = new Map<Route, string>();
  private unreceipted = 0;
  private closed = false;

  constructor(
    private readonly owner: Settler,
    private readonly counters: Counters,
  ) {}

  /** @internal */
  connect(entrance: Entrance): void {
    this.entrance = entrance;
    this.used.clear();
  }

  /** Releases those who wait in `ready`. @internal */
  close(): void {
    this.closed = true;
  }

  /**
   * Whether events with this tag may enter now: false while a buffer on their way is full. Where the tag is not known
   * yet, leave it out to ask about every way that this plugin's events have gone.
   */
  admits(tag?: string): boolean {
    if (tag === undefined) return this.owner.admits();
    return this.owner.admitsFailures() && (this.entrance?.routeFor(tag).admits(tag) ?? false);
  }

  /** @internal */
  admitsAsBefore(): boolean {
    for (const [route, tag] of this.used) if (!route.admits(tag)) return false;
    return true;
  }

  /**
   * Undefined if an input may go on reading now; else a promise of that moment. Once the input is being closed nothing
   * waits any more, so that it can hand in what it has already read.
   */
  ready(tag?: string): Promise<void> | undefined {
    const isReady = () => this.closed || (this.unreceipted + this.events.size <= MOST_UNRECEIPTED && this.admits(tag));
    return isReady() ? undefined : until(isReady);
  }

  /** Sends `events` on at the end of this turn of the event loop, with whatever else arrives in it. */
  submit(): Promise<unknown> {
    return this.owner.settleSoon();
  }

  /** `submit` for a ready-made batch, which is not copied if it is large. */
  emit(batch: Batch): Receipt {
    return batch.size >= LARGE_BATCH && this.events.count === 0 ? this.send([batch]) : this.sendSoon([batch]);
  }

  private sendSoon(batches: readonly Batch[]): Receipt {
    for (const batch of batches) this.events.addBatch(batch);
    return this.submit();
  }

  /** Routes batches at once, unless a reload is under way. */
  send(batches: readonly Batch[]): Receipt {
    if (this.owner.held) return this.sendSoon(batches);
    if (!this.entrance) throw new Error("events were emitted before the router started");
    const { emitted, receipted } = this.counters;
    const { length } = batches;
    let size = 0;
    let count = 0;
    for (const batch of batches) {
      size += batch.size;
      count += batch.count;
    }
    emitted.events += count;
    emitted.bytes += size;
    emitted.batches += length;
    this.counters.eventsOut += count;
    this.counters.bytesOut += size;
    const receipt = this.entrance.emit(batches, (route, tag) => this.used.set(route, tag));
    const ended = () => {
      this.unreceipted -= size;
    };
    const arrived = () => {
      ended();
      receipted.events += count;
      receipted.batches += length;
    };
    this.unreceipted += size;
    if (receipt) receipt.then(arrived, ended);
    else arrived();
    return receipt;
  }

  /** @internal */
  flush(): Receipt {
    return this.events.count === 0 ? undefined : this.events.drain((batches) => this.send(batches));
  }
}
