// Arrays, and what treats a string as an array of bytes.
import { BadInput } from "../../../event/bad-input.ts";
import { isEmptyCollection } from "../paths.ts";
import { arg, define, type Functions, LIKE_ARGUMENT } from "../signature.ts";
import {
  ARRAY,
  asArray,
  asBytes,
  asText,
  BOOLEAN,
  COLLECTION,
  display,
  fromBytes,
  INTEGER,
  identical,
  kindOf,
  OBJECT,
  STRING,
  type Value,
} from "../value.ts";
import { countWithin } from "./numbers.ts";

function lengthOf(value: Value): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  return value instanceof Map ? value.size : Array.isArray(value) ? value.length : asBytes(value).length;
}

function slice(value: Value, from: number, to: number | undefined): Value {
  const length = lengthOf(value);
  const start = from < 0 ? from + length : from;
  const end = to === undefined ? length : to < 0 ? to + length : to;
  if (start < 0 || start > length) throw new BadInput(`"start" must be between "${-length}" and "${length}"`);
  if (end < start) throw new BadInput('"end" must be greater or equal to "start"');
  if (Array.isArray(value) || (typeof value === "string" && value.length === length)) return value.slice(start, end);
  return fromBytes(asBytes(value).subarray(start, end));
}

function unique(items: Value[]): Value[] {
  // Values that differ can look alike, as 1 and 1.0 do, so the look only narrows the search.
  const seen = new Map<string, Value[]>();
  return items.filter((item) => {
    const look = display(item);
    const alike = seen.get(look) ?? [];
    if (alike.some((other) => identical(item, other))) return false;
    seen.set(look, [...alike, item]);
    return true;
  });
}

export function zip(arrays: readonly Value[][]): Value[][] {
  const length = arrays.reduce((least, items) => Math.min(least, items.length), arrays[0]?.length ?? 0);
  return Array.from({ length }, (_, index) => arrays.map((items) => items[index] as Value));
}

export function tally<Item>(items: Iterable<Item>): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

const sized = arg.oneOf(STRING | COLLECTION);

export default {
  append: define([arg.array(), arg.array("items")], ARRAY, (items, more) => items.concat(more)),
  push: define([arg.array(), arg.any("item")], ARRAY, (items, item) => [...items, item]),
  pop: define([arg.array()], ARRAY, (items) => items.slice(0, -1)),
  unique: define([arg.array()], ARRAY, unique),
  length: define([sized], INTEGER, lengthOf),
  is_empty: define([sized], BOOLEAN, (value) => value === "" || isEmptyCollection(value)),
  slice: define([arg.oneOf(STRING | ARRAY), arg.count("start"), arg.count("end").optional()], LIKE_ARGUMENT, slice),

  includes: define([arg.array(), arg.any("item")], BOOLEAN, (items, item) =>
    items.some((other) => identical(item, other)),
  ),

  chunks: define([arg.bytes(), countWithin("chunk_size", 1, 2 ** 63)], ARRAY, (bytes, size) =>
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
      fromBytes(bytes.subarray(i * size, (i + 1) * size)),
    ),
  ),

  zip: define([arg.array("array_0"), arg.array("array_1").optional()], ARRAY, (first, second) =>
    zip(second ? [first, second] : first.map(asArray)),
  ),

  join: define([arg.array(), arg.text("separator").default("")], STRING, (items, separator) => {
    if (items.some((item) => kindOf(item) !== STRING)) throw new BadInput("all array items must be strings");
    return items.map(asText).join(separator);
  }),

  tally: define([arg.array()], OBJECT, (items) => tally(items.map(asText))),

  tally_value: define([arg.array("array"), arg.any()], INTEGER, (items, value) => {
    return items.filter((item) => identical(item, value)).length;
  }),
} satisfies Functions;
