// Turns events into Kafka messages.
import {
  BadInput,
  type Event,
  Field,
  type Formatter,
  type Span,
  toJson,
  toText,
  unpack,
  type Writer,
} from "../../../lib/index.ts";
import { HASHES } from "./hashes.ts";
import type { ProducerSettings } from "./params.ts";

type Header = readonly [name: Buffer, value: Buffer];

/** The span is its value. */
export interface Message extends Span {
  readonly topic: string;
  /** Undefined until the topic's partitions are known, unless the event names one. */
  partition: number | undefined;
  readonly key: Buffer | undefined;
  readonly headers: readonly Header[];
  /** In milliseconds since 1970. */
  readonly time: number;
  readonly hash: number | undefined;
  /** At least what it takes in a batch. */
  readonly size: number;
  /** The event's number in its chunk. */
  readonly number: number;
}

/** The most that lengths, an offset and a time add to a message, and that lengths add to a header. */
const MESSAGE_OVERHEAD = 32;
const HEADER_OVERHEAD = 8;

const bufferOf = (text: string | undefined) => (text === undefined ? undefined : Buffer.from(text));

/** A copy of a field's text. A null counts as missing. */
function bytesOf(event: Event, field: Field): Buffer | undefined {
  const span = (event.get(field) ?? null) === null ? undefined : event.getBytes(field);
  return span && Buffer.from(span.source.buffer.subarray(span.start, span.end));
}

export class MessageMaker {
  private readonly keyField: Field;
  private readonly hashedField: Field;
  private readonly partitionField: Field;
  private readonly usualKey: Buffer | undefined;
  private readonly usualHashed: Buffer | undefined;
  private readonly fixedHeaders: readonly Header[];
  private readonly excluded: Field[];

  constructor(
    private readonly settings: ProducerSettings,
    private readonly formatter: Pick<Formatter, "format" | "contentType">,
  ) {
    this.keyField = Field.parse(settings.message_key_key);
    this.hashedField = Field.parse(settings.partition_key_key);
    this.partitionField = Field.parse(settings.partition_key);
    this.usualKey = bufferOf(settings.default_message_key);
    this.usualHashed = bufferOf(settings.default_partition_key);
    this.fixedHeaders = settings.headers.filter(
      ([name]) => !settings.headers_from_record.some(([other]) => other.equals(name)),
    );
    this.excluded = [
      settings.exclude_topic_key ? [Field.parse(settings.topic_key)] : [],
      settings.exclude_message_key ? [this.keyField] : [],
      settings.exclude_partition_key ? [this.hashedField] : [],
      settings.exclude_partition ? [this.partitionField] : [],
      settings.exclude_fields,
    ].flat();
  }

  /** The value is written to `out`, and stays there. Throws if the event cannot be a message. */
  make(event: Event, number: number, topic: string, now: number, out: Writer): Message {
    const { max_send_limit_bytes: limit, use_event_time, partitioner_hash_function } = this.settings;
    const partition = this.partitionOf(event);
    const key = bytesOf(event, this.keyField) ?? this.usualKey;
    const hashed = bytesOf(event, this.hashedField) ?? this.usualHashed ?? key;
    const headers = this.headersOf(event);
    for (const field of this.excluded) event.delete(field);
    const start = out.length;
    this.writeValue(event, out);
    const end = out.length;
    if (limit && end - start > limit)
      throw new BadInput(`the message has ${end - start} bytes, and max_send_limit_bytes is ${limit}`);
    let size = MESSAGE_OVERHEAD + end - start + (key?.length ?? 0);
    for (const [name, value] of headers) size += HEADER_OVERHEAD + name.length + value.length;
    const time = use_event_time ? event.seconds * 1000 + Math.floor(event.nanoseconds / 1e6) : now;
    const hash = hashed && HASHES[partitioner_hash_function](hashed);
    return { topic, partition, key, source: out.bytes, start, end, headers, time, hash, size, number };
  }

  /** -1 asks for none in particular. */
  private partitionOf(event: Event): number | undefined {
    const stated = event.get(this.partitionField) ?? this.settings.default_partition;
    if (stated === undefined || stated === -1) return undefined;
    if (/^\d{1,9}$/.test(toText(stated))) return Number(toText(stated));
    throw new BadInput(
      `the field ${this.partitionField.name} is not a partition's number; partition_key names that field`,
    );
  }

  private headersOf(event: Event): readonly Header[] {
    const { headers_from_record } = this.settings;
    if (headers_from_record.length === 0) return this.fixedHeaders;
    const headers = [...this.fixedHeaders];
    for (const [name, field] of headers_from_record) {
      const value = bytesOf(event, field);
      if (value) headers.push([name, value]);
    }
    return headers;
  }

  private writeValue(event: Event, out: Writer): void {
    const { record_key } = this.settings;
    if (record_key) {
      const part = event.getPacked(record_key);
      if (!part) throw new BadInput(`the record has no ${record_key.name}, which record_key names`);
      if (
        !unpack.isMap(part.source.view.getUint8(part.start)) &&
        this.formatter.contentType === "application/x-ndjson"
      ) {
        out.text(toJson(unpack.unpack(part.source, part.start)));
        return;
      }
      event.replace(part);
    }
    this.formatter.format(event, out);
  }
}
