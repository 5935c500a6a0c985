// Each of these parameters reads as a list of steps.
import { BadInput, type Event, type Field, loadRuby, param, Regex, toText, type Value } from "../../../lib/index.ts";
import { readConversion } from "./conversions.ts";
import { joined, perEvent, readField, readText } from "./references.ts";

const ruby = await loadRuby();

export type Step = (event: Event) => void;

const pairs = (description: string, step: (name: string, value: string) => Step) =>
  param
    .hash(description)
    .map((hash) =>
      Array.from(hash).flatMap(([name, values]) => [values].flat().map((value) => step(name, toText(value)))),
    )
    .optional();

const names = (description: string, step: (name: string) => Step) =>
  param
    .list(description)
    .map((list) => list.map(step))
    .optional();

/** Changes a field, unless it is missing or null. */
function changing(name: string, change: (value: Value, event: Event) => Value): Step {
  const field = readField(name);
  return (event) => {
    const value = event.get(field) ?? null;
    const changed = value === null ? null : change(value, event);
    if (changed !== value) event.set(field, changed);
  };
}

/** Changes a text, or each text in an array. */
function changingText(name: string, change: (text: string, event: Event) => string): Step {
  const one = (value: Value, event: Event) => (typeof value === "string" ? change(value, event) : value);
  return changing(name, (value, event) =>
    Array.isArray(value) ? value.map((item) => one(item, event)) : one(value, event),
  );
}

const setting = (when: (event: Event, field: Field) => boolean) => (name: string, text: string) => {
  const [field, fill] = [readField(name), readText(text)];
  return (event: Event) => {
    if (when(event, field)) event.set(field, fill(event));
  };
};

const listOf = (value: Value | undefined): Value[] => (value === undefined || value === null ? [] : [value].flat());

function rename(oldName: string, newName: string): Step {
  const [from, to] = [perEvent(oldName, readField), perEvent(newName, readField)];
  return (event) => {
    const [source, target] = [from(event), to(event)];
    const value = event.getPacked(source);
    if (!value) return;
    event.delete(source);
    event.set(target, value);
  };
}

function copy(sourceName: string, targetName: string): Step {
  const [source, target] = [readField(sourceName), readField(targetName)];
  return (event) => {
    if ((event.get(source) ?? null) !== null) event.set(target, event.getPacked(source));
  };
}

function merge(targetName: string, sourceName: string): Step {
  const [target, source] = [readField(targetName), readField(sourceName)];
  return (event) => {
    const [first, second] = [event.get(target), event.get(source)];
    if (first instanceof Map && second instanceof Map) event.set(target, new Map([...first, ...second]));
    else if (!(first instanceof Map || second instanceof Map)) event.set(target, [...listOf(first), ...listOf(second)]);
  };
}

function addField(name: string, text: string): Step {
  const [fieldOf, fill] = [perEvent(name, readField), readText(text)];
  return (event) => {
    const field = fieldOf(event);
    event.set(field, event.has(field) ? [...listOf(event.get(field)), fill(event)] : fill(event));
  };
}

function removeField(name: string): Step {
  const fieldOf = perEvent(name, readField);
  return (event) => event.delete(fieldOf(event));
}

export function addTag(text: string): Step {
  const fill = readText(text);
  return (event) => {
    const [tags, tag] = [listOf(event.get("tags")), fill(event)];
    if (!tags.includes(tag)) event.set("tags", [...tags, tag]);
  };
}

function removeTag(text: string): Step {
  const fill = readText(text);
  return changing("tags", (tags, event) => listOf(tags).filter((tag) => tag !== fill(event)));
}

function readSubstitutions(list: string[]): Step[] {
  if (list.length % 3 !== 0) throw new BadInput('it must hold threes, such as ["field", "pattern", "replacement"]');
  return Array.from({ length: list.length / 3 }, (_, index) => {
    const [name = "", pattern = "", replacement = ""] = list.slice(index * 3);
    const [regexOf, fill] = [perEvent(pattern, (source) => new Regex(source)), readText(replacement)];
    return changingText(name, (text, event) => ruby.substitute(text, regexOf(event), fill(event), true));
  });
}

/** In the order in which they run, which is Logstash's, whatever the order in the configuration. */
export const stepParams = {
  coerce: pairs(
    "Gives each field that is null this text.",
    setting((event, field) => event.get(field) === null),
  ),
  rename: pairs("Moves fields, from the old name to the new one.", rename),
  update: pairs(
    "As `replace`, but only for fields that exist.",
    setting((event, field) => event.has(field)),
  ),
  replace: pairs(
    "Sets each field to a text, in which `%{field}` is a field's value.",
    setting(() => true),
  ),
  convert: pairs("Makes each field a string, integer, float, boolean, integer_eu or float_eu.", (name, type) =>
    changing(name, readConversion(type)),
  ),
  gsub: param
    .list("Threes of a field, a regex, and what replaces each match, which may hold `\\1`.")
    .map(readSubstitutions)
    .optional(),
  uppercase: names("Fields to put in upper case.", (name) => changingText(name, (text) => text.toUpperCase())),
  capitalize: names("Fields to give one capital, the first.", (name) => changingText(name, ruby.capitalized)),
  lowercase: names("Fields to put in lower case.", (name) => changingText(name, (text) => text.toLowerCase())),
  strip: names("Fields to take the white space off, at both ends.", (name) =>
    changingText(name, (text) => ruby.stripped(text, true, true)),
  ),
  split: pairs("Cuts each field's text into an array, at this separator.", (name, separator) =>
    changing(name, (value) => (typeof value === "string" ? ruby.split(value, separator) : value)),
  ),
  join: pairs("Joins each field's array into a text, with this separator.", (name, separator) =>
    changing(name, (value) => (Array.isArray(value) ? joined(value, separator) : value)),
  ),
  merge: pairs("Adds to each field the items, or the pairs, of another. A map merges only with a map.", merge),
  copy: pairs("Copies fields, from the source to the target.", copy),
  add_field: pairs("Adds fields. One that exists becomes an array.", addField),
  remove_field: names("Fields to remove.", removeField),
  add_tag: names("Texts to add to the field `tags`.", addTag),
  remove_tag: names("Texts to take out of the field `tags`.", removeTag),
};

/** Renews the memory that Ruby's methods may spend on one event. */
export const { beginRun } = ruby;
