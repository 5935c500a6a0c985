// The methods that are an array's or a hash's own.
import { MAX_DEPTH, tooDeep } from "../../../event/bad-input.ts";
import { equal } from "../compare.ts";
import { inspect, toS } from "../convert.ts";
import { RecordHash } from "../record.ts";
import { ITEM_SIZE, run, spend } from "../run-state.ts";
import {
  asArray,
  asCount,
  asHash,
  asIndex,
  asString,
  type Block,
  classOf,
  type Hash,
  HashWithDefault,
  Range,
  type Ruby,
  RubyError,
  truthy,
} from "../values.ts";
import { hashOf, identityOf, kept, mapped, unique } from "./enumerable.ts";
import { sliceOf } from "./slices.ts";
import type { BlockMethods, Methods } from "./table.ts";

/** Every change in place goes through here. `growth` is in items. */
function editing<Container extends Ruby[] | Hash>(container: Container, growth = 0): Container {
  if (Object.isFrozen(container)) throw new RubyError("RuntimeError", `can't modify frozen ${classOf(container)}`);
  spend(growth * ITEM_SIZE);
  // The record notes its own changes.
  if (!(container instanceof RecordHash)) run.edited = true;
  return container;
}

function made(items: Ruby[]): Ruby[] {
  spend(items.length * ITEM_SIZE);
  return items;
}

function dig(start: Ruby, ...keys: Ruby[]): Ruby {
  let value = start;
  for (const key of keys) {
    if (value instanceof Map) value = value.get(key) ?? null;
    else if (Array.isArray(value)) value = value.at(asIndex(key)) ?? null;
    else if (value !== null) throw new RubyError("TypeError", `${classOf(value)} does not have #dig method`);
  }
  return value;
}

function flatten(items: readonly Ruby[], levels: number, flat: Ruby[] = [], depth = 0): Ruby[] {
  if (depth > MAX_DEPTH) throw tooDeep();
  spend(items.length * ITEM_SIZE);
  for (const item of items) {
    if (Array.isArray(item) && depth !== levels) flatten(item, levels, flat, depth + 1);
    else flat.push(item);
  }
  return flat;
}

function join(items: readonly Ruby[], separator: Ruby = null): string {
  const between = separator === null ? "" : asString(separator);
  const texts = flatten(items, -1).map(toS);
  spend(texts.reduce((size, text) => size + text.length + between.length, 0));
  return texts.join(between);
}

function among(others: Ruby): (item: Ruby) => boolean {
  const identities = new Set(asArray(others).map(identityOf));
  return (item) => identities.has(identityOf(item));
}

function refill(items: Ruby[], content: readonly Ruby[]): Ruby[] {
  editing(items, Math.max(0, content.length - items.length)).length = 0;
  for (const item of content) items.push(item);
  return items;
}

/** For the methods with a `!` that give nil if they removed nothing. */
function shrink(items: Ruby[], rest: readonly Ruby[]): Ruby {
  return rest.length === items.length ? null : refill(items, rest);
}

const indexOrNil = (index: number) => (index < 0 ? null : index);
const compact = (items: readonly Ruby[]) => items.filter((item) => item !== null);

function missing(className: string, key: Ruby): never {
  throw new RubyError(className, `${className === "KeyError" ? "key" : "index"} not found: ${inspect(key)}`);
}

const orElse = (value: Ruby | undefined, otherwise: () => Ruby) => (value === undefined ? otherwise() : value);

export const arrayMethods: Methods<Ruby[]> = {
  "[] slice at(1-2)"(self, which, count) {
    if (count === undefined && !(which instanceof Range)) return self.at(asIndex(which));
    const bounds = sliceOf(self.length, which, count);
    return bounds && made(self.slice(...bounds));
  },
  "dig(1+)": dig,
  "fetch(1)": (self, index) => orElse(self.at(asIndex(index)), () => missing("IndexError", index)),
  "fetch(2)": (self, index, usual) => orElse(self.at(asIndex(index)), () => usual),
  "values_at(0+)": (self, ...indexes) => indexes.map((index) => dig(self, index)),
  "index find_index(1)": (self, value) => indexOrNil(self.findIndex((item) => equal(item, value))),
  "join(0-1)": join,
  "flatten(0-1)": (self, levels = -1) => flatten(self, asIndex(levels)),
  compact,
  reverse: (self) => self.toReversed(),
  sample: (self) => self[Math.floor(Math.random() * self.length)],
  "+(1)": (self, other) => made([...self, ...asArray(other)]),
  "- difference(1)": (self, other) => kept(self, among(other), false),
  "& intersection(1)": (self, other) => unique(self.filter(among(other))),
  "intersect?(1)": (self, other) => self.some(among(other)),
  "| union(1)": (self, other) => unique([...self, ...asArray(other)]),
  "*(1)"(self, times) {
    if (typeof times === "string") return join(self, times);
    spend((self.length + 1) * asCount(times) * ITEM_SIZE);
    return Array<Ruby[]>(asCount(times)).fill(self).flat();
  },

  "[]=(2)"(self, index, value) {
    const at = asIndex(index) < 0 ? asIndex(index) + self.length : asIndex(index);
    if (at < 0) missing("IndexError", index);
    editing(self, Math.max(0, at + 1 - self.length));
    while (self.length < at) self.push(null);
    self[at] = value;
    return value;
  },
  "<< push append(0+)"(self, ...items) {
    editing(self, items.length).push(...items);
    return self;
  },
  "unshift prepend(0+)": (self, ...items) => refill(self, [...items, ...self]),
  "concat(1)": (self, other) => refill(self, [...self, ...asArray(other)]),
  pop: (self) => editing(self).pop(),
  shift: (self) => editing(self).shift(),
  "delete_at(1)": (self, index) => (asIndex(index) < -self.length ? null : editing(self).splice(asIndex(index), 1)[0]),
  "delete(1)": (self, value) =>
    shrink(
      self,
      kept(self, (item) => equal(item, value), false),
    ) && value,
  "compact!": (self) => shrink(self, compact(self)),
  "uniq!": (self) => shrink(self, unique(self)),
  clear: (self) => refill(self, []),
};

export const arrayBlockMethods: BlockMethods<Ruby[]> = {
  "index find_index": (self, block) => indexOrNil(self.findIndex((item) => truthy(block(item)))),
  "map! collect!": (self, block) => refill(self, mapped(self, block)),
  "select! filter!": (self, block) => shrink(self, kept(self, block, true)),
  "reject!": (self, block) => shrink(self, kept(self, block, false)),
  keep_if: (self, block) => refill(self, kept(self, block, true)),
  delete_if: (self, block) => refill(self, kept(self, block, false)),
};

function merge(target: Hash, others: readonly Ruby[], block?: Block): Hash {
  for (const [key, value] of others.flatMap((other) => [...asHash(other)])) {
    spend(ITEM_SIZE);
    target.set(key, block && target.has(key) ? block(key, dig(target, key), value) : value);
  }
  return target;
}

function replace(hash: Hash, content: Ruby): Hash {
  const copy = new Map(asHash(content));
  editing(hash).clear();
  return merge(hash, [copy]);
}

const selected = (hash: Hash, block: Block, keep: boolean) =>
  new Map([...hash].filter(([key, value]) => truthy(block(key, value)) === keep));

/** Removes the pairs for which the block does not give `keep`. Nil if there were none. */
function prune(hash: Hash, block: Block, keep: boolean): Hash | null {
  const doomed = selected(hash, block, !keep);
  for (const key of doomed.keys()) editing(hash).delete(key);
  return doomed.size > 0 ? hash : null;
}

const withValues = (hash: Hash, block: Block) => new Map(Array.from(hash, ([key, value]) => [key, block(value)]));
const withKeys = (hash: Hash, block: Block) => new Map(Array.from(hash, ([key, value]) => [block(key), value]));
const isPresent: Block = (_, value) => value !== null;

export const hashMethods: Methods<Hash> = {
  "[](1)": (self, key) => (self instanceof HashWithDefault && !self.has(key) ? self.usual : self.get(key)),
  "dig(1+)": dig,
  "fetch(1)": (self, key) => orElse(self.get(key), () => missing("KeyError", key)),
  "fetch(2)": (self, key, usual) => orElse(self.get(key), () => usual),
  "key? has_key? include? member?(1)": (self, key) => self.has(key),
  "value? has_value?(1)": (self, value) => [...self.values()].some((item) => equal(item, value)),
  "key(1)": (self, value) => [...self].find(([, item]) => equal(item, value))?.[0],
  keys: (self) => [...self.keys()],
  values: (self) => [...self.values()],
  "values_at(0+)": (self, ...keys) => keys.map((key) => dig(self, key)),
  "size length": (self) => self.size,
  "empty?": (self) => self.size === 0,
  "to_h to_hash": (self) => self,
  "merge(0+)": (self, ...others) => merge(new Map(self), others),
  "slice(0+)": (self, ...keys) => hashOf(keys.filter((key) => self.has(key)).map((key) => [key, dig(self, key)])),
  "except(0+)": (self, ...keys) => selected(self, (key) => keys.includes(key), false),
  compact: (self) => selected(self, isPresent, true),
  invert: (self) => new Map(Array.from(self, ([key, value]) => [value, key])),
  "transform_keys(1)": (self, names) => withKeys(self, (key) => asHash(names).get(key) ?? key),

  "[]= store(2)"(self, key, value) {
    editing(self, 1).set(key, value);
    return value;
  },
  "delete(1)"(self, key) {
    const value = self.get(key);
    editing(self).delete(key);
    return value;
  },
  "merge! update(0+)": (self, ...others) => merge(editing(self), others),
  "replace(1)": replace,
  "compact!": (self) => prune(self, isPresent, true),
  clear: (self) => replace(self, new Map()),
};

export const hashBlockMethods: BlockMethods<Hash> = {
  "fetch(1)": (self, block, key) => orElse(self.get(key), () => block(key)),
  "select filter": (self, block) => selected(self, block, true),
  reject: (self, block) => selected(self, block, false),
  transform_values: withValues,
  transform_keys: withKeys,
  each_key: (self, block) => withKeys(self, block) && self,
  each_value: (self, block) => withValues(self, block) && self,
  "merge(0+)": (self, block, ...others) => merge(new Map(self), others, block),

  "merge! update(0+)": (self, block, ...others) => merge(editing(self), others, block),
  "transform_values!": (self, block) => merge(editing(self), [withValues(self, block)]),
  "transform_keys!": (self, block) => replace(self, withKeys(self, block)),
  "select! filter!": (self, block) => prune(self, block, true),
  "reject!": (self, block) => prune(self, block, false),
  keep_if: (self, block) => prune(self, block, true) ?? self,
  delete_if: (self, block) => prune(self, block, false) ?? self,
};
