// The ways to write a value: bare, in single or double quotes, raw, or as JSON.
import { messageOf } from "../event/bad-input.ts";
import { parseJson } from "../event/json-reader.ts";
import { toJson } from "../event/json-writer.ts";
import { type Literal, readEmbedded } from "./embedded.ts";
import type { Scanner } from "./scanner.ts";

const ESCAPES: Readonly<Record<string, string>> = { r: "\r", n: "\n", t: "\t", f: "\f", b: "\b", 0: "\0", "\n": "" };

/** To the end of the line, or to a `#` that follows a space. */
export const BARE_VALUE = /(?:[^ \t\n]|[ \t]+(?=[^ \t\n#]))*/y;

/** Reads quoted text, or else what `bare` matches. */
export function readText(scanner: Scanner, bare: RegExp): Literal {
  if (scanner.sees('"')) return readDoubleQuoted(scanner);
  if (!scanner.sees("'")) return scanner.take(bare) ?? "";
  const quoted = scanner.take(/'(?:[^'\\\n]|\\.)*'/y);
  if (quoted === undefined)
    throw scanner.mistake(scanner.at, "this quote is not closed on its line", "add the closing '");
  return quoted.slice(1, -1).replace(/\\(['\\])/g, "$1");
}

export function readValue(scanner: Scanner): Literal {
  if (scanner.sees("'''")) return readRaw(scanner);
  return scanner.sees("[") || scanner.sees("{") ? readJson(scanner) : readText(scanner, BARE_VALUE);
}

/**
 * Text with no escapes, over any number of lines, up to the first `'''` that ends a line. To Fluentd three quotes are a
 * syntax error, so none of its files reads differently.
 */
function readRaw(scanner: Scanner): string {
  const raw = scanner.take(/'''.*?'''(?=[ \t]*(?:#[^\n]*)?(?:\n|$))/sy);
  if (raw === undefined) throw scanner.mistake(scanner.at, "this ''' is never closed", "add ''' on a line of its own");
  return raw.slice(3, -3).replace(/^[ \t]*\n/, "");
}

function readDoubleQuoted(scanner: Scanner): Literal {
  const start = scanner.at++;
  const parts: Literal[] = [];
  while (!scanner.take(/"/y)) {
    if (scanner.done) {
      scanner.at = start;
      throw scanner.mistake(start, "this quote is never closed", 'add the closing "');
    }
    parts.push(scanner.sees("#{") ? readEmbedded(scanner) : (readEscape(scanner) ?? scanner.take(/.[^"\\#]*/sy) ?? ""));
  }
  const special = parts.findIndex((part) => typeof part !== "string");
  return special < 0 ? parts.join("") : (parts[special] as Literal);
}

function readEscape(scanner: Scanner): string | undefined {
  const character = scanner.take(/\\./sy)?.[1];
  if (character === undefined || !/[a-zA-Z1-9]/.test(character) || character in ESCAPES) {
    return character && (ESCAPES[character] ?? character);
  }
  throw scanner.mistake(
    scanner.at - 2,
    `\\${character} is not an escape`,
    `write \\\\${character}, or use single quotes`,
  );
}

/** JSON may span lines, and hold comments and embedded code. The result is compact JSON. */
function readJson(scanner: Scanner): string {
  const start = scanner.at;
  const invalid = (why: string) => {
    return scanner.mistake(
      start,
      `a value that starts with ${scanner.text[start]} is JSON, and ${why}`,
      "mend it, or put plain text in single quotes",
    );
  };
  let json = "";
  let depth = 0;
  let inString = false;
  do {
    if (scanner.sees("#{")) {
      const embedded = readEmbedded(scanner);
      json += typeof embedded === "string" ? embedded : "";
      continue;
    }
    if (!inString) scanner.take(/(?:#(?!\{)|\/\/).*|\/\*[\s\S]*?\*\//y);
    const token = scanner.take(/\\?./sy);
    if (token === undefined || (token === "\n" && inString) || (token === "<" && !inString)) {
      scanner.at = start;
      throw invalid("this one is never closed");
    }
    if (token === '"') inString = !inString;
    else if (!inString) depth += "[{".includes(token) ? 1 : "]}".includes(token) ? -1 : 0;
    // Ruby's JSON reads an unknown escape as the character itself.
    json += /^\\[^"\\/bfnrtu]$/.test(token) ? token.slice(1) : token;
  } while (depth > 0);
  try {
    return toJson(parseJson(json));
  } catch (error) {
    throw invalid(`this is ${messageOf(error).replace(/, found .*/s, "")}`);
  }
}
