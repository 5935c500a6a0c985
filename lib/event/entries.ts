// Brings records and entries from outside into the form that a batch holds.
import { BadInput, messageOf } from "./bad-input.ts";
import { Batch } from "./batch.ts";
import { BatchWriter } from "./batch-writer.ts";
import type { Bytes, Span } from "./bytes.ts";
import { check, copyChecked, keysAreClean, MessagePackScanner } from "./check.ts";
import { ENTRY_HEADER_SIZE, ENTRY_MARKER } from "./event.ts";
import { JsonReader } from "./json-reader.ts";
import type { KeyWatch } from "./repeated-keys.ts";
import { type EventTime, now, timeFromEpoch } from "./time.ts";
import { contentAt, isArray, isExtension, isMap, numberAt, sizeAt, skip } from "./unpack.ts";

const json = new JsonReader();

/** A `BatchWriter`, or something that works on records on their way to one. */
export interface RecordSink extends Pick<BatchWriter, "begin"> {
  /** `keys`, if given, has just watched the record being read. */
  commit(tag: string, time: EventTime, keys?: KeyWatch): void;
}

/** Adds a JSON object, or each object of a JSON array. After a `BadInput`, some may have been added. */
export function addJsonRecords({ source, start, end }: Span, out: RecordSink, tag: string, time: EventTime): void {
  const addOne = () => {
    const isObject = json.atObject;
    json.read(out.begin());
    if (!isObject) throw new BadInput("a record must be a JSON object");
    out.commit(tag, time, json.keys);
  };
  if (json.open(source, start, end).atArray) json.forEachItem(addOne);
  else addOne();
  json.expectEnd();
}

/** The same for MessagePack, where several maps or arrays may also follow one another. */
export function addMessagePackRecords(
  { source, start, end }: Span,
  out: RecordSink,
  tag: string,
  time: EventTime,
): void {
  const { view } = source;
  for (let at = start; at < end; ) {
    let records = 1;
    if (isArray(view.getUint8(at)) && contentAt(view, at) <= end) {
      records = sizeAt(view, at);
      at = contentAt(view, at);
    }
    for (; records > 0; records--) {
      const recordAt = at;
      at = copyChecked(source, at, end, out.begin());
      if (!isMap(view.getUint8(recordAt))) throw new BadInput("a record must be a MessagePack map");
      out.commit(tag, time);
    }
  }
}

/** The time of a forward entry: an event time, a number, or Fluent Bit's `[time, metadata]`. Zero and nil mean now. */
function readTime(view: DataView, start: number): EventTime {
  const at = isArray(view.getUint8(start)) && sizeAt(view, start) > 0 ? contentAt(view, start) : start;
  const content = contentAt(view, at);
  const marker = view.getUint8(at);
  let time: EventTime | undefined;
  if (isExtension(marker) && sizeAt(view, at) === 8 && view.getInt8(content - 1) === 0) {
    const nanoseconds = view.getUint32(content + 4);
    time = { seconds: view.getUint32(content) + Math.floor(nanoseconds / 1e9), nanoseconds: nanoseconds % 1e9 };
  } else {
    time = timeFromEpoch(marker === 0xc0 ? 0 : (numberAt(view, at) ?? ""));
  }
  if (!time) throw new BadInput("an event's time must be an EventTime, or a number of seconds since 1970");
  return time.seconds === 0 && time.nanoseconds === 0 ? now() : time;
}

export type EntryRejecter = (entry: Span, reason: string) => void;

/** Adds the time at `timeAt` and the record after it, and returns the record's end. The time must be whole. */
export function addTimeAndRecord(source: Bytes, timeAt: number, limit: number, out: BatchWriter, tag: string): number {
  const recordAt = check(source.view, timeAt, limit);
  const end = copyChecked(source, recordAt, limit, out.begin());
  if (!isMap(source.view.getUint8(recordAt))) throw new BadInput("a record must be a map");
  out.commit(tag, readTime(source.view, timeAt));
  return end;
}

/** Where the entries at `start` stop being in a batch's own form, and how many there are up to there. */
function cleanPrefix(view: DataView, start: number, end: number): { end: number; count: number } {
  let at = start;
  let count = 0;
  try {
    while (at + ENTRY_HEADER_SIZE < end && view.getUint32(at) >>> 8 === ENTRY_MARKER) {
      if (
        view.getUint32(at + 3) === 0 ||
        view.getUint32(at + 7) >= 1e9 ||
        !isMap(view.getUint8(at + ENTRY_HEADER_SIZE))
      )
        break;
      const next = check(view, at + ENTRY_HEADER_SIZE, end);
      if (!keysAreClean()) break;
      at = next;
      count++;
    }
  } catch {
    // The entry is looked at again, by code that can say what is wrong with it.
  }
  return { end: at, count };
}

const rewritten = new BatchWriter();
/** One byte can be a bad entry, and its dead letter takes hundreds, so a small compressed message could fill all memory. */
const MOST_BAD_ENTRIES = 100_000;

/**
 * Checks `[time, record]` entries that lie side by side, and lends them to `use` as a batch: where they are, if they are
 * in a batch's form already. Each entry that is no event goes to `reject`, and costs only itself.
 */
export function readEntries<Result>(
  entries: Span,
  tag: string,
  reject: EntryRejecter,
  use: (batch: Batch) => Result,
): Result {
  const { source, start, end } = entries;
  const { view } = source;
  const clean = cleanPrefix(view, start, end);
  if (clean.end === end) return use(new Batch(tag, source, start, end, clean.count));
  rewritten.addEntries(tag, source, start, clean.end, clean.count);
  for (let at = clean.end, bad = 0; at < end; ) {
    if (bad === MOST_BAD_ENTRIES) {
      reject({ source, start: at, end }, `the rest of a message is unread, as ${bad} of its entries were no events`);
      break;
    }
    try {
      if (!isArray(view.getUint8(at)) || contentAt(view, at) > end || sizeAt(view, at) !== 2) {
        throw new BadInput("an entry must be an array of a time and a record");
      }
      at = addTimeAndRecord(source, contentAt(view, at), end, rewritten, tag);
    } catch (error) {
      const next = endOfValue(view, at, end);
      reject({ source, start: at, end: next }, messageOf(error));
      at = next;
      bad++;
    }
  }
  return rewritten.drain(([batch]) => use(batch ?? new Batch(tag, source, start, start, 0)));
}

/** If not even that can be told, everything up to `limit` is taken for the one bad value. */
function endOfValue(view: DataView, start: number, limit: number): number {
  try {
    return new MessagePackScanner().measure(view, start, limit) < 0 ? limit : skip(view, start);
  } catch {
    return limit;
  }
}
