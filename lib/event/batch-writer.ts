import { Batch } from "./batch.ts";
import type { Bytes } from "./bytes.ts";
import { Event, packEntryHeader, packRecord, putEntryHeader } from "./event.ts";
import { checkEventSeconds, type EventTime } from "./time.ts";
import type { Packable } from "./value.ts";
import { recycle, Writer } from "./writer.ts";

/** Neighbouring entries that share a tag. */
interface Run {
  readonly tag: string;
  readonly start: number;
  /** How many entries come before the run. */
  readonly first: number;
}

/** A point in a `BatchWriter`, to rewind to or to edit from. */
export interface Mark {
  readonly count: number;
  readonly size: number;
}

const editedEvent = new Event();
const editedEntries = new Writer();

/** Gathers events, of any tags and in order, into batches. */
export class BatchWriter {
  count = 0;
  /** The bytes of the finished entries. An entry that was begun and never committed lies beyond, and is overwritten. */
  size = 0;
  private readonly out = new Writer();
  private runs: Run[] = [];
  private lastTag: string | undefined;

  /** Starts an entry. Pack one map into the result, with string keys that do not repeat, then `commit`. */
  begin(): Writer {
    this.out.length = this.size;
    packEntryHeader(this.out, 0, 0);
    return this.out;
  }

  commit(tag: string, time: EventTime): void {
    checkEventSeconds(time.seconds);
    putEntryHeader(this.out.bytes.view, this.size, time.seconds, time.nanoseconds);
    this.close(tag, 1);
  }

  add(tag: string, time: EventTime, record: Packable): void {
    packRecord(this.begin(), record);
    this.commit(tag, time);
  }

  /** Adds the event as it now stands. */
  addEvent(event: Event, tag = event.tag): void {
    this.out.length = this.size;
    event.writeEntry(this.out);
    this.close(tag, 1);
  }

  addBatch(batch: Batch): void {
    this.addEntries(batch.tag, batch.source, batch.start, batch.end, batch.count);
  }

  /** The entries must be in the form that a batch holds. */
  addEntries(tag: string, source: Bytes, start: number, end: number, count: number): void {
    if (count === 0) return;
    this.out.length = this.size;
    this.out.copy(source, start, end);
    this.close(tag, count);
  }

  private close(tag: string, entries: number): void {
    if (tag !== this.lastTag) {
      this.runs.push({ tag, start: this.size, first: this.count });
      this.lastTag = tag;
    }
    this.size = this.out.length;
    this.count += entries;
  }

  /** Holds the finished entries, up to `size`, until more are added. */
  get source(): Bytes {
    return this.out.bytes;
  }

  mark(): Mark {
    return { count: this.count, size: this.size };
  }

  /** Forgets the events added since `mark`. */
  rewind(mark: Mark): void {
    while ((this.runs.at(-1)?.start ?? -1) >= mark.size) this.runs.pop();
    this.lastTag = this.runs.at(-1)?.tag;
    this.count = mark.count;
    this.size = mark.size;
  }

  /** Lets `edit` change the tag, time and record of each event added since `mark`. If it throws, nothing changes. */
  edit(mark: Mark, edit: (event: Event) => void): void {
    const { bytes } = this.out;
    let run = this.runs.length - 1;
    while (run > 0 && (this.runs[run] as Run).start > mark.size) run--;
    // Entries stay where they are up to the first one that changes.
    let firstChanged: Mark | undefined;
    const rewritten: { tag: string; end: number; count: number }[] = [];
    editedEntries.length = 0;
    for (let at = mark.size, count = mark.count; at < this.size; at = editedEvent.end, count++) {
      if (this.runs[run + 1]?.start === at) run++;
      const { tag } = this.runs[run] as Run;
      edit(editedEvent.load(tag, bytes, at));
      if (!firstChanged && !editedEvent.changed && editedEvent.tag === tag) continue;
      firstChanged ??= { count, size: at };
      editedEvent.writeEntry(editedEntries);
      // One note for each run: one for each event would fill the heap on a request of millions.
      const last = rewritten.at(-1);
      if (last?.tag === editedEvent.tag) {
        last.end = editedEntries.length;
        last.count++;
      } else {
        rewritten.push({ tag: editedEvent.tag, end: editedEntries.length, count: 1 });
      }
    }
    if (!firstChanged) return;
    this.rewind(firstChanged);
    let start = 0;
    for (const { tag, end, count } of rewritten) {
      this.addEntries(tag, editedEntries.bytes, start, end, count);
      start = end;
    }
    editedEntries.release();
  }

  /** Lends what has been gathered to `use`, and starts afresh. `use` may itself add events, for the next time. */
  drain<Result>(use: (batches: Batch[]) => Result): Result {
    const { runs, size, count } = this;
    const source = this.out.detach();
    this.runs = [];
    this.lastTag = undefined;
    this.size = this.count = 0;
    const batches = runs.map(({ tag, start, first }, i) => {
      const next = runs[i + 1];
      return new Batch(tag, source, start, next?.start ?? size, (next?.first ?? count) - first);
    });
    const result = use(batches);
    recycle(source);
    return result;
  }
}
