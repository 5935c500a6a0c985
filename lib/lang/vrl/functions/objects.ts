// Objects, and paths into them.
import { BadInput, MAX_DEPTH, tooDeep } from "../../../event/bad-input.ts";
import { isEmptyCollection, type Step, valueAt, withoutValueAt, withValueAt } from "../paths.ts";
import { arg, define, type Functions, LIKE_ARGUMENT } from "../signature.ts";
import {
  ANY,
  ARRAY,
  asArray,
  asObject,
  asText,
  BOOLEAN,
  COLLECTION,
  INTEGER,
  kindOf,
  OBJECT,
  objectOf,
  STRING,
  sortedEntries,
  typeName,
  type Value,
  type ValueMap,
} from "../value.ts";
import { zip } from "./arrays.ts";
import { isNullish } from "./types.ts";

const path = arg.array("path").map((segments) =>
  segments.map((segment): Step => {
    if (kindOf(segment) === STRING) return asText(segment);
    if (kindOf(segment) === INTEGER) return Number(segment);
    throw new BadInput(`path segment must be either string or integer, not ${typeName(segment)}`);
  }),
);

function merge(to: ValueMap, from: ValueMap, deep: boolean): ValueMap {
  const merged = new Map(to);
  for (const [key, value] of from) {
    const old = deep && merged.get(key);
    merged.set(key, old instanceof Map && value instanceof Map ? merge(old, value, deep) : value);
  }
  return merged;
}

export function compact(value: Value, recursive: boolean, isEmpty: (value: Value) => boolean): Value {
  const inner = (item: Value) => (recursive ? compact(item, recursive, isEmpty) : item);
  if (Array.isArray(value)) return value.map(inner).filter((item) => !isEmpty(item));
  if (!(value instanceof Map)) return value;
  return new Map(Array.from(value, ([key, item]) => [key, inner(item)] as const).filter(([, item]) => !isEmpty(item)));
}

const flattenArray = (items: Value[]): Value[] =>
  items.flatMap((item) => (Array.isArray(item) ? flattenArray(item) : [item]));

function flatten(value: Value[] | ValueMap, separator: string, except: readonly string[]): Value {
  if (Array.isArray(value)) return flattenArray(value);
  const flat: ValueMap = new Map();
  const add = (object: ValueMap, prefix: string) => {
    for (const [key, item] of sortedEntries(object)) {
      if (item instanceof Map && !except.includes(key)) add(item, prefix + key + separator);
      else flat.set(prefix + key, item);
    }
  };
  add(value, "");
  return flat;
}

/** Where `a` and `a.b` are both there, `a` gives way. */
function unflatten(object: ValueMap, separator: string, recursive: boolean, depth = 0): ValueMap {
  if (depth >= MAX_DEPTH) throw tooDeep();
  const result: ValueMap = new Map();
  const groups = new Map<string, ValueMap>();
  for (const [key, item] of object) {
    const at = separator ? key.indexOf(separator) : -1;
    const head = key.slice(0, at);
    if (at >= 0) groups.set(head, (groups.get(head) ?? new Map()).set(key.slice(at + separator.length), item));
    else result.set(key, recursive && item instanceof Map ? unflatten(item, separator, recursive, depth + 1) : item);
  }
  for (const [head, group] of groups) result.set(head, unflatten(group, separator, recursive, depth + 1));
  return result;
}

function keyOf(key: Value | undefined): string {
  if (kindOf(key ?? null) !== STRING) throw new BadInput("object keys must be strings");
  return asText(key as Value);
}

function pairOf(item: Value): [string, Value] {
  const entry = asObject(item);
  const key = ["key", "Key", "name", "Name"].map((name) => entry.get(name)).find((found) => (found ?? false) !== false);
  return [keyOf(key), entry.get(entry.has("value") ? "value" : "Value") ?? null];
}

/** In VRL's order: by key, or by index. */
export const entriesOf = (value: Value[] | ValueMap): [Step, Value][] =>
  Array.isArray(value) ? [...value.entries()] : sortedEntries(value);

const separator = arg.text("separator").default(".");

export default {
  exists: define([arg.path("field")], BOOLEAN, (field) => field.get() !== undefined),

  del: define([arg.path("target", true), arg.flag("compact", false), arg.site], ANY, (target, prune, { used }) => {
    const old = used ? target.get() : null;
    target.remove(prune);
    return old ?? null;
  }),

  unnest: define([arg.path("path")], ARRAY, ({ root, steps }) => {
    const whole = root();
    const rest = withoutValueAt(whole, steps, true);
    return asArray(valueAt(whole, steps) ?? null).map((item) => withValueAt(rest, steps, item));
  }),

  get: define([arg.collection(), path], ANY, (value, steps) => valueAt(value, steps) ?? null),
  set: define([arg.collection(), path, arg.any("data")], COLLECTION, withValueAt),
  remove: define([arg.collection(), path, arg.flag("compact", false)], LIKE_ARGUMENT, withoutValueAt),

  keys: define([arg.object()], ARRAY, (object) => [...object.keys()].sort()),
  values: define([arg.object()], ARRAY, (object) => sortedEntries(object).map(([, value]) => value)),
  merge: define([arg.object("to"), arg.object("from"), arg.flag("deep", false)], OBJECT, merge),

  compact: define(
    [
      arg.collection(),
      arg.flag("recursive", true),
      arg.flag("null", true),
      arg.flag("string", true),
      arg.flag("object", true),
      arg.flag("array", true),
      arg.flag("nullish", false),
    ],
    LIKE_ARGUMENT,
    (value, recursive, nulls, strings, objects, arrays, nullish) =>
      compact(value, recursive, (item) => {
        if (nullish && isNullish(item)) return true;
        if (isEmptyCollection(item)) return Array.isArray(item) ? arrays : objects;
        return item === null ? nulls : item === "" && strings;
      }),
  ),

  flatten: define(
    [
      arg.collection(),
      separator,
      arg
        .array("except")
        .default([])
        .map((keys) => keys.map(asText)),
    ],
    LIKE_ARGUMENT,
    flatten,
  ),

  unflatten: define([arg.object(), separator, arg.flag("recursive", true)], OBJECT, unflatten),

  to_entries: define([arg.collection()], ARRAY, (collection) =>
    entriesOf(collection).map(([key, value]) => objectOf({ key, value })),
  ),

  from_entries: define([arg.array()], OBJECT, (entries) => new Map(entries.map(pairOf))),

  object_from_array: define([arg.array("values"), arg.array("keys").optional()], OBJECT, (values, keys) => {
    const pairs = keys ? zip([keys, values]) : values.map(asArray);
    return new Map(pairs.filter(([key]) => key !== null).map(([key, value]) => [keyOf(key), value ?? null]));
  }),
} satisfies Functions;
