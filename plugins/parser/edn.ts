import {
  BadInput,
  defineParser,
  float,
  integer,
  MAX_DEPTH,
  pack,
  parserParams,
  quoted,
  RecordWriter,
  tooDeep,
  toText,
  type Value,
} from "../../lib/index.ts";

/** After any white space and comments: a bracket, a discard or a quote; a character; or any other word. */
const TOKEN = /[\s,]*(?:(;.*)|(#[{_]|[()[\]{}"]|\\.[^\s,;()[\]{}"\\]*|[^\s,;()[\]{}"\\]+|$))/y;
const CLOSERS = new Map(Object.entries({ "(": ")", "[": "]", "{": "}", "#{": "}" }));
const ESCAPES = new Map(Object.entries({ n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", '"': '"', "\\": "\\" }));
const WORDS = new Map<string, Value>([
  ...Object.entries({ nil: null, true: true, false: false, "##NaN": Number.NaN, "##Inf": 1 / 0, "##-Inf": -1 / 0 }),
  ...Object.entries({ "\\newline": "\n", "\\return": "\r", "\\space": " ", "\\tab": "\t" }),
]);

function unescaped(code: string): string {
  const character = /^u[0-9a-fA-F]{4}$/.test(code)
    ? String.fromCharCode(Number(`0x${code.slice(1)}`))
    : ESCAPES.get(code);
  if (character === undefined) throw new BadInput(`invalid EDN: ${quoted(`\\${code}`)} is no escape`);
  return character;
}

function readWord(word: string): Value {
  if (WORDS.has(word)) return WORDS.get(word) ?? null;
  if (word.startsWith("\\")) return [...word].length === 2 ? word.slice(1) : unescaped(word.slice(1));
  if (!/^[-+]?\d/.test(word)) return word.replace(/^:/, "");
  if (/^[-+]?\d{1,1000}N?$/.test(word)) return integer(BigInt(word.replace("N", "")));
  if (/^[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?M?$/.test(word)) return float(Number.parseFloat(word));
  throw new BadInput(`invalid EDN: ${quoted(word)} is not a number`);
}

/** Keywords, symbols and characters become text, lists and sets arrays, and a tagged value that value. */
class EdnReader {
  private at = 0;

  constructor(private readonly text: string) {}

  /** Empty at the end of the text. */
  private token(): string {
    for (;;) {
      TOKEN.lastIndex = this.at;
      const found = TOKEN.exec(this.text);
      if (!found) throw new BadInput("invalid EDN: a backslash stands alone");
      this.at = TOKEN.lastIndex;
      if (found[1] === undefined) return found[2] ?? "";
    }
  }

  /** The next value, or undefined at `closer`. */
  private next(depth: number, closer?: string): Value | undefined {
    if (depth > MAX_DEPTH) throw tooDeep();
    let token = this.token();
    for (; token === "#_"; token = this.token()) this.next(depth + 1);
    if (token === closer) return undefined;
    if (/^[)\]}]?$/.test(token)) throw new BadInput(`invalid EDN: unexpected ${token || "end"}`);
    if (token === '"') return this.string();
    if (/^#[A-Za-z]/.test(token)) return this.next(depth + 1);
    const ownCloser = CLOSERS.get(token);
    if (!ownCloser && /^#(?!#)/.test(token)) throw new BadInput(`invalid EDN: ${quoted(token)} is no tag`);
    if (!ownCloser) return readWord(token);
    const items = this.until(ownCloser, depth + 1);
    if (token !== "{") return items;
    if (items.length % 2 === 1) throw new BadInput("invalid EDN: a map's last key has no value");
    return new Map(items.flatMap((item, index) => (index % 2 ? [[toText(items[index - 1]), item] as const] : [])));
  }

  until(closer: string, depth: number): Value[] {
    const items: Value[] = [];
    for (let item = this.next(depth, closer); item !== undefined; item = this.next(depth, closer)) items.push(item);
    return items;
  }

  private string(): string {
    const { text, at: start } = this;
    for (; text[this.at] !== '"'; this.at += text[this.at] === "\\" ? 2 : 1)
      if (this.at >= text.length) throw new BadInput("invalid EDN: a string has no end");
    return text.slice(start, this.at++).replace(/\\(u.{4}|.)/gs, (_, code: string) => unescaped(code));
  }
}

export default defineParser({
  type: "edn",
  summary: "Reads EDN maps, or a vector of them. Keywords become text, without their colon.",
  params: parserParams({ time_key: "time" }),
  open(settings) {
    const records = new RecordWriter(settings);
    return {
      ...records.traits,
      parse(text, events, tag, time) {
        for (const record of new EdnReader(text.toString()).until("", 0).flat()) {
          if (!(record instanceof Map)) throw new BadInput("a record must be an EDN map");
          const sink = records.into(events);
          pack.packValue(sink.begin(), record);
          sink.commit(tag, time);
        }
      },
    };
  },
});
