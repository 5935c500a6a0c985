// The matchers and filters of Datadog's grok, as in `%{number:duration:scale(1000)}`.
import { BadInput } from "../../../event/bad-input.ts";
import { parseJson } from "../../../event/json-reader.ts";
import { Zone } from "../../time/zone.ts";
import { choose } from "../signature.ts";
import { asArray, asNumber, asText, kindOf, STRING, type Value } from "../value.ts";
import { parseRubyHash } from "./ruby-hash.ts";
import { TimeFormat } from "./time.ts";
import { readFloat, readInteger, truncated } from "./types.ts";
import { decodePercent, parseQueryString } from "./urls.ts";
import { parseXml } from "./xml.ts";

export type Filter = (value: Value) => Value;

interface Matcher {
  /** A regex, which may refer to the standard patterns. */
  readonly source: string;
  readonly convert?: Filter;
}

const { raw } = String;

const ofText = (convert: (text: string) => Value) => (): Filter => (value) => convert(asText(value));
const numberOf = (value: Value) => asNumber(kindOf(value) === STRING ? readFloat(asText(value)) : value);
/** A whole number is an integer, however it was written. */
const plainest = (number: number) => (Number.isInteger(number) ? truncated(number) : number);

const FILTERS = {
  integer: ofText(readInteger),
  integerExt: ofText((text) => truncated(numberOf(text))),
  number: ofText((text) => plainest(numberOf(text))),
  numberExt: ofText((text) => plainest(numberOf(text))),
  boolean: ofText((text) => text.toLowerCase() === "true"),
  lowercase: ofText((text) => text.toLowerCase()),
  uppercase: ofText((text) => text.toUpperCase()),
  json: ofText(parseJson),
  xml: ofText(parseXml),
  rubyhash: ofText(parseRubyHash),
  querystring: ofText(parseQueryString),
  decodeuricomponent: ofText(decodePercent),
  nullIf:
    (nothing: Value = null): Filter =>
    (value) =>
      value === nothing ? null : value,
  scale(by: Value = null): Filter {
    const factor = asNumber(by);
    return (value) => plainest(numberOf(value) * factor);
  },
};

const INTEGER = raw`[+-]?\d+`;
const NUMBER = raw`[+-]?(?:\d+(?:\.\d*)?|\.\d+)`;
const EXPONENT = raw`(?:[eE][+-]?\d+)?`;
const NUMERALS = { integer: INTEGER, integerExt: INTEGER + EXPONENT, number: NUMBER, numberExt: NUMBER + EXPONENT };

/** Any other name is that of a standard pattern, in other case: `ipOrHost` is `IPORHOST`. */
const MATCHERS = new Map<string, Matcher>([
  ...Object.entries(NUMERALS).flatMap(([name, source]) => [
    [name, { source, convert: FILTERS[name as keyof typeof NUMERALS]() }] as const,
    [`${name}Str`, { source }] as const,
  ]),
  ["boolean", { source: "(?i:true|false)", convert: FILTERS.boolean() }],
  ["doubleQuotedString", { source: '"[^"]*"' }],
  ["singleQuotedString", { source: "'[^']*'" }],
  ["host", { source: "%{HOSTNAME}" }],
  ["port", { source: raw`[1-9]\d{0,4}` }],
]);

/** Joda's letters, each run with its directive and what it matches. */
const DATE_PARTS: readonly (readonly [run: RegExp, directive: string, source: string])[] = [
  [/^[yY]{2}$/, "%y", raw`\d\d`],
  [/^[yY]/, "%Y", raw`\d{4}`],
  [/^M{3}/, "%b", "[A-Za-z]{3,9}"],
  [/^E/, "%a", "[A-Za-z]{3,9}"],
  [/^S/, "%f", raw`\d{1,9}`],
  [/^a/, "%p", "[AaPp][Mm]"],
  [/^Z/, "%z", raw`(?:Z|[+-]\d\d:?\d\d)`],
  [/^z/, "%Z", "[A-Za-z/_]+"],
  ...Object.entries({ M: "%m", d: "%d", H: "%H", h: "%I", m: "%M", s: "%S" }).map(
    ([letter, directive]) => [new RegExp(`^${letter}`), directive, raw`\d\d?`] as const,
  ),
];

/** Gives milliseconds since 1970. */
function dateMatcher(joda: string, zoneName = "UTC"): Matcher {
  let source = "";
  const directives = joda.replace(/'([^']*)'|([A-Za-z])\2*|./gs, (run, quoted?: string, letter?: string) => {
    const part = letter && DATE_PARTS.find(([form]) => form.test(run));
    if (letter && !part) throw new BadInput(`${run} is not known in the format of a date`);
    source += part ? part[2] : (quoted ?? run).replace(/\W/g, "\\$&");
    return part ? part[1] : (quoted ?? run).replaceAll("%", "%%");
  });
  const [format, zone] = [new TimeFormat(directives), Zone.named(zoneName)];
  const convert = ofText((text) => {
    const { seconds, nanoseconds } = format.read(text, zone);
    return seconds * 1000 + Math.floor(nanoseconds / 1e6);
  })();
  return { source, convert };
}

/** In a string, a backslash escapes only a quote or another backslash. */
function readCall(call: string): [name: string, values: Value[]] {
  const [, name = "", list = ""] = /^(\w+)(?:\((.*)\))?$/s.exec(call) ?? [];
  const json = list.replace(/\\./gs, (pair) => (/["\\]/.test(pair.slice(1)) ? pair : `\\${pair}`));
  return [name, asArray(parseJson(`[${json}]`))];
}

export function matcherOf(call: string): Matcher {
  const [name, [first = null, second]] = readCall(call);
  if (name === "regex") return { source: asText(first) };
  if (name === "date") return dateMatcher(asText(first), second === undefined ? undefined : asText(second));
  return MATCHERS.get(name) ?? { source: `%{${/^[a-z]/.test(name) ? name.toUpperCase() : name}}` };
}

export function filterOf(call: string): Filter {
  const [name, [first]] = readCall(call);
  return choose<(option?: Value) => Filter>("a filter", FILTERS, name)(first);
}
