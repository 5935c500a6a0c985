import { BadInput } from "./bad-input.ts";
import { Bytes, type Span, spanOf } from "./bytes.ts";
import { copyWith, copyWithout, descend, Field } from "./field.ts";
import { toText, writeJson } from "./json-writer.ts";
import { packValue } from "./pack.ts";
import { Pairs } from "./pairs.ts";
import { checkEventSeconds, type EventTime } from "./time.ts";
import { contentAt, isMap, isText, sizeAt, skip, unpack } from "./unpack.ts";
import { type Packable, Packed, type PlainObject, toPlain, type Value, type ValueMap } from "./value.ts";
import { Writer } from "./writer.ts";

/** Every entry of a batch starts with these three bytes (an array of two, an 8-byte extension 0), then its time. */
export const ENTRY_MARKER = 0x92d700;
export const ENTRY_HEADER_SIZE = 11;

export function putEntryHeader(view: DataView, at: number, seconds: number, nanoseconds: number): void {
  view.setUint32(at, ENTRY_MARKER << 8);
  view.setUint32(at + 3, seconds);
  view.setUint32(at + 7, nanoseconds);
}

export function packEntryHeader(out: Writer, seconds: number, nanoseconds: number): void {
  putEntryHeader(out.reserve(ENTRY_HEADER_SIZE), out.length, seconds, nanoseconds);
  out.length += ENTRY_HEADER_SIZE;
}

export function packRecord(out: Writer, record: Packable): void {
  const start = out.length;
  packValue(out, record);
  if (!isMap(out.bytes.view.getUint8(start))) throw new BadInput("a record must be a map");
}

/**
 * One event of a batch: a tag, a time and a record. Reading a field decodes that field alone, and edits are noted, to
 * be written once. The object is reused for the next event, so keep values from it, never the event itself.
 *
 * A field is a top-level key as a string, or a `Field` for a nested place.
 */
export class Event {
  tag = "";
  seconds = 0;
  nanoseconds = 0;

  private source = Bytes.of("");
  private recordAt = 0;
  /** -1 until something has passed over the record. */
  private recordEnd = -1;
  private readonly table = new Pairs();
  private indexed = false;
  /** Where the value that `locate` last found starts. */
  private foundAt = 0;
  private readonly scratch = new Writer();

  private tagAtCheckpoint = "";
  private secondsAtCheckpoint = 0;
  private nanosecondsAtCheckpoint = 0;

  /** An event of its own, outside any batch. */
  static of(tag: string, time: EventTime, record: Packable): Event {
    const out = new Writer();
    packEntryHeader(out, time.seconds, time.nanoseconds);
    packRecord(out, record);
    return new Event().load(tag, new Bytes(out.finish()), 0);
  }

  /** Becomes the entry at `at`. */
  load(tag: string, source: Bytes, at: number): this {
    this.tag = tag;
    this.seconds = source.view.getUint32(at + 3);
    this.nanoseconds = source.view.getUint32(at + 7);
    this.source = source;
    this.recordAt = at + ENTRY_HEADER_SIZE;
    this.recordEnd = -1;
    this.indexed = false;
    return this;
  }

  /** Where the loaded entry ends in its batch. */
  get end(): number {
    if (this.recordEnd < 0) this.recordEnd = skip(this.source.view, this.recordAt);
    return this.recordEnd;
  }

  get time(): EventTime {
    return { seconds: this.seconds, nanoseconds: this.nanoseconds };
  }

  set time(time: EventTime) {
    checkEventSeconds(time.seconds);
    this.seconds = time.seconds;
    this.nanoseconds = time.nanoseconds;
  }

  get recordChanged(): boolean {
    return this.indexed && this.table.changed;
  }

  /** Whether the entry's bytes in its batch are out of date. */
  get changed(): boolean {
    const { view } = this.source;
    const timeAt = this.recordAt - 8;
    return (
      this.recordChanged || view.getUint32(timeAt) !== this.seconds || view.getUint32(timeAt + 4) !== this.nanoseconds
    );
  }

  private get pairs(): Pairs {
    if (!this.indexed) {
      this.recordEnd = this.table.index(this.source, this.recordAt);
      this.indexed = true;
    }
    return this.table;
  }

  /** The bytes that hold the field's value, which starts at `foundAt`. */
  private locate(field: Field | string): Bytes | undefined {
    const { key, below } = Field.from(field);
    const { pairs } = this;
    const row = pairs.find(key);
    if (row < 0) return undefined;
    const source = pairs.bytesOf(row);
    this.foundAt = below.length === 0 ? pairs.valueAt(row) : descend(source.view, pairs.valueAt(row), below);
    return this.foundAt < 0 ? undefined : source;
  }

  has(field: Field | string): boolean {
    return this.locate(field) !== undefined;
  }

  /** Undefined if the record lacks the field. Changing the result does not change the record. */
  get(field: Field | string): Value | undefined {
    const source = this.locate(field);
    return source && unpack(source, this.foundAt);
  }

  /** The value without decoding it, to `set` elsewhere. Valid until the next event. */
  getPacked(field: Field | string): Packed | undefined {
    const source = this.locate(field);
    return source && new Packed(source, this.foundAt, skip(source.view, this.foundAt));
  }

  /** The bytes of a text, invalid ones included; any other value as `toText` writes it. Valid until the next event. */
  getBytes(field: Field | string): Span | undefined {
    const source = this.locate(field);
    if (!source) return undefined;
    if (!isText(source.view.getUint8(this.foundAt))) return spanOf(toText(unpack(source, this.foundAt)));
    const start = contentAt(source.view, this.foundAt);
    return { source, start, end: start + sizeAt(source.view, this.foundAt) };
  }

  /** A new key goes last, and an existing one keeps its place. Missing maps on the way are made. */
  set(field: Field | string, value: Packable): void {
    const { key, below } = Field.from(field);
    const { pairs } = this;
    const { edits } = pairs;
    const row = pairs.find(key);
    const keyAt = edits.length;
    key.writeTo(edits);
    const valueAt = edits.length;
    if (below.length === 0) packValue(edits, value, 1);
    else if (row < 0) copyWith(this.source, -1, below, value, edits);
    else copyWith(pairs.bytesOf(row), pairs.valueAt(row), below, value, edits);
    pairs.put(row, key.hash, keyAt, valueAt, edits.length);
  }

  /** Returns whether the field was there. */
  delete(field: Field | string): boolean {
    const { key, below } = Field.from(field);
    const { pairs } = this;
    const row = pairs.find(key);
    if (row < 0) return false;
    if (below.length === 0) {
      pairs.remove(row);
      return true;
    }
    if (!this.has(field)) return false;
    const { edits } = pairs;
    const keyAt = edits.length;
    key.writeTo(edits);
    const valueAt = edits.length;
    copyWithout(pairs.bytesOf(row), pairs.valueAt(row), below, edits);
    pairs.put(row, key.hash, keyAt, valueAt, edits.length);
    return true;
  }

  /** Sets every top-level key of `record`. */
  merge(record: Packable): void {
    const { pairs } = this;
    const start = pairs.edits.length;
    packRecord(pairs.edits, record);
    pairs.putAll(start);
  }

  /** Removes every field. Values from `getPacked` stay valid, and can be put back. */
  clear(): void {
    this.pairs.clear();
  }

  replace(record: Packable): void {
    this.clear();
    this.merge(record);
  }

  keys(): string[] {
    const { pairs } = this;
    const keys: string[] = [];
    pairs.forEach((row) => {
      keys.push(unpack(pairs.bytesOf(row), pairs.keyAt(row)) as string);
    });
    return keys;
  }

  /** The whole record without decoding it. Valid until the next event, or the next call after an edit. */
  get packed(): Packed {
    if (!this.recordChanged) return new Packed(this.source, this.recordAt, this.end);
    this.scratch.length = 0;
    this.table.writeTo(this.scratch);
    return new Packed(this.scratch.bytes, 0, this.scratch.length);
  }

  /** Decodes the whole record, losing nothing. */
  toMap(): ValueMap {
    const { source, start } = this.packed;
    return unpack(source, start) as ValueMap;
  }

  /** Decodes the whole record into ordinary objects. */
  toObject(): PlainObject {
    return toPlain(this.toMap()) as PlainObject;
  }

  /** Writes the record as JSON. */
  writeJson(out: Writer): void {
    if (this.recordChanged) writeJson(this.packed.source, 0, out);
    else this.recordEnd = writeJson(this.source, this.recordAt, out);
  }

  /** Packs the time and the record as an entry of a batch. */
  writeEntry(out: Writer): void {
    packEntryHeader(out, this.seconds, this.nanoseconds);
    if (this.recordChanged) this.table.writeTo(out);
    else out.copy(this.source, this.recordAt, this.end);
  }

  /** Notes the state that `rollback` returns to. */
  checkpoint(): void {
    this.tagAtCheckpoint = this.tag;
    this.secondsAtCheckpoint = this.seconds;
    this.nanosecondsAtCheckpoint = this.nanoseconds;
    if (this.indexed) this.table.checkpoint();
  }

  rollback(): void {
    this.tag = this.tagAtCheckpoint;
    this.seconds = this.secondsAtCheckpoint;
    this.nanoseconds = this.nanosecondsAtCheckpoint;
    if (this.indexed) this.table.rollback();
  }
}
