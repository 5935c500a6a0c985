import { Bytes, type Span } from "./bytes.ts";
import { Event } from "./event.ts";

const idleEvents: Event[] = [];

/**
 * Events of one tag, as checked MessagePack `[time, record]` entries side by side: the forward protocol's packed form.
 * The bytes are lent for the length of the call that receives the batch. Use `clone` to keep them.
 */
export class Batch implements Span {
  constructor(
    readonly tag: string,
    readonly source: Bytes,
    readonly start: number,
    readonly end: number,
    readonly count: number,
  ) {}

  get size(): number {
    return this.end - this.start;
  }

  get entries(): Buffer {
    return this.source.buffer.subarray(this.start, this.end);
  }

  withTag(tag: string): Batch {
    return new Batch(tag, this.source, this.start, this.end, this.count);
  }

  clone(): Batch {
    return new Batch(this.tag, new Bytes(Buffer.from(this.entries)), 0, this.size, this.count);
  }

  /** Edits to the event are seen by `visit` alone: the batch never changes. */
  forEach(visit: (event: Event, index: number) => void): void {
    const event = idleEvents.pop() ?? new Event();
    for (let index = 0, at = this.start; index < this.count; index++, at = event.end) {
      visit(event.load(this.tag, this.source, at), index);
    }
    idleEvents.push(event);
  }
}

/** Settles once events are safe: on disk, or with their destination. Undefined means that they already are. */
export type Receipt = Promise<unknown> | undefined;

export function bothReceipts(first: Receipt, second: Receipt): Receipt {
  if (!first || first === second) return second;
  return second ? Promise.all([first, second]) : first;
}

/** A receipt for each item, as one. Many items usually share a few receipts. */
export function allReceipts<Item>(items: Iterable<Item>, receiptOf: (item: Item) => Receipt): Receipt {
  let first: Receipt;
  let all: Set<Promise<unknown>> | undefined;
  for (const item of items) {
    const receipt = receiptOf(item);
    first ??= receipt;
    if (first && receipt && receipt !== first) all = (all ?? new Set([first])).add(receipt);
  }
  return all ? Promise.all(all) : first;
}
