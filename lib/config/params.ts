// The kinds of parameter that need nothing but their own text.
import { BadInput } from "../event/bad-input.ts";
import { Field } from "../event/field.ts";
import { Regex } from "../lang/regex/regex.ts";
import { Zone } from "../lang/time/zone.ts";
import { type Params, SectionParam, type SectionReader, ValueParam } from "./param.ts";
import type { Section } from "./tree.ts";
import {
  readBoolean,
  readChoice,
  readDuration,
  readFloat,
  readHash,
  readInteger,
  readList,
  readMode,
  readSize,
} from "./values.ts";

function custom<Type>(type: string, description: string, parse: (text: string, reader: SectionReader) => Type) {
  return new ValueParam({ type, description, required: true }, parse);
}

const kind =
  <Type>(type: string, parse: (text: string) => Type) =>
  (description: string) =>
    custom(type, description, (text) => parse(text));

function nonEmpty(text: string): string {
  if (text === "") throw new BadInput("it must not be empty");
  return text;
}

function customSection<Type>(description: string, params: Params, read: (reader: SectionReader) => Promise<Type>) {
  const required = Object.values(params).some(({ info }) => info.required);
  return new SectionParam(
    { type: "section", description, required, section: { params, many: false } },
    (section, parent) => read(parent.nested(section)),
  );
}

/** Each kind is required, until `.default()` or `.optional()` says otherwise. */
export const param = {
  custom,
  string: kind("string", (text) => text),
  /** A string that cannot be empty, such as a tag, a key or a host. */
  name: kind("string", nonEmpty),
  /** An optional string, where empty text, as from an environment variable that is not set, means none. */
  stated: (description: string) => custom("string", description, (text) => text).unlessEmpty(),
  integer: (description: string, least?: number, most?: number) =>
    custom("integer", description, (text) => readInteger(text, least, most)),
  float: kind("float", readFloat),
  boolean: kind("bool", readBoolean),
  /** In bytes. */
  size: kind("size", readSize),
  /** In seconds. */
  duration: kind("time", readDuration),
  port: kind("port", (text) => readInteger(text, 0, 65_535)),
  mode: kind("permissions", readMode),
  choice: <const Choice extends string>(description: string, choices: readonly Choice[]) =>
    custom(choices.join(" | "), description, (text) => readChoice(text, choices)),
  list: kind("array", readList),
  hash: kind("hash", readHash),
  regex: kind("regexp", Regex.parse),
  /** A key, or a record accessor such as `$.a.b[0]`. */
  field: kind("field", Field.parse),
  fields: kind("array of fields", (text) => readList(text).map(Field.parse)),
  zone: kind("time zone", Zone.named),

  /** One of Fluentd's parameters that has nothing to do here. `reason` says why, in the reference. */
  ignored: (reason: string) => custom("ignored", reason, () => undefined).optional(),

  /** Every setting that no other parameter has read. Declare it last. */
  others: (description: string) => ({
    info: { type: "any", description, required: false },
    read: (reader: SectionReader) => reader.takeOthers(),
  }),

  section: <Declared extends Params>(description: string, params: Declared) =>
    customSection(description, params, (reader) => reader.readAll(params)),
  /** A section that `read` makes sense of. `params` is only for the reference. */
  customSection,
  /** A section whose names are the user's own, such as `<record>`. */
  freeSection: (description: string) =>
    customSection(description, {}, async ({ section }): Promise<Section> => section),
};
