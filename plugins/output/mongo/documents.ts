// An event as a document: its `_id`, its record, and its time.
import { createHash } from "node:crypto";
import {
  BadInput,
  type Chunk,
  type Context,
  type Event,
  Extension,
  Field,
  injector,
  messageOf,
  pack,
  readTime,
  toText,
  type Value,
  type Writer,
} from "../../../lib/index.ts";
import {
  BsonWriter,
  closeDocument,
  DATE,
  dateValue,
  millisecondsOf,
  OBJECT_ID,
  objectIdValue,
  openDocument,
  openElement,
  writeInt64,
} from "./bson.ts";
import type { MongoSettings } from "./params.ts";

const LARGEST_DOCUMENT = 16 << 20;
const ID = Field.of("_id");

export type IdWriter = (event: Event, number: number, out: Writer) => void;

/**
 * Gives each event of a chunk the same ObjectId on every try. As in any ObjectId, the first four bytes are seconds. The
 * other eight are a hash of the stored chunk's name, plus the event's number.
 */
export function idsFor(chunk: Chunk): IdWriter {
  const hash = createHash("sha256").update(chunk.eventId(0)).digest();
  const middle = hash.readInt32BE(0);
  // Halved, so that adding to it never overflows.
  const first = hash.readUInt32BE(4) >>> 1;
  return (event, number, out) => {
    const view = out.reserve(12);
    view.setUint32(out.length, event.seconds);
    view.setInt32(out.length + 4, middle);
    view.setUint32(out.length + 8, first + number);
    out.length += 12;
  };
}

function readDate(value: Value): Extension {
  if (value instanceof Extension) return value;
  return dateValue(typeof value === "number" && value < 0 ? Math.round(value * 1000) : millisecondsOf(readTime(value)));
}

function renamer({ replace_dot_in_key_with: dot, replace_dollar_in_key_with: dollar }: MongoSettings) {
  return (key: string) => {
    const name = dot === undefined ? key : key.split(".").join(dot);
    return dollar !== undefined && name.startsWith("$") ? dollar + name.slice(1) : name;
  };
}

export class Documents {
  /** Where the event's time goes. */
  readonly timeKey: Field | undefined;
  private readonly inject: (event: Event) => void;
  private readonly conversions: (readonly [Field, (value: Value) => Extension])[];
  private readonly bson: BsonWriter;

  constructor(
    settings: MongoSettings,
    private readonly context: Context,
  ) {
    const { inject, time_key, include_time_key, tag_key = settings.include_tag_key ? "tag" : undefined } = settings;
    const timeKey = inject ? inject.time_key : (time_key ?? (include_time_key ? "time" : undefined));
    this.timeKey = timeKey ? Field.of(timeKey) : undefined;
    this.inject = inject
      ? injector({ ...inject, time_key: undefined }, context)
      : (event) => tag_key && event.set(tag_key, event.tag);
    this.conversions = [
      ...settings.date_keys.map((field) => [field, readDate] as const),
      ...settings.object_id_keys.map((field) => [field, (id: Value) => objectIdValue(toText(id))] as const),
    ];
    this.bson = new BsonWriter(renamer(settings));
  }

  /** Returns whether the record brought its `_id` along. Throws if it can be no document. */
  write(event: Event, number: number, writeId: IdWriter, out: Writer): boolean {
    const { timeKey, bson } = this;
    this.inject(event);
    if (timeKey) event.delete(timeKey);
    for (const [field, convert] of this.conversions) this.convert(event, field, convert);
    const start = openDocument(out);
    // The server puts `_id` first, so this is the very document that it will hold.
    const typeAt = openElement(OBJECT_ID, ID.name, out);
    const id = event.getPacked(ID);
    const hasOwnId = id !== undefined && id.source.view.getUint8(id.start) !== pack.NIL;
    if (hasOwnId) bson.writeValue(typeAt, id.source, id.start, out);
    else writeId(event, number, out);
    if (id) event.delete(ID);
    const record = event.packed;
    bson.writePairs(record.source, record.start, out);
    if (timeKey) {
      openElement(DATE, timeKey.name, out);
      writeInt64(millisecondsOf(event), out);
    }
    closeDocument(start, out);
    if (out.length - start > LARGEST_DOCUMENT) throw new BadInput("the document is over MongoDB's limit of 16 MiB");
    return hasOwnId;
  }

  /** A value that cannot be converted stays as it is. */
  private convert(event: Event, field: Field, convert: (value: Value) => Extension): void {
    const value = event.get(field);
    if (value === undefined || value === null) return;
    try {
      event.set(field, convert(value));
    } catch (error) {
      this.context.log.warnRarely("a field cannot be converted, and is stored as it is", {
        key: field.name,
        error: messageOf(error),
      });
    }
  }
}
