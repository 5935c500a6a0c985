import { isUtf8 } from "node:buffer";
import {
  BadInput,
  BatchWriter,
  type Context,
  defineFilter,
  ENTRY_HEADER_SIZE,
  Event,
  type EventTime,
  type Filter,
  messageOf,
  now,
  Packed,
  pack,
  param,
  type Settings,
  type Span,
  spanOf,
  Text,
  unpack,
  Writer,
} from "../../lib/index.ts";

const params = {
  key_name: param.field("The field to parse."),
  parse: param.parser("How to read it."),
  reserve_data: param.boolean("Keeps the other fields. A record that cannot be parsed then goes on.").default(false),
  reserve_time: param.boolean("Keeps the event's time.").default(false),
  remove_key_name_field: param.boolean("Removes the field once it has been parsed.").default(false),
  inject_key_prefix: param.string("Goes before each parsed key.").optional(),
  hash_value_field: param.string("Puts the parsed fields in a map under this key.").optional(),
  replace_invalid_sequence: param.boolean("Turns bytes that are not UTF-8 into `?` before parsing.").default(false),
  emit_invalid_record_to_error: param
    .boolean("Without `reserve_data`, a record that cannot be parsed goes to `@ERROR`. If false, it is dropped.")
    .default(true),
};

const NOTHING = { count: 0, size: 0 };

function scrubbed(span: Span): Span {
  const bytes = span.source.buffer.subarray(span.start, span.end);
  return isUtf8(bytes) ? span : spanOf(bytes.toString().replaceAll("\ufffd", "?"));
}

function withPrefix({ source, start }: Packed, prefix: Buffer, out: Writer): Packed {
  const { view } = source;
  let at = unpack.contentAt(view, start);
  out.length = 0;
  out.copy(source, start, at);
  for (let left = unpack.sizeAt(view, start); left > 0; left--) {
    const valueAt = unpack.skip(view, at);
    const headerAt = pack.openHeader(out);
    out.write(prefix);
    out.copy(source, unpack.contentAt(view, at), valueAt);
    pack.closeString(out, headerAt);
    at = unpack.skip(view, valueAt);
    out.copy(source, valueAt, at);
  }
  return new Packed(out.bytes, 0, out.length);
}

class FieldParser implements Filter {
  readonly bounded: boolean;
  private readonly text = new Text();
  private readonly parsed = new BatchWriter();
  private readonly result = new Event();
  private readonly prefix: Buffer | undefined;
  private readonly prefixed = new Writer();

  constructor(
    private readonly settings: Settings<typeof params>,
    private readonly context: Context,
  ) {
    this.bounded = settings.parse.bounded ?? false;
    this.prefix = settings.inject_key_prefix ? Buffer.from(settings.inject_key_prefix) : undefined;
  }

  filter(event: Event): boolean {
    const failure = this.parse(event);
    if (failure !== undefined) return this.passesUnparsed(event, failure);
    // A text may hold several events. All but the last are emitted, and the last goes on in this one's place.
    const { source, size, count } = this.parsed;
    for (let at = 0, left = count; ; left--) {
      const result = this.result.load(event.tag, source, at);
      const end = left === 1 ? size : result.end;
      this.apply(new Packed(source, at + ENTRY_HEADER_SIZE, end), result, event);
      if (left === 1) return true;
      this.context.router.events.addEvent(event);
      event.rollback();
      at = end;
    }
  }

  /** Fills `parsed`, or says why it cannot. */
  private parse(event: Event): string | undefined {
    const { key_name, parse: parser, reserve_time, replace_invalid_sequence } = this.settings;
    const value = event.getBytes(key_name);
    if (!value || (value.start === value.end && event.get(key_name) === null)) return `${key_name.name} does not exist`;
    const { source, start, end } = replace_invalid_sequence ? scrubbed(value) : value;
    const time = reserve_time || parser.keepsTime ? event : now();
    this.parsed.rewind(NOTHING);
    try {
      parser.parse(this.text.load(source, start, end), this.parsed, event.tag, time);
    } catch (error) {
      return `${key_name.name} cannot be parsed: ${messageOf(error)}`;
    }
    return this.parsed.count === 0 ? `${key_name.name} holds no record` : undefined;
  }

  private apply(record: Packed, time: EventTime, event: Event): void {
    const { key_name, reserve_data, reserve_time, remove_key_name_field, hash_value_field } = this.settings;
    const fields = this.prefix ? withPrefix(record, this.prefix, this.prefixed) : record;
    if (!reserve_time) event.time = time;
    if (!reserve_data) event.clear();
    else if (remove_key_name_field) event.delete(key_name);
    if (hash_value_field === undefined) event.merge(fields);
    else event.set(hash_value_field, fields);
  }

  private passesUnparsed(event: Event, reason: string): boolean {
    const { reserve_data, hash_value_field, emit_invalid_record_to_error: reports } = this.settings;
    if (!reserve_data && reports) throw new BadInput(reason);
    if (!reserve_data) return false;
    if (reports) this.context.log.warnRarely("a record goes on unparsed", { tag: event.tag, reason });
    // Unlike Fluentd's, the empty map never takes the place of what is there, which may be the very text.
    if (hash_value_field !== undefined && !event.has(hash_value_field)) event.set(hash_value_field, {});
    return true;
  }
}

export default defineFilter({
  type: "parser",
  summary: "Parses the text in one field, and makes a record of the result.",
  params,
  open: (settings, context) => new FieldParser(settings, context),
});
