// Turns fetched messages into events.
import { isUtf8 } from "node:buffer";
import type { KafkaRecord, RecordsBatch } from "@platformatic/kafka";
import {
  addJsonRecords,
  addMessagePackRecords,
  type Context,
  type Event,
  extractor,
  loadLines,
  type Origin,
  type Parser,
  pack,
  timeFromMilliseconds,
  Writer,
} from "../../../lib/index.ts";
import type { GroupSettings } from "./params.ts";

const { MessageParser, Messages } = await loadLines();

/** Bits of a batch's attributes: the broker set its time; it only marks the end of a transaction. */
const BROKER_TIME = 1 << 3;
const CONTROL = 1 << 5;
const LAST_MILLISECOND = 2 ** 32 * 1000 - 1;

function plainParser({ format, message_key }: GroupSettings): Parser {
  if (format === "json") return { parse: addJsonRecords, bounded: true };
  if (format === "msgpack") return { parse: addMessagePackRecords, bounded: true, binary: true };
  return {
    bounded: true,
    keepsBlankLines: true,
    parse({ source, start, end }, events, tag, time) {
      const out = events.begin();
      pack.packMapHeader(out, 1);
      pack.packString(out, message_key);
      pack.packStringBytes(out, source, start, end);
      events.commit(tag, time);
    },
  };
}

/** Text where it is UTF-8, and else bytes. */
const textOrBytes = (bytes: Buffer | null) => (bytes && isUtf8(bytes) ? bytes.toString() : bytes);

export class EventMaker {
  private readonly parser;
  private readonly messages = new Messages();
  private readonly values = new Writer();
  private readonly decorates: boolean;

  constructor(
    private readonly settings: GroupSettings,
    private readonly context: Context,
  ) {
    const parser = settings.parse ?? plainParser(settings);
    const { kafka_message_key, add_headers, add_offset_in_record, time_source } = settings;
    this.parser = new MessageParser(context, { parser, parse: this.extracting(parser), acknowledged: true });
    this.decorates = Boolean(kafka_message_key) || add_headers || add_offset_in_record || time_source === "kafka";
  }

  /** As a part of parsing, so that a bad tag or time costs only its message. */
  private extracting(parser: Parser): Parser["parse"] | undefined {
    const { tag_source, record_tag_key, time_source, use_record_time, record_time_key, time_format } = this.settings;
    const tag_key = tag_source === "record" ? record_tag_key : undefined;
    const time_key = time_source === "record" || use_record_time ? record_time_key : undefined;
    const extract = extractor({ tag_key, time_key, time_format, keep_tag_key: true, keep_time_key: true });
    if (!extract) return undefined;
    const edit = (event: Event) => {
      extract(event);
      if (tag_key && (event.get(tag_key) ?? null) !== null) event.tag = this.tagOf(event.tag);
    };
    return (text, events, tag, time) => {
      const mark = events.mark();
      parser.parse(text, events, tag, time);
      events.edit(mark, edit);
    };
  }

  tagOf(name: string): string {
    return [this.settings.add_prefix, name, this.settings.add_suffix].filter(Boolean).join(".");
  }

  /** Adds the batch's messages from the offset `from` on to the router's events. */
  add(topic: string, partition: number, batch: RecordsBatch, from: bigint): void {
    if (batch.attributes & CONTROL) return;
    const { messages, values } = this;
    const { records } = batch;
    const firstWanted = Number(from - batch.firstOffset);
    const decorate: Origin["decorate"] = (event, { offset: index }) =>
      this.decorate(event, topic, partition, batch, records[index] as KafkaRecord);
    const origin = { tag: this.tagOf(topic), decorate: this.decorates ? decorate : undefined };
    records.forEach(({ offsetDelta, value }, index) => {
      if (offsetDelta < firstWanted) return;
      if (!value) return this.context.counters.drop("tombstone", 1);
      messages.add(origin, values.length, values.length + value.length, index);
      values.write(value);
    });
    messages.source = values.bytes;
    this.parser.parse(messages);
    values.release();
  }

  private decorate(event: Event, topic: string, partition: number, batch: RecordsBatch, record: KafkaRecord): void {
    const { kafka_message_key, add_headers, add_offset_in_record, time_source } = this.settings;
    if (time_source === "kafka") {
      const stamp = Number(
        batch.attributes & BROKER_TIME ? batch.maxTimestamp : batch.firstTimestamp + record.timestampDelta,
      );
      if (stamp >= 0 && stamp <= LAST_MILLISECOND) event.time = timeFromMilliseconds(stamp);
    }
    if (kafka_message_key) event.set(kafka_message_key, textOrBytes(record.key));
    if (add_headers) for (const [name, value] of record.headers) event.set(String(name), textOrBytes(value));
    if (add_offset_in_record) {
      const kafka_offset = batch.firstOffset + BigInt(record.offsetDelta);
      event.merge({ kafka_topic: topic, kafka_partition: partition, kafka_offset });
    }
  }
}
