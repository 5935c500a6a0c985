// What every value can do, and the few methods of the smaller classes.

import { toJson } from "../../../event/json-writer.ts";
import { float } from "../../../event/value.ts";
import type { Regex } from "../../regex/regex.ts";
import { addressOf, includesAddress, masked } from "../address.ts";
import { compare, equal, fits, order } from "../compare.ts";
import { inspect, toPackable, toS } from "../convert.ts";
import { after, before, captures, group, search } from "../matching.ts";
import { exact } from "../numbers.ts";
import {
  type Address,
  asIndex,
  classOf,
  isA,
  type Match,
  notConvertible,
  type Ruby,
  RubyClass,
  type RubyError,
  Sym,
  truthy,
} from "../values.ts";
import { toRational } from "./rational.ts";
import { matchPosition, textOrNil } from "./string-search.ts";
import type { BlockMethods, Methods } from "./table.ts";

function asClass(value: Ruby): RubyClass {
  if (value instanceof RubyClass) return value;
  throw notConvertible(value, "Class");
}

export const objectMethods: Methods<Ruby> = {
  "==(1)": equal,
  "!=(1)": (self, other) => !equal(self, other),
  "eql?(1)": (self, other) => classOf(self) === classOf(other) && equal(self, other),
  "===(1)": fits,
  "<=>(1)": order,
  "!": (self) => !truthy(self),
  "nil?": (self) => self === null,
  "is_a? kind_of?(1)": (self, named) => isA(self, asClass(named)),
  "instance_of?(1)": (self, named) => classOf(self) === asClass(named).name,
  class: (self) => new RubyClass(classOf(self)),
  to_s: toS,
  to_r: toRational,
  inspect: (self) => inspect(self),
  to_json: (self) => toJson(toPackable(self)),
  "itself freeze": (self) => self,
  "dup clone": (self) => (Array.isArray(self) ? [...self] : self instanceof Map ? new Map(self) : self),
};

export const objectBlockMethods: BlockMethods<Ruby> = {
  tap(self, block) {
    block(self);
    return self;
  },
  "then yield_self": (self, block) => block(self),
};

export const comparableMethods: Methods<Ruby> = {
  "<(1)": (self, other) => compare(self, other) < 0,
  "<=(1)": (self, other) => compare(self, other) <= 0,
  ">(1)": (self, other) => compare(self, other) > 0,
  ">=(1)": (self, other) => compare(self, other) >= 0,
  "between?(2)": (self, least, most) => compare(self, least) >= 0 && compare(self, most) <= 0,
  "clamp(2)": (self, least, most) => (compare(self, least) < 0 ? least : compare(self, most) > 0 ? most : self),
};

export const booleanMethods: Methods<boolean | null> = {
  "&(1)": (self, other) => truthy(self) && truthy(other),
  "|(1)": (self, other) => truthy(self) || truthy(other),
  "^(1)": (self, other) => truthy(self) !== truthy(other),
};

export const nilMethods: Methods<null> = {
  to_i: () => 0,
  to_f: () => float(0),
  to_a: () => [],
  to_h: () => new Map(),
  "=~(1)": () => null,
  "!~(1)": () => true,
};

export const symbolMethods: Methods<Sym> = {
  to_sym: (self) => self,
  name: ({ name }) => name,
  upcase: ({ name }) => Sym.of(name.toUpperCase()),
  downcase: ({ name }) => Sym.of(name.toLowerCase()),
};

export const classMethods: Methods<RubyClass> = { name: ({ name }) => name };

export const errorMethods: Methods<RubyError> = { message: ({ message }) => message };

export const regexMethods: Methods<Regex> = {
  "=~(1)": (self, text) => textOrNil(text, (text) => matchPosition(search(self, text))),
  "!~(1)": (self, text) => !textOrNil(text, (text) => search(self, text)),
  "match(1)": (self, text) => textOrNil(text, (text) => search(self, text)),
  "match?(1)": (self, text) => textOrNil(text, (text) => self.test(text)) ?? false,
  source: ({ source }) => source,
};

export const regexBlockMethods: BlockMethods<Regex> = {
  "match(1)"(self, block, text) {
    const match = textOrNil(text, (text) => search(self, text));
    return match && block(match);
  },
};

const namesOf = ({ regex }: Match) => [...new Set(regex.groups.flatMap(({ name }) => name ?? []))];

export const matchMethods: Methods<Match> = {
  "[](1)": group,
  "values_at(0+)": (self, ...groups) => groups.map((which) => group(self, which)),
  captures,
  to_a: (self) => [self.found[0], ...captures(self)],
  "size length": ({ regex }) => regex.groups.length + 1,
  names: namesOf,
  named_captures: (self) => new Map(namesOf(self).map((name) => [name, group(self, name)])),
  pre_match: before,
  post_match: after,
};

function within(...networks: string[]) {
  const all = networks.map(addressOf);
  return (self: Address) => all.some((network) => includesAddress(network, self));
}

const PRIVATE_V4 = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

/** `IPAddr`, which also stands for the `Addrinfo`s of `Socket.ip_address_list` and the `Ifaddr`s of `getifaddrs`. */
export const addressMethods: Methods<Address> = {
  "include?(1)": includesAddress,
  "mask(1)": (self, prefix) => masked(self, asIndex(prefix)),
  prefix: ({ prefix }) => prefix,
  to_i: ({ bits }) => exact(bits),
  addr: (self) => self,
  ip_address: toS,
  "ipv4?": ({ width }) => width === 32,
  "ipv6?": ({ width }) => width === 128,
  "private?": within(...PRIVATE_V4, "fc00::/7"),
  "ipv4_private?": within(...PRIVATE_V4),
  "loopback?": within("127.0.0.0/8", "::1"),
  "ipv4_loopback?": within("127.0.0.0/8"),
  "link_local?": within("169.254.0.0/16", "fe80::/10"),
};
