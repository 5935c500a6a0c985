// Values as Ruby 3.4's `inspect` writes them.
import { toText } from "../event/json-writer.ts";
import { Extension, type Value } from "../event/value.ts";

// biome-ignore format: a table
const ESCAPES: Record<string, string> = {
  "\x07": "\\a", "\b": "\\b", "\t": "\\t", "\n": "\\n", "\v": "\\v", "\f": "\\f", "\r": "\\r", "\x1b": "\\e",
  '"': '\\"', "\\": "\\\\", "#": "\\#",
};

const hex = (code: number, width: number) => code.toString(16).toUpperCase().padStart(width, "0");

function inspectText(text: string): string {
  // Unicode's classes are slow to match, and most text is plain ASCII.
  if (!/[^ !$-[\]-~]/.test(text)) return `"${text}"`;
  const escaped = text.replace(/["\\\p{Cc}\p{Cn}\u2028\u2029]|#(?=[{$@])/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return ESCAPES[character] ?? (code > 0xffff ? `\\u{${hex(code, 1)}}` : `\\u${hex(code, 4)}`);
  });
  return `"${escaped}"`;
}

function inspectBinary(bytes: Uint8Array): string {
  const escaped = Buffer.from(bytes)
    .toString("latin1")
    .replace(/["\\]|[^ -~]|#(?=[{$@])/g, (byte) => ESCAPES[byte] ?? `\\x${hex(byte.charCodeAt(0), 2)}`);
  return `"${escaped}"`;
}

export function inspect(value: Value): string {
  if (typeof value === "string") return inspectText(value);
  if (value === null) return "nil";
  if (value instanceof Uint8Array) return inspectBinary(value);
  if (value instanceof Extension) return inspectBinary(value.data);
  if (Array.isArray(value)) return `[${value.map(inspect).join(", ")}]`;
  if (!(value instanceof Map)) return toText(value);
  let pairs = "";
  for (const [key, item] of value) pairs += `${pairs && ", "}${inspectText(key)} => ${inspect(item)}`;
  return `{${pairs}}`;
}
