// What arrays, hashes and ranges share. A hash counts as its pairs.
import { compare, covers, equal, fits } from "../compare.ts";
import { inspect } from "../convert.ts";
import { add } from "../numbers.ts";
import { ITEM_SIZE, spend } from "../run-state.ts";
import {
  asArray,
  asCount,
  asIndex,
  type Block,
  classOf,
  type Hash,
  isInteger,
  isNumeric,
  type Numeric,
  Range,
  type Ruby,
  RubyError,
  truthy,
} from "../values.ts";
import type { BlockMethods, Methods } from "./table.ts";

export type Collection = Ruby[] | Hash | Range;

export function itemsOf(collection: Collection): Ruby[] {
  if (!(collection instanceof Range)) return Array.isArray(collection) ? collection : [...collection];
  const { first, last, exclusive } = collection;
  if (!isInteger(first) || last === null) throw new RubyError("TypeError", "only a range of integers can be listed");
  const length = Math.max(0, asIndex(last) - Number(first) + (exclusive ? 0 : 1));
  spend(length * ITEM_SIZE);
  return Array.from({ length }, (_, index) => add(first, index));
}

/** The same for two values that Ruby takes for one key. */
export const identityOf = (value: Ruby): Ruby =>
  typeof value === "string" ? `"${value}` : typeof value === "object" ? `${classOf(value)} ${inspect(value)}` : value;

export function unique(items: readonly Ruby[], keyOf: Block = (item) => item): Ruby[] {
  const seen = new Set<Ruby>();
  return items.filter((item) => seen.size < seen.add(identityOf(keyOf(item))).size);
}

function groups(items: readonly Ruby[], keyOf: Block): [Ruby, Ruby[]][] {
  const found = new Map<Ruby, [Ruby, Ruby[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = found.get(identityOf(key)) ?? [key, []];
    found.set(identityOf(key), group);
    group[1].push(item);
  }
  return [...found.values()];
}

export function hashOf(pairs: readonly Ruby[]): Hash {
  return new Map(
    pairs.map((pair) => {
      if (asArray(pair).length === 2) return pair as [Ruby, Ruby];
      throw new RubyError("ArgumentError", "a hash is made of pairs");
    }),
  );
}

const sortedBy = (items: readonly Ruby[], keyOf: Block) =>
  items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((one, other) => compare(one.key, other.key))
    .map(({ item }) => item);

function sum(items: readonly Ruby[], start: Ruby): Numeric {
  if (!isNumeric(start)) throw new RubyError("TypeError", "sum adds only numbers");
  return items.reduce<Numeric>((total, item) => add(total, item), start);
}

function reduce(items: readonly Ruby[], block: Block, ...start: Ruby[]): Ruby {
  const [first = null, ...rest] = [...start, ...items];
  return rest.reduce((total, item) => block(total, item), first);
}

// JavaScript would pass a block the index too.
const test = (block: Block) => (item: Ruby) => truthy(block(item));
export const mapped = (items: readonly Ruby[], block: Block): Ruby[] => items.map((item) => block(item));
export const kept = (items: readonly Ruby[], block: Block, keep: boolean): Ruby[] =>
  items.filter((item) => truthy(block(item)) === keep);

const onItems: Methods<Ruby[]> = {
  "to_a entries": (items) => items,
  "size length count": (items) => items.length,
  "count(1)": (items, value) => items.filter((item) => equal(item, value)).length,
  "empty?": (items) => items.length === 0,
  first: (items) => items[0],
  "first take(1)": (items, count) => items.slice(0, asCount(count)),
  last: (items) => items.at(-1),
  "last(1)": (items, count) => items.slice(Math.max(0, items.length - asCount(count))),
  "drop(1)": (items, count) => items.slice(asCount(count)),
  "include? member?(1)": (items, value) => items.some((item) => equal(item, value)),
  "any?": (items) => items.some(truthy),
  "all?": (items) => items.every(truthy),
  "none?": (items) => !items.some(truthy),
  "any?(1)": (items, pattern) => items.some((item) => fits(pattern, item)),
  "all?(1)": (items, pattern) => items.every((item) => fits(pattern, item)),
  "grep(1)": (items, pattern) => items.filter((item) => fits(pattern, item)),
  "grep_v(1)": (items, pattern) => items.filter((item) => !fits(pattern, item)),
  sort: (items) => items.toSorted(compare),
  min: (items) => items.toSorted(compare)[0],
  max: (items) => items.toSorted(compare).at(-1),
  "sum(0-1)": (items, start = 0) => sum(items, start),
  uniq: (items) => unique(items),
  tally: (items) => new Map(groups(items, (item) => item).map(([key, group]) => [key, group.length])),
  to_h: hashOf,
  each_with_index: (items) => items.map((item, index) => [item, index]),
  "zip(0+)": (items, ...others) =>
    items.map((item, at) => [item, ...others.map((other) => asArray(other)[at] ?? null)]),
  "each_slice(1)"(items, count) {
    const size = asCount(count);
    if (size === 0) throw new RubyError("ArgumentError", "invalid slice size");
    return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
  },
};

const blocksOnItems: BlockMethods<Ruby[]> = {
  "map collect": mapped,
  "map.with_index(0-1)": (items, block, from = 0) => items.map((item, index) => block(item, index + asIndex(from))),
  "flat_map collect_concat"(items, block) {
    const lists = mapped(items, block);
    spend(lists.reduce<number>((count, list) => count + (Array.isArray(list) ? list.length : 0), 0) * ITEM_SIZE);
    return lists.flat();
  },
  filter_map: (items, block) => mapped(items, block).filter(truthy),
  "select filter find_all": (items, block) => kept(items, block, true),
  reject: (items, block) => kept(items, block, false),
  "find detect": (items, block) => items.find(test(block)),
  "any?": (items, block) => items.some(test(block)),
  "all?": (items, block) => items.every(test(block)),
  "none?": (items, block) => !items.some(test(block)),
  count: (items, block) => kept(items, block, true).length,
  "sum(0-1)": (items, block, start = 0) => sum(mapped(items, block), start),
  sort: (items, block) => items.toSorted((one, other) => asIndex(block(one, other))),
  sort_by: sortedBy,
  min_by: (items, block) => sortedBy(items, block)[0],
  max_by: (items, block) => sortedBy(items.toReversed(), block).at(-1),
  uniq: unique,
  group_by: (items, block) => new Map(groups(items, block)),
  partition(items, block) {
    const chosen = items.map(test(block));
    return [items.filter((_, at) => chosen[at]), items.filter((_, at) => !chosen[at])];
  },
  take_while(items, block) {
    const end = items.findIndex((item) => !truthy(block(item)));
    return end < 0 ? [...items] : items.slice(0, end);
  },
  to_h: (items, block) => hashOf(mapped(items, block)),
  "reduce inject(0-1)": reduce,
  "each_with_object(1)"(items, block, memo) {
    for (const item of items) block(item, memo);
    return memo;
  },
};

function onCollections<Rest extends unknown[]>(
  methods: Record<string, (items: Ruby[], ...rest: Rest) => Ruby | undefined>,
) {
  return Object.fromEntries(
    Object.entries(methods).map(([key, method]) => [
      key,
      (self: Collection, ...rest: Rest) => method(itemsOf(self), ...rest),
    ]),
  );
}

export const enumerableMethods: Methods<Collection> = onCollections(onItems);

export const enumerableBlockMethods: BlockMethods<Collection> = {
  ...onCollections(blocksOnItems),
  "each each_pair"(self, block) {
    for (const item of itemsOf(self)) block(item);
    return self;
  },
  "each_with_index each.with_index(0-1)"(self, block, from = 0) {
    for (const [index, item] of itemsOf(self).entries()) block(item, index + asIndex(from));
    return self;
  },
};

export const rangeMethods: Methods<Range> = {
  "include? member? cover?(1)": covers,
  "first begin": ({ first }) => first,
  "last end": ({ last }) => last,
};
