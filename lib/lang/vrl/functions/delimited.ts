// Fields between delimiters: key=value pairs, CSV and plain tokens. The rules are VRL's, which differ from Fluentd's.
import { BadInput } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import {
  ARRAY,
  addMember,
  asText,
  OBJECT,
  STRING,
  scalarText,
  sortedEntries,
  type Value,
  type ValueMap,
} from "../value.ts";
import { entriesOf } from "./objects.ts";

const QUOTED = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy;

const unquoted = (text: string) =>
  text.slice(1, -1).replace(/\\([n\\"])/g, (_, letter) => (letter === "n" ? "\n" : letter));

class PairReader {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly assigner: string,
    private readonly separator: string,
    private readonly lenient: boolean,
    private readonly standalone: boolean,
  ) {}

  read(): ValueMap {
    const pairs: ValueMap = new Map();
    let end = 0;
    while (this.readPair(pairs)) {
      end = this.at;
      this.at = this.after(this.separator, end);
      if (this.at < 0) break;
    }
    if (pairs.size === 0 || this.text.slice(end).trim()) throw new BadInput("could not parse whole line successfully");
    return pairs;
  }

  private readPair(pairs: ValueMap): boolean {
    const { text, assigner, separator, standalone } = this;
    this.at = this.afterBlanks(this.at);
    const key =
      this.quoted(assigner) ?? (standalone ? (this.quoted(separator) ?? this.bareKey()) : this.bare(assigner));
    const assignerAt = this.lenient ? this.afterBlanks(this.at) : this.at;
    const assigns = text.startsWith(assigner, assignerAt);
    if (!key || !(assigns || standalone)) return false;
    if (assigns) this.at = this.lenient ? this.afterBlanks(assignerAt + assigner.length) : assignerAt + assigner.length;
    const value = this.quoted(separator) ?? this.bare(separator);
    // A key by itself is true, unless it has a value elsewhere.
    if (assigns && pairs.get(key) !== true) addMember(pairs, key, value);
    else if (assigns || !pairs.has(key)) pairs.set(key, !assigns || value);
    return true;
  }

  private afterBlanks(from: number): number {
    let at = from;
    while (this.text[at] === " " || this.text[at] === "\t") at++;
    return at;
  }

  /** Where the delimiter that follows `from`, maybe after spaces, ends; or -1. */
  private after(delimiter: string, from: number): number {
    let at = from;
    while (this.text[at] === " " && !this.text.startsWith(delimiter, at)) at++;
    return this.text.startsWith(delimiter, at) ? at + delimiter.length : -1;
  }

  /** Quotes count only if the delimiter, or the end, follows them. */
  private quoted(delimiter: string): string | undefined {
    QUOTED.lastIndex = this.at;
    const quoted = QUOTED.exec(this.text)?.[0];
    const end = QUOTED.lastIndex;
    if (!quoted || (this.after(delimiter, end) < 0 && this.afterBlanks(end) < this.text.length)) return undefined;
    this.at = end;
    return unquoted(quoted);
  }

  private bare(delimiter: string): string {
    const start = this.at;
    const found = this.text.indexOf(delimiter, start);
    this.at = found < 0 ? this.text.length : found;
    return this.text.slice(start, this.at).trim();
  }

  private bareKey(): string {
    const start = this.at;
    const field = this.bare(this.separator);
    const length = this.text.slice(start, this.at).indexOf(this.assigner);
    if (length <= 0) return field;
    this.at = start + length;
    return this.text.slice(start, this.at).trim();
  }
}

function quoteIfNeeded(text: string): string {
  const escaped = text.replace(/[\\"\n]/g, (character) => (character === "\n" ? "\\\\n" : `\\${character}`));
  return /[\s"=]/.test(text) ? `"${escaped}"` : escaped;
}

function encodePairs(
  object: ValueMap,
  first: readonly string[],
  assigner = "=",
  separator = " ",
  bareBooleans = true,
): string {
  const flat: ValueMap = new Map();
  const add = (key: string, value: Value) => {
    if (!(Array.isArray(value) || value instanceof Map)) flat.set(key, value);
    else for (const [step, item] of entriesOf(value)) add(`${key}.${step}`, item);
  };
  for (const [key, value] of sortedEntries(object)) add(key, value);
  const keys = new Set([...first.filter((key) => flat.has(key)), ...[...flat.keys()].sort()]);
  const pairs = [...keys].flatMap((key) => {
    const value = flat.get(key) as Value;
    if (bareBooleans && typeof value === "boolean") return value ? quoteIfNeeded(key) : [];
    return quoteIfNeeded(key) + assigner + quoteIfNeeded(scalarText(value));
  });
  return pairs.join(separator);
}

const csvDelimiter = arg
  .text("delimiter")
  .default(",")
  .map((text) => {
    if (Buffer.byteLength(text) !== 1) throw new BadInput("delimiter must be exactly one character");
    const code = `\\x${Buffer.from(text).toString("hex")}`;
    return { text, cell: new RegExp(`(?:"((?:[^"]|"")*)"?)?([^${code}\\r\\n]*)(${code})?`, "gy") };
  });

/** The first row. Nothing is an error: a stray quote is text, and an open one runs to the end. */
function parseCsv(text: string, { cell }: { cell: RegExp }): string[] {
  const rows = text.replace(/^\ufeff?[\r\n]*/, "");
  if (rows === "") return [];
  const cells: string[] = [];
  for (const [, quoted = "", bare, more] of rows.matchAll(cell)) {
    cells.push(quoted.replaceAll('""', '"') + bare);
    if (!more) break;
  }
  return cells;
}

function encodeCsv(values: Value[], { text: delimiter }: { text: string }): string {
  const cells = values.map(asText);
  const needsQuotes = (cell: string) =>
    /["\r\n]/.test(cell) || cell.includes(delimiter) || (cells.length === 1 && !cell);
  return cells.map((cell) => (needsQuotes(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(delimiter);
}

const TOKEN = /(?:\[((?:[^\]\\]|\\[\]\\])*)\]|"((?:[^"\\]|\\["\\])*)"|([^ \t["]+|.+))[ \t]*/gs;

const delimiter = (name: string, usual: string) =>
  arg
    .text(name)
    .default(usual)
    .map((text) => {
      if (text === "") throw new BadInput(`${name} must not be empty`);
      return text;
    });

const fieldsOrdering = arg
  .array("fields_ordering")
  .default([])
  .map((keys) => keys.map(asText));

export default {
  parse_key_value: define(
    [
      arg.text(),
      delimiter("key_value_delimiter", "="),
      delimiter("field_delimiter", " "),
      arg.choice("whitespace", { lenient: true, strict: false }).default("lenient"),
      arg.flag("accept_standalone_key", true),
    ],
    OBJECT,
    (...settings) => new PairReader(...settings).read(),
  ),

  encode_key_value: define(
    [
      arg.object(),
      fieldsOrdering,
      arg.text("key_value_delimiter").default("="),
      arg.text("field_delimiter").default(" "),
      arg.flag("flatten_boolean", false),
    ],
    STRING,
    encodePairs,
  ),

  parse_logfmt: define([arg.text()], OBJECT, (text) => new PairReader(text, "=", " ", true, true).read()),
  encode_logfmt: define([arg.object(), fieldsOrdering], STRING, encodePairs),
  parse_csv: define([arg.text(), csvDelimiter], ARRAY, parseCsv),
  encode_csv: define([arg.array(), csvDelimiter], STRING, encodeCsv),

  parse_tokens: define([arg.text()], ARRAY, (text) =>
    Array.from(text.matchAll(TOKEN), ([, bracketed, quoted, bare]) => {
      const token = bracketed ?? quoted ?? bare;
      return token && token !== "-" ? token : null;
    }),
  ),
} satisfies Functions;
