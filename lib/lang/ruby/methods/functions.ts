// Functions, and the methods of modules. None of them opens a file, a socket or a process.

import { createHash, randomBytes, randomUUID } from "node:crypto";
import { availableParallelism, homedir, hostname, networkInterfaces } from "node:os";
import { posix } from "node:path";
import { messageOf } from "../../../event/bad-input.ts";
import { parseJson } from "../../../event/json-reader.ts";
import { toJson } from "../../../event/json-writer.ts";
import { float } from "../../../event/value.ts";
import { Regex } from "../../regex/regex.ts";
import { addressOf } from "../address.ts";
import { toPackable, toS } from "../convert.ts";
import { escapeRegex, group, regexOf } from "../matching.ts";
import { strictFloat, strictInteger } from "../numbers.ts";
import { run, spend } from "../run-state.ts";
import { sprintf } from "../sprintf.ts";
import {
  asArray,
  asCount,
  asIndex,
  asNumber,
  asString,
  HashWithDefault,
  Range,
  type Ruby,
  RubyClass,
  RubyError,
} from "../values.ts";
import { hashOf, itemsOf } from "./enumerable.ts";
import { rationalOperators, toRational } from "./rational.ts";
import type { Methods } from "./table.ts";

function raise(_: null, first: Ruby = "unhandled exception", message: Ruby = first): never {
  throw first instanceof RubyError
    ? first
    : new RubyError(first instanceof RubyClass ? first.name : "RuntimeError", toS(message));
}

function random(_: null, limit: Ruby = null): Ruby {
  if (limit === null) return float(Math.random());
  const { first, last, exclusive } = limit instanceof Range ? limit : new Range(0, limit, true);
  return asIndex(first) + Math.floor(Math.random() * (asIndex(last) - asIndex(first) + (exclusive ? 0 : 1)));
}

function readJson(_: null, text: Ruby): Ruby {
  const json = asString(text);
  spend(json.length * 8);
  try {
    return parseJson(json);
  } catch (error) {
    throw new RubyError("JSON::ParserError", messageOf(error));
  }
}

function basename(_: null, path: Ruby, suffix: Ruby = ""): string {
  const name = posix.basename(asString(path)) || asString(path).slice(0, 1);
  const ending = suffix === ".*" ? posix.extname(name) : asString(suffix);
  return name === ending ? name : posix.basename(name, ending) || name;
}

function withHome(path: Ruby): string {
  const text = asString(path);
  if (/^~[^/]/.test(text)) throw new RubyError("ArgumentError", "another user's home folder cannot be looked up");
  return text.startsWith("~") ? homedir() + text.slice(1) : text;
}

const joinPath = (path: string, next: string) =>
  next.startsWith("/") ? path.replace(/(?<!\/)\/+$/, "") + next : path.endsWith("/") ? path + next : `${path}/${next}`;

const digest = (algorithm: string, form: "hex" | "base64") => (_: null, text: Ruby) =>
  createHash(algorithm).update(asString(text)).digest(form);

const digests = Object.fromEntries(
  ["MD5", "SHA1", "SHA256", "SHA384", "SHA512"].flatMap((name) => [
    [`Digest::${name}.hexdigest OpenSSL::Digest::${name}.hexdigest(1)`, digest(name, "hex")],
    [`Digest::${name}.base64digest(1)`, digest(name, "base64")],
  ]),
);

const base64 = (text: Ruby) => Buffer.from(asString(text)).toString("base64");
const math = (compute: (value: number) => number) => (_: null, value: Ruby) => float(compute(asNumber(value)));

export const functions: Methods<null> = {
  "Integer(1)": (_, value) => strictInteger(value),
  "Integer(2)": (_, value, base) => strictInteger(value, asIndex(base)),
  "Float(1)": (_, value) => strictFloat(value),
  "Rational(1-2)": (_, top, bottom = 1) => rationalOperators["/"](toRational(top), toRational(bottom)),
  "String(1)": (_, value) => toS(value),
  "Array(1)": (_, value) =>
    value === null
      ? []
      : Array.isArray(value) || value instanceof Map || value instanceof Range
        ? itemsOf(value)
        : [value],
  "format sprintf(1+)": (_, format, ...args) => sprintf(asString(format), args),
  "raise fail(0-2)": raise,
  "rand Random.rand SecureRandom.random_number(0-1)": random,
  // What a library would offer is either here already, or refused where it is used.
  "require(1)": () => true,

  "Hash.new(0-1)": (_, usual = null) => new HashWithDefault(usual),
  "Hash.[](1)": (_, pairs) => (pairs instanceof Map ? new Map(pairs) : hashOf(asArray(pairs))),
  "Array.new": () => [],
  "String.new(0-1)": (_, text = "") => asString(text),
  "Regexp.new Regexp.compile(1)": (_, source) => (source instanceof Regex ? source : regexOf(asString(source))),
  "Regexp.escape Regexp.quote(1)": (_, text) => escapeRegex(asString(text)),
  "Regexp.last_match": () => run.lastMatch,
  "Regexp.last_match(1)": (_, which) => run.lastMatch && group(run.lastMatch, which),

  "JSON.parse Yajl.load Oj.load(1)": readJson,
  "JSON.load(1)": (_, text) => (text === null || text === "" ? null : readJson(_, text)),
  "JSON.generate JSON.dump Yajl.dump(1)": (_, value) => toJson(toPackable(value)),

  "File.basename(1-2)": basename,
  "File.dirname(1)": (_, path) => posix.dirname(asString(path)),
  "File.extname(1)": (_, path) => posix.extname(asString(path)),
  "File.expand_path(1-2)": (_, path, base = null) => posix.resolve(withHome(base ?? "."), withHome(path)),
  "File.join(1+)": (_, ...parts) => parts.flat().map(asString).reduce(joinPath),

  "Dir.pwd Dir.getwd": () => process.cwd(),
  "Socket.gethostname": () => hostname(),
  "Socket.ip_address_list Socket.getifaddrs": () =>
    Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => addressOf(address))),
  "IPAddr.new(1)": (_, text) => addressOf(text),
  "Process.pid": () => process.pid,
  "Etc.nprocessors": () => availableParallelism(),

  ...digests,
  "SecureRandom.uuid": () => randomUUID(),
  "SecureRandom.hex(0-1)"(_, size = 16) {
    spend(asCount(size) * 3);
    return randomBytes(asCount(size)).toString("hex");
  },
  "Base64.encode64(1)": (_, text) => base64(text).replace(/.{1,60}/g, "$&\n"),
  "Base64.strict_encode64(1)": (_, text) => base64(text),
  "Base64.urlsafe_encode64(1)": (_, text) => base64(text).replaceAll("+", "-").replaceAll("/", "_"),
  "Base64.decode64 Base64.strict_decode64 Base64.urlsafe_decode64(1)": (_, text) =>
    Buffer.from(asString(text), "base64").toString(),

  "Math.sqrt(1)": math(Math.sqrt),
  "Math.log(1)": math(Math.log),
  "Math.log2(1)": math(Math.log2),
  "Math.log10(1)": math(Math.log10),
  "Math.exp(1)": math(Math.exp),
};
