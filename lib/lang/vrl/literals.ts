// Numbers, strings and their templates, regexes and timestamps, as a program writes them.
import type { Scanner } from "../../config/scanner.ts";
import { messageOf } from "../../event/bad-input.ts";
import { float, integer } from "../../event/value.ts";
import { Pattern } from "./pattern.ts";
import { Diagnostic, type Node, variableAt } from "./syntax.ts";
import { Timestamp } from "./timestamp.ts";
import type { Value } from "./value.ts";

export const QUOTED = /"(?:[^"\\]|\\.)*"/sy;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", 0: "\0" };
const WORDS: Readonly<Record<string, Value>> = { true: true, false: false, null: null };

/** `at` is where `text` starts in the program. */
function unescaped(text: string, at: number): string {
  return text.replace(/\\(?:\n\s*|u\{([\da-fA-F]{1,8})\}|(.))/gs, (whole, hex, character, offset) => {
    const codePoint = Number.parseInt(hex, 16);
    if (!hex && !character) return "";
    if (codePoint < 0xd800 || (codePoint > 0xdfff && codePoint <= 0x10ffff)) return String.fromCodePoint(codePoint);
    if (/^[nrt0"'\\{}]$/.test(character)) return ESCAPES[character] ?? character;
    const span = { start: at + offset, end: at + offset + whole.length };
    throw new Diagnostic(
      span,
      `invalid escape character: ${whole}`,
      "double the backslash, or use a raw string: s'...'",
    );
  });
}

function takeQuoted(scanner: Scanner, form: RegExp): string {
  const start = scanner.at;
  const quoted = scanner.take(form);
  if (quoted !== undefined) return quoted;
  throw new Diagnostic({ start, end: start + 1 }, "invalid literal: this quote is never closed", "add the closing one");
}

/** A string in double quotes where templates mean nothing: a key, or a step of a path. */
export function readKey(scanner: Scanner): string {
  const start = scanner.at;
  return unescaped(takeQuoted(scanner, QUOTED).slice(1, -1), start + 1);
}

/** `"a {{ b }}"` is `"a " + b`. */
function readTemplate(scanner: Scanner): Node {
  const start = scanner.at;
  const text = takeQuoted(scanner, QUOTED).slice(1, -1);
  const span = { start, end: scanner.at };
  const parts: Node[] = [];
  for (const match of text.matchAll(/\{\{(.*?)\}\}|(?:\\\{\{|\\.|(?!\{\{).)+|\{\{/gs)) {
    const at = start + 1 + match.index;
    const place = { start: at, end: at + match[0].length };
    const name = match[1]?.trim();
    if (name === undefined && match[0] !== "{{")
      parts.push({ type: "literal", value: unescaped(match[0], at), ...span });
    else if (name && /^\w+$/.test(name)) parts.push(variableAt({ name, ...place }));
    else throw new Diagnostic(place, "a template holds one variable, as in {{ name }}", "write \\{{ for plain braces");
  }
  if (parts.length === 0) return { type: "literal", value: "", ...span };
  return parts.reduce((left, right) => ({ type: "operation", operator: "+", left, right, ...span }));
}

function numberOf(text: string): Value {
  const digits = text.replaceAll("_", "");
  if (digits.includes(".")) return float(Number(digits));
  const whole = BigInt(digits);
  if (whole !== BigInt.asIntN(64, whole)) throw new Error("invalid numeric literal: it does not fit in 64 bits");
  return integer(whole);
}

function readValue(scanner: Scanner): Value | undefined {
  const word = scanner.take(/(?:true|false|null)(?![\w@])/y);
  if (word) return WORDS[word];
  const number = scanner.take(/-?\d[\d_]*(?:\.[\d_]*)?/y);
  if (number) return numberOf(number);
  const prefix = scanner.take(/[rst](?=')/y);
  if (!prefix) return undefined;
  const content = takeQuoted(scanner, /'(?:[^'\\]|\\.)*'/sy).slice(1, -1);
  if (prefix === "s") return content;
  return prefix === "r" ? new Pattern(content.replaceAll("\\'", "'")) : Timestamp.parse(content);
}

/** Undefined if no literal starts here. */
export function readLiteral(scanner: Scanner): Node | undefined {
  if (scanner.sees('"')) return readTemplate(scanner);
  const start = scanner.at;
  try {
    const value = readValue(scanner);
    return value === undefined ? undefined : { type: "literal", value, start, end: scanner.at };
  } catch (error) {
    throw error instanceof Diagnostic ? error : new Diagnostic({ start, end: scanner.at }, messageOf(error));
  }
}
