// What Ruby's `inspect` writes for a hash. As in VRL, escapes stay as they are written and every number is a float.
import { BadInput, MAX_DEPTH, tooDeep } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import { asObject, OBJECT, type Value } from "../value.ts";
import { readFloat } from "./types.ts";

const TOKEN = /(?:(?<![\w"']):)?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+)|=>|\S/gs;
const WORDS = new Map([
  ["nil", null],
  ["true", true],
  ["false", false],
]);

const textOf = (token: string) => token.replace(/^:/, "").replace(/^["'](.*)["']$/s, "$1");

export function parseRubyHash(text: string): Value {
  const tokens = (text.match(TOKEN) ?? []).reverse();
  const take = (token: string) => tokens.at(-1) === token && tokens.pop();
  const invalid = () => new BadInput(`unable to parse ruby hash at ${tokens.at(-1) ?? "its end"}`);

  function list<Item>(closing: string, readItem: () => Item): Item[] {
    if (take(closing)) return [];
    const items = [readItem()];
    while (take(",")) items.push(readItem());
    if (!take(closing)) throw invalid();
    return items;
  }

  function pair(depth: number): [string, Value] {
    const key = tokens.pop();
    if (!key || !(take("=>") || take(":"))) throw invalid();
    return [textOf(key), value(depth)];
  }

  function value(depth: number): Value {
    if (depth > MAX_DEPTH) throw tooDeep();
    if (take("{")) return new Map(list("}", () => pair(depth + 1)));
    if (take("[")) return list("]", () => value(depth + 1));
    const token = tokens.pop() ?? "";
    if (WORDS.has(token)) return WORDS.get(token) ?? null;
    return /^[:"']./s.test(token) ? textOf(token) : readFloat(token);
  }

  const hash = asObject(value(0));
  if (tokens.length > 0) throw invalid();
  return hash;
}

export default { parse_ruby_hash: define([arg.text()], OBJECT, parseRubyHash) } satisfies Functions;
