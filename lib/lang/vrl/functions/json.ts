import { BadInput, messageOf } from "../../../event/bad-input.ts";
import { Bytes } from "../../../event/bytes.ts";
import { JsonReader, parseJson } from "../../../event/json-reader.ts";
import { toJson } from "../../../event/json-writer.ts";
import { Packed } from "../../../event/value.ts";
import { Writer } from "../../../event/writer.ts";
import { arg, define, type Functions } from "../signature.ts";
import {
  ANY,
  ARRAY,
  asText,
  BOOLEAN,
  COLLECTION,
  kindOf,
  NULL,
  NUMBER,
  OBJECT,
  STRING,
  scalarText,
  sortedEntries,
  toRecordValue,
  type Value,
} from "../value.ts";
import { countWithin } from "./numbers.ts";

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\[\]|\{\}|[[\]{},:]/g;

function withSortedKeys(value: Value): Value {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  return value instanceof Map ? new Map(sortedEntries(value).map(([key, item]) => [key, withSortedKeys(item)])) : value;
}

export const encodeJson = (value: Value): string => toJson(toRecordValue(withSortedKeys(value)));

/** Text as it is, and arrays and objects as JSON. */
export const lossyText = (value: Value): string => (kindOf(value) & COLLECTION ? encodeJson(value) : scalarText(value));

function indented(json: string): string {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(depth)}`;
  return json.replace(JSON_TOKEN, (token) => {
    if (token.length > 1) return token;
    if (token === ":") return ": ";
    depth += "[{".includes(token) ? 1 : token === "," ? 0 : -1;
    return "]}".includes(token) ? newLine() + token : token + newLine();
  });
}

/** Turns each container below `most` levels into a string of its text, exactly as that is written. */
function quoteBelow(json: string, most: number): string {
  let quoted = "";
  let at = 0;
  let depth = 0;
  for (const { 0: token, index } of json.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]/g)) {
    if ("[{".includes(token) && depth++ === most) {
      quoted += json.slice(at, index);
      at = index;
    } else if ("]}".includes(token) && --depth === most) {
      quoted += JSON.stringify(json.slice(at, index + 1));
      at = index + 1;
    }
  }
  return quoted + json.slice(at);
}

function parse(value: Value, most: number | undefined, lossy: boolean): Value {
  if (!lossy && typeof value !== "string") throw new BadInput("unable to parse json: invalid unicode code point");
  const text = asText(value);
  const json = text.startsWith("\ufeff") ? text.slice(1) : text;
  try {
    const whole = parseJson(json);
    return most === undefined ? whole : parseJson(quoteBelow(json, most));
  } catch (error) {
    throw new BadInput(`unable to parse json: ${messageOf(error)}`);
  }
}

const reader = new JsonReader();
const transcoded = new Writer();

/** A plain object goes from JSON to MessagePack with no values between. Whatever else there is, `parse` reads or refuses. */
function pack(value: unknown, most: unknown): Packed | undefined {
  if (typeof value !== "string" || !value.startsWith("{") || most !== undefined) return undefined;
  const source = Bytes.of(value);
  transcoded.release();
  try {
    reader.open(source, 0, source.buffer.length).read(transcoded);
    reader.expectEnd();
  } catch {
    return undefined;
  }
  return new Packed(transcoded.bytes, 0, transcoded.length);
}

const VARIANTS = { object: OBJECT, array: ARRAY, string: STRING, number: NUMBER, bool: BOOLEAN, null: NULL };

export default {
  parse_json: {
    ...define([arg.oneOf(STRING), countWithin("max_depth", 1, 128).optional(), arg.flag("lossy", true)], ANY, parse),
    pack,
  },

  encode_json: define([arg.any(), arg.flag("pretty", false)], STRING, (value, pretty) =>
    pretty ? indented(encodeJson(value)) : encodeJson(value),
  ),

  is_json: define([arg.text(), arg.choice("variant", VARIANTS).optional()], BOOLEAN, (text, kinds = ANY) => {
    try {
      return (kindOf(parseJson(text)) & kinds) !== 0;
    } catch {
      return false;
    }
  }),
} satisfies Functions;
