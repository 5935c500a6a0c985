// Writes a parser's records into a batch, applying the settings that all parsers share: the time, nulls and types.
import { BatchWriter } from "../event/batch-writer.ts";
import type { Bytes } from "../event/bytes.ts";
import type { RecordSink } from "../event/entries.ts";
import { Key } from "../event/field.ts";
import { closeMap, NIL, openHeader, packInteger, packStringBytes, packValue } from "../event/pack.ts";
import type { KeyWatch } from "../event/repeated-keys.ts";
import type { EventTime } from "../event/time.ts";
import { contentAt, isText, sizeAt, skip, unpack } from "../event/unpack.ts";
import { Writer } from "../event/writer.ts";
import { digitsAt } from "../lang/time/scanner.ts";
import type { TimeReader } from "../lang/time/time-reader.ts";
import type { Parser } from "../plugin/definitions.ts";
import { type TimeType, timeReader } from "../plugin/time-params.ts";
import type { ParserSettings } from "./params.ts";
import { type Converter, converterOf, type FieldType } from "./types.ts";

/** A field, with all that the settings say about it worked out beforehand. */
export interface Column {
  readonly key: Key;
  readonly isTime: boolean;
  readonly isInteger: boolean;
  readonly convert: Converter | undefined;
  /** Its value goes into the record as it comes. */
  readonly plain: boolean;
}

/**
 * A parser that knows its fields beforehand calls `start`, adds each `column` at most once, and calls `finish`. One whose
 * format names its own fields packs whole maps into the sink that `into` returns.
 */
export class RecordWriter implements RecordSink {
  /** What follows from the shared settings, for spreading into the `Parser`. */
  readonly traits: Pick<Parser, "bounded" | "timeout" | "keepsTime">;
  private readonly times: TimeReader;
  private readonly findsNulls: boolean;
  /** The columns that the settings name, and one that stands for any other. */
  private readonly named: readonly Column[];
  private readonly unnamed: Column;

  private events = new BatchWriter();
  private out = new Writer();
  private readonly scratch = new Writer();
  private recordAt = 0;
  private pairs = 0;
  private time: EventTime | undefined;

  /** `usualTimeType` holds if the settings state neither a type nor a format. */
  constructor(
    private readonly settings: ParserSettings,
    usualTimeType?: TimeType,
  ) {
    const { time_key, types, null_value_pattern, null_empty_string, timeout, estimate_current_event } = settings;
    this.times = timeReader(settings, usualTimeType);
    this.findsNulls = null_empty_string || null_value_pattern !== undefined;
    this.traits = { bounded: null_value_pattern?.bounded ?? true, timeout, keepsTime: !estimate_current_event };
    const names = new Set([...(time_key ? [time_key] : []), ...(types?.keys() ?? [])]);
    this.named = Array.from(names, (name) => this.column(name));
    this.unnamed = { key: new Key(""), isTime: false, isInteger: false, convert: undefined, plain: !this.findsNulls };
  }

  /** `usualType` holds unless `types` names the field. */
  column(name: string, usualType?: FieldType): Column {
    const type = this.settings.types?.get(name) ?? usualType;
    const isTime = name === this.settings.time_key;
    return {
      key: new Key(name),
      isTime,
      isInteger: type?.name === "integer",
      convert: type && converterOf(type, this.settings),
      plain: !type && !isTime && !this.findsNulls,
    };
  }

  /** A column for each name, bar those that come again later, as a record holds each key once. */
  columns(names: readonly string[]): (Column | undefined)[] {
    return names.map((name, index) => (names.lastIndexOf(name) === index ? this.column(name) : undefined));
  }

  start(events: BatchWriter): void {
    this.events = events;
    this.out = events.begin();
    this.recordAt = openHeader(this.out);
    this.pairs = 0;
    this.time = undefined;
  }

  /** Adds a field whose text is these bytes. */
  text(column: Column, source: Bytes, start: number, end: number): void {
    const { out } = this;
    if (column.isTime && !this.settings.keep_time_key) {
      this.time = this.times.read(source, start, end);
      return;
    }
    const keyAt = out.length;
    column.key.writeTo(out);
    const valueAt = out.length;
    packStringBytes(out, source, start, end);
    this.added(column, keyAt, valueAt);
  }

  value(column: Column, value: string | number | null): void {
    const { out } = this;
    const keyAt = out.length;
    column.key.writeTo(out);
    const valueAt = out.length;
    packValue(out, value);
    this.added(column, keyAt, valueAt);
  }

  /** The event gets `time` unless its record held one. */
  finish(tag: string, time: EventTime): void {
    closeMap(this.out, this.recordAt, this.pairs);
    this.events.commit(tag, this.time ?? time);
  }

  private added(column: Column, keyAt: number, valueAt: number): void {
    if (column.plain || this.apply(column, valueAt)) this.pairs++;
    else this.out.length = keyAt;
  }

  /** Works on the value that ends `out`. Returns whether its field stays. */
  private apply(column: Column, at: number): boolean {
    const { out } = this;
    const { bytes } = out;
    const marker = bytes.view.getUint8(at);
    if (column.isTime) {
      if (marker !== NIL) this.time = this.times.readPacked(bytes, at);
      if (!this.settings.keep_time_key) return false;
    }
    if (marker === NIL) return true;
    if (isText(marker)) {
      const start = contentAt(bytes.view, at);
      if (this.findsNulls && this.isNull(bytes, start, out.length)) {
        out.length = at;
        out.byte(NIL);
        return true;
      }
      const number = column.isInteger ? digitsAt(bytes.view, start, out.length) : -1;
      if (number >= 0) {
        out.length = at;
        packInteger(out, number);
        return true;
      }
    }
    const converted = column.convert?.(unpack(bytes, at));
    if (converted !== undefined) {
      out.length = at;
      packValue(out, converted, 1);
    }
    return true;
  }

  private isNull(source: Bytes, start: number, end: number): boolean {
    const { null_empty_string, null_value_pattern } = this.settings;
    return (null_empty_string && start === end) || (null_value_pattern?.test(source.text(start, end)) ?? false);
  }

  into(events: BatchWriter): RecordSink {
    if (this.named.length === 0 && !this.findsNulls) return events;
    this.events = events;
    return this;
  }

  begin(): Writer {
    this.out = this.events.begin();
    this.recordAt = this.out.length;
    return this.out;
  }

  commit(tag: string, time: EventTime, keys?: KeyWatch): void {
    // Most records have nothing to change, and stay where they were packed.
    if (!this.findsNulls && !this.mayHoldNamedColumn(keys)) {
      this.events.commit(tag, time);
      return;
    }
    const { scratch, out } = this;
    scratch.length = 0;
    scratch.copy(out.bytes, this.recordAt, out.length);
    const { bytes } = scratch;
    const { view } = bytes;
    this.start(this.events);
    let at = contentAt(view, 0);
    let copied = at;
    let left = sizeAt(view, 0);
    for (let unseen = this.named.length; left > 0 && (unseen > 0 || this.findsNulls); left--) {
      const keyAt = at;
      const valueAt = skip(view, keyAt);
      at = skip(view, valueAt);
      const column = this.columnAt(view, keyAt);
      if (column !== this.unnamed) unseen--;
      if (column.plain) {
        this.pairs++;
        continue;
      }
      out.copy(bytes, copied, at);
      copied = at;
      this.added(column, out.length - (at - keyAt), out.length - (at - valueAt));
    }
    out.copy(bytes, copied, scratch.length);
    this.pairs += left;
    this.finish(tag, time);
  }

  private mayHoldNamedColumn(keys: KeyWatch | undefined): boolean {
    const { view } = this.out.bytes;
    const pairs = sizeAt(view, this.recordAt);
    if (keys) {
      for (const { key } of this.named) if (keys.mayHave(key.hash, pairs)) return true;
      return false;
    }
    for (let left = pairs, at = contentAt(view, this.recordAt); left > 0; left--, at = skip(view, skip(view, at))) {
      if (this.columnAt(view, at) !== this.unnamed) return true;
    }
    return false;
  }

  private columnAt(view: DataView, keyAt: number): Column {
    for (const column of this.named) if (column.key.isAt(view, keyAt)) return column;
    return this.unnamed;
  }
}
