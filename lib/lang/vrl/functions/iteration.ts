// The functions that run a closure over a collection.
import { MAX_DEPTH, tooDeep } from "../../../event/bad-input.ts";
import { arg, type Callback, define, type Functions, LIKE_ARGUMENT } from "../signature.ts";
import { asBoolean, asText, BOOLEAN, NULL, OBJECT, STRING, sortedEntries, type Value } from "../value.ts";
import { entriesOf } from "./objects.ts";

function mapKeys(value: Value, recursive: boolean, rename: Callback): Value {
  const inner = (item: Value) => (recursive ? mapKeys(item, recursive, rename) : item);
  if (Array.isArray(value)) return value.map(inner);
  if (!(value instanceof Map)) return value;
  return new Map(sortedEntries(value).map(([key, item]) => [asText(rename(key)), inner(item)]));
}

/** When recursive, the closure sees a nested collection first, and then the members of what it made of it. */
function mapValues(value: Value, recursive: boolean, change: Callback, depth = 0): Value {
  if (depth > MAX_DEPTH) throw tooDeep();
  const mapped = (item: Value) => {
    const changed = change(item);
    const descends = recursive && (Array.isArray(item) || item instanceof Map);
    return descends ? mapValues(changed, recursive, change, depth + 1) : changed;
  };
  if (Array.isArray(value)) return value.map(mapped);
  return value instanceof Map ? new Map(sortedEntries(value).map(([key, item]) => [key, mapped(item)])) : value;
}

const recursive = arg.flag("recursive", false);

export default {
  for_each: define([arg.collection(), arg.closure(2)], NULL, (collection, visit) => {
    for (const [key, value] of entriesOf(collection)) visit(key, value);
    return null;
  }),

  filter: define([arg.collection(), arg.closure(2, BOOLEAN)], LIKE_ARGUMENT, (collection, keeps) => {
    if (Array.isArray(collection)) return collection.filter((value, index) => asBoolean(keeps(index, value)));
    return new Map(sortedEntries(collection).filter(([key, value]) => asBoolean(keeps(key, value))));
  }),

  map_keys: define([arg.object(), recursive, arg.closure(1, STRING)], OBJECT, mapKeys),
  map_values: define([arg.collection(), recursive, arg.closure(1)], LIKE_ARGUMENT, mapValues),
} satisfies Functions;
