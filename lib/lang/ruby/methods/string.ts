import { float } from "../../../event/value.ts";
import { order } from "../compare.ts";
import { leadingFloat, leadingInteger } from "../numbers.ts";
import { spend } from "../run-state.ts";
import { sprintf } from "../sprintf.ts";
import { asCount, asIndex, asString, type Ruby, RubyError, Sym } from "../values.ts";
import { characters, lengthOf } from "./string-search.ts";
import type { Methods } from "./table.ts";

const isBlank = (code: number) => code === 32 || code === 0 || (code >= 9 && code <= 13);

export const capitalized = (text: string): string => text.toLowerCase().replace(/^./u, (first) => first.toUpperCase());

export function stripped(text: string, left: boolean, right: boolean): string {
  let start = 0;
  let end = text.length;
  while (left && start < end && isBlank(text.charCodeAt(start))) start++;
  while (right && end > start && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

const withoutSuffix = (text: string, suffix: string) =>
  text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;

function repeated(text: string, count: number): string {
  spend(text.length * count);
  return text.repeat(count);
}

/** `leftShare` of the padding goes before the text. */
const justify =
  (leftShare: number) =>
  (text: string, width: Ruby, padding: Ruby = " ") => {
    const missing = Math.max(0, asIndex(width) - lengthOf(text));
    const left = Math.floor(missing * leftShare);
    spend(missing);
    return "".padEnd(left, asString(padding)) + text + "".padEnd(missing - left, asString(padding));
  };

/** The characters that `a-z_` stands for in `tr`, `delete` and `count`. */
function expandRanges(set: string): string[] {
  return Array.from(set.matchAll(/\\([-^\\])|(.)-(.)|./gsu)).flatMap(([token, escaped, from, to]) => {
    if (!from || !to) return escaped ?? token;
    const first = from.codePointAt(0) as number;
    const length = (to.codePointAt(0) as number) - first + 1;
    if (length <= 0) throw new RubyError("ArgumentError", `invalid range "${token}" in string transliteration`);
    spend(length * 16);
    return Array.from({ length }, (_, at) => String.fromCodePoint(first + at));
  });
}

function tr(text: string, from: Ruby, to: Ruby): string {
  const negated = /^\^./s.test(asString(from));
  const places = new Map(expandRanges(asString(from).slice(negated ? 1 : 0)).map((character, at) => [character, at]));
  const targets = expandRanges(asString(to));
  const translated = characters(text).map((character) =>
    places.has(character) === negated ? character : (targets[places.get(character) ?? -1] ?? targets.at(-1) ?? ""),
  );
  return translated.join("");
}

/** Text is always UTF-8 here, in which invalid bytes have already become U+FFFD. */
function encode(text: string, ...args: Ruby[]): string {
  const options = args.find((arg) => arg instanceof Map);
  const target = typeof args[0] === "string" ? args[0] : "UTF-8";
  const fromBinary = typeof args[1] === "string" && /^(?:binary|ascii-8bit)$/i.test(args[1]);
  const toAscii = /^(?:us-)?ascii$/i.test(target);
  if (!toAscii && !/^utf-?(?:8|16)/i.test(target)) throw new RubyError("ArgumentError", `cannot encode to ${target}`);
  const replacement = asString(options?.get(Sym.literal("replace")) ?? (toAscii ? "?" : "\ufffd"));
  return text.replace(toAscii || fromBinary ? /\P{ASCII}/gu : /\ufffd/g, () => replacement);
}

function unpackBase64(text: string, format: Ruby): string {
  if (!/^m[0*]?$/.test(asString(format))) throw new RubyError("ArgumentError", "unpack knows only the format m");
  return Buffer.from(text, "base64").toString();
}

export const stringMethods: Methods<string> = {
  "+ <<(1)"(self, other) {
    // V8 shares the two halves, so a loop that appends does not pay for the whole text each time.
    spend(Math.min(self.length, asString(other).length) * 2);
    return self + asString(other);
  },
  "*(1)": (self, count) => repeated(self, asCount(count)),
  "%(1)": (self, args) => sprintf(self, Array.isArray(args) ? args : [args]),
  "length size": lengthOf,
  bytesize: (self) => Buffer.byteLength(self),
  "empty?": (self) => self === "",
  "ascii_only?": (self) => !/\P{ASCII}/u.test(self),
  "valid_encoding?": (self) => !self.includes("\ufffd"),
  "to_i(0-1)": (self, base = 10) => leadingInteger(self, asIndex(base))?.[0] ?? 0,
  hex: (self) => leadingInteger(self, 16)?.[0] ?? 0,
  to_f: (self) => leadingFloat(self)?.[0] ?? float(0),
  "to_sym intern": (self) => Sym.of(self),
  "to_str +@ -@": (self) => self,
  upcase: (self) => self.toUpperCase(),
  downcase: (self) => self.toLowerCase(),
  capitalize: capitalized,
  "casecmp(1)": (self, other) => (typeof other === "string" ? order(self.toLowerCase(), other.toLowerCase()) : null),
  "casecmp?(1)": (self, other) => (typeof other === "string" ? self.toLowerCase() === other.toLowerCase() : null),
  strip: (self) => stripped(self, true, true),
  lstrip: (self) => stripped(self, true, false),
  rstrip: (self) => stripped(self, false, true),
  chomp: (self) => withoutSuffix(withoutSuffix(self, "\n"), "\r"),
  "chomp delete_suffix(1)": (self, suffix) => withoutSuffix(self, asString(suffix)),
  "delete_prefix(1)": (self, prefix) =>
    self.startsWith(asString(prefix)) ? self.slice(asString(prefix).length) : self,
  chop: (self) => self.replace(/(?:\r\n|.)$/su, ""),
  chr: (self) => self.match(/./su)?.[0] ?? "",
  ord: (self) => self.codePointAt(0),
  reverse: (self) => characters(self).reverse().join(""),
  "chars each_char": characters,
  "lines each_line": (self) => self.match(/[^\n]*\n|[^\n]+/g)?.slice() ?? [],
  bytes: (self) => characters(Buffer.from(self).toString("latin1")).map((byte) => byte.charCodeAt(0)),
  "byteslice(2)": (self, start, count) =>
    Buffer.from(self).subarray(asIndex(start)).subarray(0, asCount(count)).toString(),
  "ljust(1-2)": justify(0),
  "center(1-2)": justify(0.5),
  "rjust(1-2)": justify(1),
  "tr(2)": tr,
  "delete(1)": (self, set) => tr(self, set, ""),
  "count(1)": (self, set) => lengthOf(self) - lengthOf(tr(self, set, "")),
  "squeeze(0-1)": (self, set = null) =>
    self.replace(/(.)\1+/gsu, (all, one: string) => (set === null || tr(one, set, "") === "" ? one : all)),
  "force_encoding(1)": (self) => self,
  "encode(0-3)": encode,
  "scrub(0-1)": (self, replacement = "\ufffd") => self.replaceAll("\ufffd", () => asString(replacement)),
  "unpack1(1)": unpackBase64,
  "unpack(1)": (self, format) => [unpackBase64(self, format)],
};
