// What `record_modifier` does to a record, as a filter or as an output.
import type { Param, Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import type { Setting } from "../config/tree.ts";
import { BadInput } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { Field } from "../event/field.ts";
import { prepack } from "../event/pack.ts";
import type { Packable, Value } from "../event/value.ts";
import type { Program } from "../lang/ruby/index.ts";
import { type Encoding, encodingNamed } from "../lines/encoding.ts";

/** A parameter that holds code, with the position that the code's mistakes are reported at. */
export function codeParam<Type>(text: Param<Type>): Param<Setting | undefined> {
  return {
    info: text.info,
    async read(reader, name) {
      await text.read(reader, name);
      return [name, ...(text.info.aliases ?? [])].map((spelling) => reader.take(spelling)).find(Boolean);
    },
  };
}

function readEncodings(text: string): Encoding | undefined {
  const [from = "", to = "utf-8"] = text.split(":");
  if (encodingNamed(to)) throw new BadInput("text in records is always UTF-8, so that must follow the colon");
  return encodingNamed(from);
}

export const modifierParams = {
  record: param
    .freeSection("The fields to set, in order. A value may hold Ruby in `${...}`, which sees the earlier ones.")
    .many(),
  remove_keys: param.fields("The fields to remove.").optional(),
  whitelist_keys: param.list("The only keys to keep, beside those of `<record>`.").optional(),
  replace: param
    .section("Rewrites a field's text, after the other edits.", {
      key: param.name("The key."),
      expression: param.regex("What to look for."),
      replace: param.string("What takes the place of each match. It may hold `\\1` and `\\k<name>`."),
    })
    .many(),
  prepare_value: codeParam(
    param.string("Ruby that runs once, and sets `@variables` for the values to read.").optional(),
  ),
  char_encoding: param
    .custom("encoding", "The encoding that all text is in, as `from` or `from:utf-8`. It becomes UTF-8.", readEncodings)
    .optional(),
  enable_ruby: param.ignored("Placeholders always hold Ruby."),
};

/** Decodes each text at or below `path` from its bytes. */
function decodeTexts(event: Event, encoding: Encoding, value: Value, path: [string, ...(string | number)[]]): void {
  if (Array.isArray(value) || value instanceof Map) {
    for (const [step, item] of value.entries()) decodeTexts(event, encoding, item, [...path, step]);
  } else if (value instanceof Uint8Array || (typeof value === "string" && /[^ -~\t-\r]/.test(value))) {
    const field = Field.of(...path);
    const span = event.getBytes(field);
    if (span) event.set(field, encoding.decode(span.source.buffer.subarray(span.start, span.end)));
  }
}

function compileValue(program: Program, { text, position }: Setting, typecast: boolean): (event: Event) => Packable {
  const compute = text?.includes("${") ? program.template(text, typecast, position) : text;
  if (typeof compute !== "function") {
    const constant = typecast ? prepack(compute) : compute;
    return () => constant;
  }
  return (event) => {
    program.begin(event);
    const value = compute();
    program.record.commit();
    return value;
  };
}

/** `tag`, if there is one, is worked out from the edited record. */
export async function openModifier(settings: Settings<typeof modifierParams>, tag?: Setting) {
  const { remove_keys, whitelist_keys, replace, prepare_value, char_encoding } = settings;
  if (remove_keys && whitelist_keys)
    throw new SettingError("whitelist_keys", "remove_keys and whitelist_keys exclude each other", "keep one of them");
  const ruby = await import("../lang/ruby/index.ts");
  const program = new ruby.Program({ eventTime: true });
  if (prepare_value?.text) program.prepare(prepare_value.text, prepare_value.position);
  const stated = new Map(settings.record.flatMap((section) => [...section.settings]));
  const assignments = Array.from(
    stated,
    ([key, setting]) => [Field.of(key), compileValue(program, setting, true)] as const,
  );
  const makeTag = tag && compileValue(program, tag, false);
  program.check();
  const listed = whitelist_keys && [...new Set([...whitelist_keys, ...stated.keys()])].map((key) => Field.of(key));
  return {
    bounded: program.bounded && replace.every(({ expression }) => expression.bounded),
    filter(event: Event): void {
      // First, as an expression that read such text would find it spoilt.
      if (char_encoding) for (const [key, value] of event.toMap()) decodeTexts(event, char_encoding, value, [key]);
      for (const [field, compute] of assignments) event.set(field, compute(event));
      for (const field of remove_keys ?? []) event.delete(field);
      if (listed) {
        const values = listed.map((field) => event.getPacked(field));
        event.clear();
        for (const [index, field] of listed.entries()) if (values[index]) event.set(field, values[index]);
      }
      for (const { key, expression, replace: replacement } of replace) {
        const text = event.get(key);
        if (typeof text !== "string" || !expression.test(text)) continue;
        program.begin(event);
        event.set(key, ruby.substitute(text, expression, replacement, true));
      }
      if (makeTag) event.tag = makeTag(event) as string;
    },
  };
}
