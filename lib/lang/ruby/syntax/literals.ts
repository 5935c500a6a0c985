// Numbers, strings, symbols and regular expressions.
import { float, integer } from "../../../event/value.ts";
import { Sym } from "../values.ts";
import type { Cursor } from "./cursor.ts";
import { literal, type Node, Refusal } from "./tree.ts";

/** Parses the code after a `#{`, and its `}`. */
type ReadCode = () => Node;
type Style = "single" | "double" | "regex";

const ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  e: "\x1b",
  f: "\f",
  n: "\n",
  r: "\r",
  s: " ",
  t: "\t",
  v: "\v",
  "\n": "",
};
const ESCAPE = /\\(?:u\{\p{AHex}{1,6}\}|u\p{AHex}{4}|x\p{AHex}{1,2}|[0-7]{1,3}|.)/suy;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}", "<": ">" };
const DIGITS = String.raw`\d+(?:_\d+)*`;
const FLOAT = new RegExp(String.raw`-?${DIGITS}(?:\.${DIGITS}(?:e[+-]?\d+)?|e[+-]?\d+)`, "iy");
const INTEGER = new RegExp(`-?(?:0x[\\da-f_]+|0b[01_]+|0o[0-7_]+|${DIGITS})`, "iy");

export function readLiteral(cursor: Cursor, readCode: ReadCode): Node | undefined {
  const { at } = cursor;
  const number = readNumber(cursor);
  if (number) return number;
  const symbol = cursor.takeHere(/:(?:[a-z_]\w*[?!]?|[-+*])/iy);
  if (symbol) return literal(Sym.literal(symbol.slice(1)));
  const opening = cursor.takeHere(/["'/]|:["']|%[qQwir]?[([{<|!/]/y);
  if (!opening) return undefined;
  const style = /^(?:\/|%r)/.test(opening) ? "regex" : /'|%[qwi]/.test(opening) ? "single" : "double";
  const parts = readParts(cursor, style, opening.slice(-1), readCode);
  if (style === "regex") return { kind: "regex", at, parts, flags: cursor.takeHere(/[imxou]*/y) ?? "" };
  const text = constantText(parts);
  if (text === undefined && opening[0] === ":") throw new Refusal(at, "a symbol cannot hold #{...} here");
  if (text === undefined) return { kind: "text", parts };
  if (!/^%[wi]/.test(opening)) return literal(opening[0] === ":" ? Sym.literal(text) : text);
  const words = text.match(/\S+/g) ?? [];
  return { kind: "array", items: words.map((word) => literal(opening[1] === "i" ? Sym.literal(word) : word)) };
}

function readNumber(cursor: Cursor): Node | undefined {
  const decimal = cursor.takeHere(FLOAT);
  if (decimal) return literal(float(Number(decimal.replaceAll("_", ""))));
  const { at } = cursor;
  const whole = cursor.takeHere(INTEGER);
  if (!whole) return undefined;
  if (/^-?0\d*[89]/.test(whole)) throw new Refusal(at, `${whole} starts with 0, so it must be octal`);
  const size = BigInt(whole.replace(/[-_]/g, "").replace(/^0(?=\d)/, "0o"));
  return literal(integer(whole[0] === "-" ? -size : size));
}

/** The text of parts that hold no code. */
export function constantText(parts: readonly Node[]): string | undefined {
  const texts = parts.map((part) => (part.kind === "value" ? part.value : undefined));
  return texts.every((text) => typeof text === "string") ? texts.join("") : undefined;
}

/** Reads up to and past the delimiter that closes `opener`, or to the end of the source if that is empty. */
export function readParts(cursor: Cursor, style: Style, opener: string, readCode: ReadCode): Node[] {
  const start = cursor.at - 1;
  const closer = CLOSERS[opener] ?? opener;
  const parts: Node[] = [];
  let text = "";
  for (let depth = 1; ; ) {
    if (style !== "single" && cursor.takeHere(/#\{/y)) {
      if (text) parts.push(literal(text));
      // In a sequence, so that even a lone string counts as code.
      parts.push({ kind: "sequence", steps: [readCode()] });
      text = "";
      continue;
    }
    const token = cursor.takeHere(ESCAPE) ?? cursor.takeHere(/./sy) ?? "";
    if (token === closer && --depth === 0) break;
    if (token === "") throw new Refusal(start, `this ${opener} is never closed`);
    if (token === opener && opener !== closer) depth++;
    if (token.length === 1 || style === "regex") text += token;
    else if (style === "double") text += readEscape(token, cursor.at - token.length);
    else text += [opener, closer, "\\"].includes(token.slice(1)) ? token.slice(1) : token;
  }
  return text ? [...parts, literal(text)] : parts;
}

function readEscape(token: string, at: number): string {
  const body = token.slice(1);
  const octal = /^[0-7]/.test(body);
  if (!octal && !/^[ux]./.test(body)) return ESCAPES[body] ?? body;
  const code = Number.parseInt(body.replace(/[ux{}]/g, ""), octal ? 8 : 16);
  if (code > (body[0] === "u" ? 0x10ffff : 0x7f))
    throw new Refusal(at, `${token} is not a character`, "write one as \\u00e9");
  return String.fromCodePoint(code);
}
