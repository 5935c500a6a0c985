// The ways in which Vector's options name fields and nest, for the plugins that take those options.
import type { Param, Params, SectionParam, SectionReader } from "../config/param.ts";
import { param } from "../config/params.ts";
import { type Position, Section, type Setting } from "../config/tree.ts";
import { readHash, readList } from "../config/values.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { Field } from "../event/field.ts";
import { toText } from "../event/json-writer.ts";
import { strftime } from "../lang/time/strftime.ts";
import { Zone } from "../lang/time/zone.ts";

const SEGMENT = /(?:^\.?|\.)(?:([^\s."[\]{}]+)|"((?:[^"\\]|\\.)*)")|\[(-?\d+)\]/gy;

/** Reads `a.b[0]`, `.a."b.c"`, or one of Fluentd's record accessors. */
export function readPath(text: string): Field {
  if (/^\$[.[]/.test(text)) return Field.parse(text);
  const segments = [...text.matchAll(SEGMENT)];
  const [key, ...below] = segments.map(([, plain, quoted, index]) =>
    index ? Number(index) : (plain ?? quoted?.replace(/\\(.)/g, "$1") ?? ""),
  );
  if (typeof key === "string" && segments.map(([whole]) => whole).join("") === text) return Field.of(key, ...below);
  throw new BadInput(`${text} is not a path such as a.b[0] or a."b.c"`);
}

/** Undefined if the event lacks a field that the template names. */
export type EventTemplate = (event: Event) => string | undefined;

export function readTemplate(text: string): EventTemplate {
  const pieces = text.split(/\{\{(.*?)\}\}/).map((piece, index): EventTemplate => {
    if (index % 2 === 0) return piece.includes("%") ? strftime(piece, Zone.utc) : () => piece;
    const field = readPath(piece.trim());
    return (event) => (event.has(field) ? toText(event.get(field)) : undefined);
  });
  return (event) => {
    let result = "";
    for (const piece of pieces) {
      const part = piece(event);
      if (part === undefined) return undefined;
      result += part;
    }
    return result;
  };
}

/** Sets the options of a hash, all at the place of the setting that holds it. */
function fill(section: Section, whole: Setting, hash: string): void {
  for (const [option, value] of readHash(hash)) section.settings.set(option, { ...whole, text: toText(value) });
}

/** One section from all three spellings: `<name>`, settings such as `name.option`, and `name {"option": ...}`. */
function gather(reader: SectionReader, name: string): Section {
  const section = new Section(name, "", reader.section.position);
  for (const { settings } of reader.takeSections(name)) for (const pair of settings) section.settings.set(...pair);
  for (const [dotted, setting] of reader.section.settings) {
    if (dotted.startsWith(`${name}.`) && reader.take(dotted))
      section.settings.set(dotted.slice(name.length + 1), setting);
  }
  const whole = reader.take(name);
  try {
    if (whole) fill(section, whole, whole.text ?? "");
  } catch (error) {
    reader.problems.error(whole?.position, `${name} cannot be read: ${messageOf(error)}`);
  }
  return section;
}

function nested<Type>(inner: SectionParam<Type>): Param<Type> {
  return {
    info: inner.info,
    read(reader, name) {
      const outer = new Section(reader.section.name, "", reader.section.position);
      outer.sections.push(gather(reader, name));
      return inner.read(reader.nested(outer), name);
    },
  };
}

/** Sections under either name, and then the objects of a JSON array, each read as a section. */
function listed<Type>(inner: SectionParam<Type>, singular: string): Param<Type[]> {
  const many = inner.many();
  return {
    info: many.info,
    read(reader, name) {
      const outer = new Section(reader.section.name, "", reader.section.position);
      const add = (position: Position) => {
        const section = new Section(name, "", position);
        outer.sections.push(section);
        return section;
      };
      for (const { position, settings, sections } of [singular, name].flatMap((each) => reader.takeSections(each)))
        Object.assign(add(position), { settings, sections });
      const whole = reader.take(name);
      try {
        for (const item of whole ? readList(whole.text ?? "") : []) if (whole) fill(add(whole.position), whole, item);
      } catch (error) {
        reader.problems.error(whole?.position, `${name} cannot be read: ${messageOf(error)}`);
      }
      return many.read(reader.nested(outer), name);
    },
  };
}

export const vectorParam = {
  path: (description: string) => param.custom("path", description, readPath),
  paths: (description: string) => param.custom("array of paths", description, (text) => readList(text).map(readPath)),
  /** Text with `{{ field }}` in it, and strftime's directives for the event's time in UTC. */
  template: (description: string) => param.custom("template", description, readTemplate),
  /** In seconds, from a number of milliseconds. */
  milliseconds: (description: string) => param.integer(description, 1).map((count) => count / 1000),
  /** Options that Vector nests under one name. */
  options: <Declared extends Params>(description: string, params: Declared) =>
    nested(param.section(description, params)),
  /** A list of such options, written as repeated sections or as a JSON array. */
  list: <Declared extends Params>(description: string, singular: string, params: Declared) =>
    listed(param.section(description, params), singular),
  /** As `options`, where the names are the user's own. */
  freeOptions: (description: string) => nested(param.freeSection(description)),
};
