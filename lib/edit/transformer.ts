// What `record_transformer` does to a record, and `record_reformer` too.
import type { Log } from "../base/log.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import type { Position, Setting } from "../config/tree.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { Field } from "../event/field.ts";
import { parseJson } from "../event/json-reader.ts";
import { prepack } from "../event/pack.ts";
import type { Packable, Value } from "../event/value.ts";
import type { Program } from "../lang/ruby/index.ts";
import { readTime } from "../lang/time/time-reader.ts";
import { compileText } from "./placeholders.ts";

export const transformerParams = {
  record: param
    .freeSection("The fields to set. Keys and values may hold placeholders, which see the record as it came in.")
    .many(),
  remove_keys: param.fields("The fields to remove, after all else.").default(""),
  renew_record: param.boolean("Starts from an empty record.").default(false),
  keep_keys: param.list("The keys that a renewed record keeps.").default(""),
  renew_time_key: param.name("The key whose value becomes the event's time.").optional(),
  enable_ruby: param.boolean("Placeholders hold Ruby expressions.").default(false),
  auto_typecast: param.boolean("A placeholder that stands alone keeps its value's type.").default(true),
};

type Make<Result> = (event: Event) => Result;

/** What `record_reformer` adds. */
export interface Reform {
  readonly tag: Setting;
  /** Fields that are stated outside `<record>`. */
  readonly fields: ReadonlyMap<string, Setting>;
}

/** A value that looks like JSON and is not stays text, as in Fluentd. */
function readValue(text: string | null): Value {
  try {
    return text !== null && /^[[{]/.test(text) ? parseJson(text) : text;
  } catch {
    return text;
  }
}

function renewTime(event: Event, key: string): void {
  const stated = event.get(key);
  try {
    if (stated !== undefined) event.time = readTime(stated);
  } catch (error) {
    throw new BadInput(`renew_time_key: ${messageOf(error)}`);
  }
}

/** Compiles keys and values, as Ruby if there is a program. */
class Placeholders {
  constructor(
    private readonly program: Program | undefined,
    private readonly typecast: boolean,
    private readonly fieldsAsNames: boolean,
    private readonly log: Log,
  ) {}

  private compile(text: string, typecast: boolean, position: Position): string | Make<Packable> {
    const onUnknown = (placeholder: string) => this.log.warn("an unknown placeholder is kept as text", { placeholder });
    return (
      this.program?.template(text, typecast, position) ??
      compileText(text, { typecast, fieldsAsNames: this.fieldsAsNames, onUnknown })
    );
  }

  text(text: string, position: Position): Make<string> {
    const compiled = this.compile(text, false, position);
    return typeof compiled === "string" ? () => compiled : (compiled as Make<string>);
  }

  value(value: Value, position: Position): Make<Packable> {
    if (Array.isArray(value)) {
      const items = value.map((item) => this.value(item, position));
      return (event) => items.map((item) => item(event));
    }
    if (value instanceof Map) {
      const pairs = Array.from(value, ([key, item]) => [this.text(key, position), this.value(item, position)] as const);
      return (event) => new Map(pairs.map(([key, item]) => [key(event), item(event)]));
    }
    const compiled = typeof value === "string" ? this.compile(value, this.typecast, position) : value;
    if (typeof compiled === "function") return compiled;
    const packed = prepack(compiled);
    return () => packed;
  }
}

export async function openTransformer(settings: Settings<typeof transformerParams>, log: Log, reform?: Reform) {
  const { record, remove_keys, renew_record, keep_keys, renew_time_key } = settings;
  if (keep_keys.length > 0 && !renew_record)
    throw new SettingError("keep_keys", "keep_keys works only on a renewed record", "add renew_record true");
  const fieldsAsNames = reform !== undefined;
  const ruby = settings.enable_ruby ? await import("../lang/ruby/index.ts") : undefined;
  const onOldName = (name: string) =>
    log.warn('a bare name is read as in v0.12, as record["name"]; events without that field will fail', { name });
  const program = ruby && new ruby.Program({ fieldsAsNames, onOldName });
  const placeholders = new Placeholders(program, settings.auto_typecast, fieldsAsNames, log);
  const stated = new Map([...(reform?.fields ?? []), ...record.flatMap((section) => [...section.settings])]);
  const makeTag = reform && placeholders.text(reform.tag.text ?? "", reform.tag.position);
  const assignments = Array.from(stated, ([key, { text, position, namePosition }]) => {
    const field = Field.of(key);
    return {
      key: key.includes("${") ? placeholders.text(key, namePosition) : () => field,
      value: placeholders.value(readValue(text), position),
    };
  });
  program?.check();
  const kept = keep_keys.map((key) => Field.of(key));
  // Every key and value is worked out before the first is set.
  const keys: (Field | string)[] = [];
  const values: Packable[] = [];
  return {
    bounded: program?.bounded ?? true,
    filter(event: Event): void {
      program?.begin(event);
      const tag = makeTag?.(event);
      let count = kept.length;
      for (const { key, value } of assignments) {
        keys[count] = key(event);
        values[count++] = value(event);
      }
      // Fluentd hands expressions the old record, of which the new one is a shallow copy.
      program?.record.commitNestedOnly();
      for (let i = 0; i < kept.length; i++) values[i] = event.getPacked(kept[i] as Field);
      if (renew_record) event.clear();
      for (let i = 0; i < kept.length; i++) if (values[i]) event.set(kept[i] as Field, values[i]);
      for (let i = kept.length; i < count; i++) event.set(keys[i] as Field | string, values[i]);
      if (renew_time_key) renewTime(event, renew_time_key);
      for (const field of remove_keys) event.delete(field);
      if (tag !== undefined) event.tag = tag;
    },
  };
}
