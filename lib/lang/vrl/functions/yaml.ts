import { parseDocument } from "yaml";
import { BadInput, MAX_DEPTH, tooDeep } from "../../../event/bad-input.ts";
import { float, integer } from "../../../event/value.ts";
import { arg, define, type Functions } from "../signature.ts";
import { ANY, type Value } from "../value.ts";

/** The library gives every integer as a bigint, so each number is a float. */
function toValue(parsed: unknown, depth = 0): Value {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (Array.isArray(parsed)) return parsed.map((item) => toValue(item, depth + 1));
  if (parsed instanceof Map)
    return new Map(Array.from(parsed, ([key, item]) => [String(key), toValue(item, depth + 1)]));
  if (typeof parsed === "bigint") return integer(parsed);
  if (typeof parsed === "number") return Number.isNaN(parsed) ? null : float(parsed);
  return parsed as string | boolean | null;
}

export default {
  parse_yaml: define([arg.text()], ANY, (text) => {
    // Looking for repeated keys takes the library time in proportion to the square of their number.
    const document = parseDocument(text, {
      intAsBigInt: true,
      schema: "core",
      resolveKnownTags: false,
      uniqueKeys: false,
      prettyErrors: false,
    });
    const [error] = document.errors;
    if (error) throw new BadInput(`unable to parse yaml: ${error.message}`);
    return toValue(document.toJS({ mapAsMap: true }));
  }),
} satisfies Functions;
