import { BadInput, BatchWriter, checkTag, type EventTime, type Packable } from "../../../lib/index.ts";

const LARGEST = 64 << 20;

/** The events that one run of a script makes. They go on only if that run ends well. */
export class Emitted {
  private readonly events = new BatchWriter();
  private readonly empty = this.events.mark();

  clear(): void {
    if (this.events.count > 0) this.events.rewind(this.empty);
  }

  readonly add = (tag: string, time: EventTime, record: Packable): void => {
    if (this.events.size > LARGEST) throw new BadInput(`one run of the script emitted over ${LARGEST} bytes`);
    this.events.add(checkedTag(tag), time, record);
  };

  moveTo(destination: BatchWriter): void {
    if (this.events.count === 0) return;
    this.events.drain((batches) => {
      for (const batch of batches) destination.addBatch(batch);
    });
  }
}

/** No type checker has seen a script. */
export function checkedTag(tag: unknown): string {
  if (typeof tag !== "string") throw new BadInput("a tag must be a string");
  return checkTag(tag);
}
