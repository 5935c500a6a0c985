// Digests, and hiding what is secret.
import { createHash, createHmac } from "node:crypto";
import { BadInput } from "../../../event/bad-input.ts";
import { Pattern } from "../pattern.ts";
import { arg, choose, define, type Functions, LIKE_ARGUMENT } from "../signature.ts";
import { asArray, asText, COLLECTION, fromBytes, kindOf, OBJECT, STRING, type Value, type ValueMap } from "../value.ts";

const SHA2 = { "SHA-224": "sha224", "SHA-256": "sha256", "SHA-384": "sha384", "SHA-512": "sha512" };

const sha2Variant = arg
  .choice("variant", { ...SHA2, "SHA-512/224": "sha512-224", "SHA-512/256": "sha512-256" })
  .default("SHA-512/256");
const sha3Variant = arg
  .choice("variant", { "SHA3-224": "sha3-224", "SHA3-256": "sha3-256", "SHA3-384": "sha3-384", "SHA3-512": "sha3-512" })
  .default("SHA3-512");

const digest = (data: Buffer | string, algorithm: string, encoding: "hex" | "base64" = "hex") =>
  createHash(algorithm).update(data).digest(encoding);

type Hide = (secret: string) => string;
type Censor = (text: string, hide: Hide) => string;

/** No area is 000, 666 or from 900 up, no group is 00, and no serial number is 0000. */
const SOCIAL_SECURITY_NUMBER = /(?!000|666)[0-8]\d\d-(?!00)\d\d-(?!0000)\d{4}/g;

/** A filter or a redactor is a name, or an object with the name as its `type`. */
function byType<Result>(
  what: string,
  given: Value,
  makers: Readonly<Record<string, (options: ValueMap) => Result>>,
): Result {
  const options: ValueMap = given instanceof Map ? given : new Map([["type", given]]);
  return choose(what, makers, asText(options.get("type") ?? ""))(options);
}

function option(options: ValueMap, name: string): Value {
  const value = options.get(name);
  if (value === undefined) throw new BadInput(`${options.get("type")} needs ${name}, in an object beside its type`);
  return value;
}

const censorOf = (pattern: Value): Censor =>
  pattern instanceof Pattern
    ? (text, hide) => pattern.replace(text, (match) => hide(match[0]))
    : (text, hide) => text.replaceAll(asText(pattern), hide);

function censorsOf(filter: Value): Censor[] {
  if (filter instanceof Pattern) return [censorOf(filter)];
  return byType<Censor[]>("a filter", filter, {
    pattern: (options) => asArray(option(options, "patterns")).map(censorOf),
    us_social_security_number: () => [(text, hide) => text.replace(SOCIAL_SECURITY_NUMBER, hide)],
  });
}

const hashing =
  (variant: typeof sha2Variant) =>
  (options: ValueMap): Hide => {
    const algorithm = variant.read(options.get("variant") ?? variant.fallback ?? null);
    const encoding = choose(
      "encoding",
      { base64: "base64", base16: "hex" } as const,
      asText(options.get("encoding") ?? "base64"),
    );
    return (secret) => digest(secret, algorithm, encoding);
  };

const REDACTORS: Readonly<Record<string, (options: ValueMap) => Hide>> = {
  full: () => () => "[REDACTED]",
  text(options) {
    const replacement = asText(option(options, "replacement"));
    return () => replacement;
  },
  sha2: hashing(sha2Variant),
  sha3: hashing(sha3Variant),
};

function redact(value: Value, censors: readonly Censor[], hide: Hide): Value {
  if (Array.isArray(value)) return value.map((item) => redact(item, censors, hide));
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [key, redact(item, censors, hide)]));
  return kindOf(value) === STRING ? censors.reduce((text, censor) => censor(text, hide), asText(value)) : value;
}

export default {
  md5: define([arg.bytes()], STRING, (bytes) => digest(bytes, "md5")),
  sha1: define([arg.bytes()], STRING, (bytes) => digest(bytes, "sha1")),
  sha2: define([arg.bytes(), sha2Variant], STRING, digest),
  sha3: define([arg.bytes(), sha3Variant], STRING, digest),

  hmac: define(
    [arg.bytes(), arg.bytes("key"), arg.choice("algorithm", { SHA1: "sha1", ...SHA2 }).default("SHA-256")],
    STRING,
    (bytes, key, algorithm) => fromBytes(createHmac(algorithm, key).update(bytes).digest()),
  ),

  redact: define(
    [
      arg.oneOf(STRING | COLLECTION),
      arg.array("filters").map((filters) => filters.flatMap(censorsOf)),
      arg
        .oneOf(STRING | OBJECT, "redactor")
        .default("full")
        .map((redactor) => byType("a redactor", redactor, REDACTORS)),
    ],
    LIKE_ARGUMENT,
    redact,
  ),
} satisfies Functions;
