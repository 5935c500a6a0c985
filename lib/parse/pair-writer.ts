import type { BatchWriter } from "../event/batch-writer.ts";
import type { Bytes } from "../event/bytes.ts";
import { copyChecked } from "../event/check.ts";
import { closeMap, openHeader, packStringBytes, TRUE } from "../event/pack.ts";
import type { EventTime } from "../event/time.ts";
import { Writer } from "../event/writer.ts";
import type { RecordWriter } from "./record-writer.ts";

/** Gathers a record whose keys are in the text, and so may repeat: the last value wins. */
export class PairWriter {
  count = 0;
  private readonly map = new Writer();

  constructor(private readonly records: RecordWriter) {}

  start(): void {
    this.map.length = this.count = 0;
    openHeader(this.map);
  }

  /** Follow it with `text` or `flag`. */
  key(source: Bytes, start: number, end: number): void {
    packStringBytes(this.map, source, start, end);
    this.count++;
  }

  text(source: Bytes, start: number, end: number): void {
    packStringBytes(this.map, source, start, end);
  }

  flag(): void {
    this.map.byte(TRUE);
  }

  finish(events: BatchWriter, tag: string, time: EventTime): void {
    const { map } = this;
    closeMap(map, 0, this.count);
    const sink = this.records.into(events);
    copyChecked(map.bytes, 0, map.length, sink.begin());
    sink.commit(tag, time);
  }
}
