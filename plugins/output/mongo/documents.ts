// Records as BSON documents. They are Maps, in which no key, not even `_bsontype` or `__proto__`, is special.
import { createHash } from "node:crypto";
import { Binary, BSON, Decimal128, Double, Long, ObjectId } from "mongodb";
import {
  BadInput,
  type Chunk,
  type Context,
  type Event,
  type EventTime,
  Extension,
  type Field,
  injector,
  messageOf,
  readTime,
  toText,
  type Value,
  type ValueMap,
  WholeFloat,
} from "../../../lib/index.ts";
import type { MongoSettings } from "./params.ts";

export type Document = Map<string, unknown>;

/** A command is a document too. */
export const LARGEST_DOCUMENT = 16 << 20;

/** At least the size of the event's document. Working it out exactly would cost half as much as writing it. */
export function sizeOf(event: Event, document: Document): number {
  const { start, end } = event.packed;
  // BSON is at most 14 times the size of MessagePack, for a long array of small numbers. The rest is the id and the time.
  const most = (end - start) * 14 + 256;
  const size = most < LARGEST_DOCUMENT / 16 ? most : BSON.calculateObjectSize(document);
  if (size > LARGEST_DOCUMENT) throw new BadInput("the document is over MongoDB's limit of 16 MiB");
  return size;
}

const dateOf = ({ seconds, nanoseconds }: EventTime) => new Date(seconds * 1000 + Math.floor(nanoseconds / 1e6));

/**
 * Gives each event of a chunk the same ObjectId on every try. As in any ObjectId, the first four bytes are seconds. The
 * other eight are a hash of the stored chunk's name, plus the event's number.
 */
export function idsFor(chunk: Chunk): (event: Event, number: number) => ObjectId {
  const bytes = createHash("sha256").update(chunk.eventId(0)).digest();
  const middle = bytes.readUInt32BE(0);
  // Halved, so that adding to it never overflows.
  const first = bytes.readUInt32BE(4) >>> 1;
  return (event, number) => {
    const id = Buffer.allocUnsafe(12);
    id.writeUInt32BE(event.seconds, 0);
    id.writeUInt32BE(middle, 4);
    id.writeUInt32BE(first + number, 8);
    return new ObjectId(id);
  };
}

function fromExtension({ type, data }: Extension): Date | Binary {
  if (type !== 0 || data.length !== 8) return new Binary(data, Binary.SUBTYPE_USER_DEFINED);
  const time = Buffer.from(data);
  return dateOf({ seconds: time.readUInt32BE(0), nanoseconds: time.readUInt32BE(4) });
}

function readDate(value: Value): Date {
  if (value instanceof Extension) return fromExtension(value) as Date;
  return typeof value === "number" && value < 0 ? new Date(value * 1000) : dateOf(readTime(value));
}

export class Documents {
  /** Where the event's time goes. */
  readonly timeKey: string | undefined;
  private readonly inject: (event: Event) => void;
  private readonly conversions: (readonly [Field, (value: Value) => unknown])[];
  private readonly renames: boolean;

  constructor(
    private readonly settings: MongoSettings,
    private readonly context: Context,
  ) {
    const { inject, time_key, include_time_key, tag_key = settings.include_tag_key ? "tag" : undefined } = settings;
    this.timeKey = inject ? inject.time_key : (time_key ?? (include_time_key ? "time" : undefined));
    this.inject = inject
      ? injector({ ...inject, time_key: undefined }, context)
      : (event) => tag_key && event.set(tag_key, event.tag);
    this.conversions = [
      ...settings.date_keys.map((field) => [field, readDate] as const),
      ...settings.object_id_keys.map(
        (field) => [field, (id: Value) => ObjectId.createFromHexString(toText(id))] as const,
      ),
    ];
    this.renames = (settings.replace_dot_in_key_with ?? settings.replace_dollar_in_key_with) !== undefined;
  }

  /** Throws if the record can be no document. */
  from(event: Event): Document {
    this.inject(event);
    const record = event.toMap();
    if (this.timeKey) (record as Document).set(this.timeKey, dateOf(event));
    for (const [field, convert] of this.conversions) this.convertAt(record, field, convert);
    return this.fromMap(record);
  }

  /** A value that cannot be converted stays as it is. */
  private convertAt(record: ValueMap, field: Field, convert: (value: Value) => unknown): void {
    let value: unknown = record;
    let put = (_: unknown): unknown => undefined;
    for (const step of [field.key, ...field.below]) {
      const parent = value;
      if (typeof step === "number" && Array.isArray(parent)) {
        value = parent.at(step);
        put = (converted) => parent.splice(step, 1, converted);
      } else if (typeof step !== "number" && parent instanceof Map) {
        value = parent.get(step.name);
        put = (converted) => parent.set(step.name, converted);
      } else return;
    }
    if (value === undefined || value === null || value instanceof Date) return;
    try {
      put(convert(value as Value));
    } catch (error) {
      this.context.log.warnRarely("a field cannot be converted, and is stored as it is", {
        key: field.name,
        error: messageOf(error),
      });
    }
  }

  private fromMap(record: Document): Document {
    const document: Document = this.renames ? new Map() : record;
    record.forEach((value, key) => {
      if (key.includes("\0")) throw new BadInput("a key holds a NUL character, which BSON cannot");
      const converted = typeof value === "string" ? value : this.fromValue(value);
      if (this.renames) this.putRenamed(document, key, converted);
      else if (converted !== value) document.set(key, converted);
    });
    return document;
  }

  private putRenamed(document: Document, key: string, value: unknown): void {
    const { replace_dot_in_key_with: dot, replace_dollar_in_key_with: dollar } = this.settings;
    let name = dot !== undefined && key.includes(".") ? key.split(".").join(dot) : key;
    if (dollar !== undefined && name.startsWith("$")) name = dollar + name.slice(1);
    if (document.has(name)) throw new BadInput(`two keys would both become ${JSON.stringify(name)}`);
    document.set(name, value);
  }

  /** Left to itself, the driver would store a large integer as a double, and 1.0 as an integer. */
  private fromValue(value: unknown): unknown {
    if (typeof value === "number")
      return (value | 0) !== value && Number.isSafeInteger(value) ? Long.fromNumber(value) : value;
    if (typeof value === "bigint") return value < 2n ** 63n ? Long.fromBigInt(value) : new Decimal128(String(value));
    if (value instanceof Map) return this.fromMap(value);
    if (Array.isArray(value)) return value.map((item) => this.fromValue(item));
    if (value instanceof WholeFloat) return new Double(value.value);
    return value instanceof Extension ? fromExtension(value) : value;
  }
}
