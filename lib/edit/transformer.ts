import {
  BadInput,
  defineFilter,
  type Event,
  Field,
  type Packable,
  pack,
  param,
  parseJson,
  SettingError,
  timeFromEpoch,
  toText,
  type Value,
} from "../../../lib/index.ts";
import { compileText, type TextOptions } from "./placeholders.ts";

type Make<Result> = (event: Event) => Result;

/** A value that looks like JSON and is not stays text, as in Fluentd. */
function readValue(text: string | null): Value {
  try {
    return text !== null && /^[[{]/.test(text) ? parseJson(text) : text;
  } catch {
    return text;
  }
}

function compileKey(key: string, options: TextOptions): Make<string> {
  const compiled = compileText(key, { ...options, typecast: false });
  return typeof compiled === "string" ? () => compiled : (event) => compiled(event) as string;
}

function compileValue(value: Value, options: TextOptions): Make<Packable> {
  if (Array.isArray(value)) {
    const items = value.map((item) => compileValue(item, options));
    return (event) => items.map((item) => item(event));
  }
  if (value instanceof Map) {
    const pairs = Array.from(value, ([key, item]) => [compileKey(key, options), compileValue(item, options)] as const);
    return (event) => new Map(pairs.map(([key, item]) => [key(event), item(event)]));
  }
  const compiled = typeof value === "string" ? compileText(value, options) : value;
  if (typeof compiled === "function") return compiled;
  const packed = pack.prepack(compiled);
  return () => packed;
}

function renewTime(event: Event, key: string): void {
  const stated = event.get(key);
  if (stated === undefined) return;
  const time = timeFromEpoch(toText(stated));
  if (!time) throw new BadInput(`renew_time_key: ${JSON.stringify(toText(stated).slice(0, 60))} is not a time`);
  event.time = time;
}

export default defineFilter({
  type: "record_transformer",
  summary: "Adds, changes and removes fields.",
  params: {
    record: param
      .freeSection("The fields to set. Keys and values may hold placeholders, which see the record as it came in.")
      .many(),
    remove_keys: param.fields("The fields to remove, after all else.").default(""),
    renew_record: param.boolean("Starts from an empty record.").default(false),
    keep_keys: param.list("The keys that a renewed record keeps.").default(""),
    renew_time_key: param.name("The key whose value becomes the event's time.").optional(),
    auto_typecast: param.boolean("A placeholder that stands alone keeps its value's type.").default(true),
  },
  open({ record, remove_keys, renew_record, keep_keys, renew_time_key, auto_typecast }, { log }) {
    if (keep_keys.length > 0 && !renew_record)
      throw new SettingError("keep_keys", "keep_keys works only on a renewed record", "add renew_record true");
    const options: TextOptions = {
      typecast: auto_typecast,
      onUnknown: (placeholder) => log.warn("an unknown placeholder is kept as text", { placeholder }),
    };
    const stated = new Map(record.flatMap(({ settings }) => [...settings]));
    const assignments = Array.from(stated, ([key, { text }]) => {
      const field = Field.of(key);
      return {
        key: key.includes("${") ? compileKey(key, options) : () => field,
        value: compileValue(readValue(text), options),
      };
    });
    const kept = keep_keys.map((key) => Field.of(key));
    // Every key and value is worked out before the first is set.
    const keys: (Field | string)[] = [];
    const values: Packable[] = [];
    return {
      bounded: true,
      filter(event) {
        let count = 0;
        for (const field of kept) {
          keys[count] = field;
          values[count] = event.getPacked(field);
          if (values[count]) count++;
        }
        for (const { key, value } of assignments) {
          keys[count] = key(event);
          values[count++] = value(event);
        }
        if (renew_record) event.clear();
        for (let i = 0; i < count; i++) event.set(keys[i] as Field | string, values[i]);
        if (renew_time_key) renewTime(event, renew_time_key);
        for (const field of remove_keys) event.delete(field);
      },
    };
  },
});
