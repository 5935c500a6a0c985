// Compiles a regex into JavaScript that backtracks over bytes, as V8 would over the decoded text. It allocates nothing and
// says where each group is, which together halve the cost of parsing a line. It gives up when its allowance of steps is
// spent, so it needs no watchdog. Only numbers from the pattern reach the generated code.
import { type CharacterNode, type FirstBytes, firstBytes, type Node, type RepeatNode, treeOf } from "./tree.ts";

/** True or false as the bytes match, or undefined if that would take too many steps to say. */
export type ByteMatcher = (view: DataView, start: number, end: number) => boolean | undefined;

const STEPS_PER_BYTE = 64;
const MOST_STEPS = 1 << 26;
/** Each turn of a repeated group is a call, and the stack is not endless. */
const MOST_TURNS = 500;
const LONGEST_PATTERN = 2000;

/** Where the character at `at` ends. An invalid byte is a character by itself, as it is to a regex over stand-ins. */
function characterEnd(view: DataView, at: number, end: number): number {
  const lead = view.getUint8(at);
  const size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (size === 1 || at + size > end) return at + 1;
  for (let next = at + 1; next < at + size; next++) if ((view.getUint8(next) & 0xc0) !== 0x80) return at + 1;
  const second = view.getUint8(at + 1);
  const least = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  const most = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  return second >= least && second <= most ? at + size : at + 1;
}

/** Where the character that ends at `at` starts. */
function characterStart(view: DataView, start: number, at: number): number {
  if (view.getUint8(at - 1) < 0x80) return at - 1;
  for (let lead = at - 2; lead >= Math.max(start, at - 4); lead--) if (characterEnd(view, lead, at) === at) return lead;
  return at - 1;
}

const ANCHOR_TESTS = {
  start: "p === start",
  end: "p === end",
  "line start": "(p === start || (p < end && view.getUint8(p - 1) === 10))",
  "line end": "(p === end || view.getUint8(p) === 10)",
};

/** Out of steps, every choice reports a match, which ends the search. */
const SPEND = "if (--steps < 0) return true;";

const bytesWith = (table: Uint8Array, value: number) => [...table.keys()].filter((byte) => table[byte] === value);

/** Code is a function's body, which returns whether the rest of the pattern matches at `p`. */
class Generator {
  readonly tables: number[] = [];
  readonly functions: string[] = [];

  /** Makes a function of the code, and returns its name. */
  define(code: string): string {
    const name = `f${this.functions.length}`;
    this.functions.push(`function ${name}(p) { ${code} }`);
    return name;
  }

  /** The code that matches `node`, and then goes on with the code `rest`, which needs one of `after`. */
  code(node: Node, rest: string, after?: FirstBytes): string {
    switch (node.kind) {
      case "character":
        return `if (p >= end || !(${this.test(node, "p")})) return false; ${this.advance(node, "p")}; ${rest}`;
      case "anchor":
        return `if (!(${ANCHOR_TESTS[node.at]})) return false; ${rest}`;
      case "behind":
        return `if ((p > start && ${this.test(node.inner, "p - 1")}) === ${node.negated}) return false; ${rest}`;
      case "ahead":
        return `if (${this.define(this.code(node.inner, "return true;"))}(p) === ${node.negated}) return false; ${rest}`;
      case "capture":
        return `places[${node.index * 2}] = p; ${this.code(node.inner, `places[${node.index * 2 + 1}] = p; ${rest}`, after)}`;
      case "choice":
        return this.choice(node.branches, rest, after);
      case "repeat":
        return node.inner.kind === "character" ? this.run(node, node.inner, rest, after) : this.loop(node, rest, after);
    }
  }

  private test({ table }: CharacterNode, at: string): string {
    const [members, others] = [bytesWith(table, 1), bytesWith(table, 0)];
    if (members.length === 1) return `view.getUint8(${at}) === ${members[0]}`;
    if (others.length === 1) return `view.getUint8(${at}) !== ${others[0]}`;
    return `tables[${this.tables.push(...table) - 256} + view.getUint8(${at})] === 1`;
  }

  private advance({ table }: CharacterNode, at: string): string {
    return table[0xff] ? `${at} = view.getUint8(${at}) < 128 ? ${at} + 1 : characterEnd(view, ${at}, end)` : `${at}++`;
  }

  private choice(branches: readonly (readonly Node[])[], rest: string, after: FirstBytes): string {
    const then = branches.length > 1 ? `return ${this.define(rest)}(p);` : rest;
    const codes = branches.map((nodes) => {
      let [code, first] = [then, after];
      for (const node of nodes.toReversed()) [code, first] = [this.code(node, code, first), firstBytes(node, first)];
      return code;
    });
    if (codes.length === 1) return codes[0] as string;
    const tries = codes.map((code, index) => {
      const forget = (branches[index] as Node[]).flatMap(capturesIn).map((group) => `places[${group * 2}] = -1;`);
      return `if (${this.define(code)}(p)) return true; ${forget.join(" ")}`;
    });
    return `${SPEND} ${tries.join(" ")} return false;`;
  }

  /** A repeat of one character. */
  private run({ least, most, lazy }: RepeatNode, character: CharacterNode, rest: string, after: FirstBytes): string {
    const next = this.define(rest);
    const fits = `p < end && ${this.test(character, "p")}`;
    const advance = this.advance(character, "p");
    const endless = most === Number.POSITIVE_INFINITY;
    const needed = `for (let n = 0; n < ${least}; n++) { if (!(${fits})) return false; ${advance}; } steps -= ${least};`;
    const first = least > 0 ? needed : "";
    if (lazy) {
      const more = endless ? fits : `n < ${most} && ${fits}`;
      // Only ASCII is passed over, which ends no character halfway.
      const useless =
        endless && after && character.table.map((member, byte) => (byte < 128 && !after[byte] ? member : 0));
      const skip = useless
        ? `for (; p < end && ${this.test({ ...character, table: useless }, "p")}; p++) steps--;`
        : "";
      return `${first} for (let n = ${least}; ; n++) {
        ${skip} ${SPEND} if (${next}(p)) return true; if (!(${more})) return false; ${advance}; }`;
    }
    const scan = endless
      ? `${skipWords(character)} while (${fits}) p++;`
      : `for (let n = ${least}; n < ${most} && ${fits}; n++) ${advance};`;
    const back = character.table[0xff] ? "p = characterStart(view, from, p)" : "p--";
    return `${first} const from = p; ${scan} steps -= p - from;
      for (; ; ${back}) { ${SPEND} if (${next}(p)) return true; if (p === from) return false; }`;
  }

  /** A repeat of a group. A turn beyond those needed must move on. */
  private loop(node: RepeatNode, rest: string, after: FirstBytes): string {
    const { inner, least, lazy } = node;
    const afterTurn = firstBytes({ ...node, least: 0 }, after);
    const place = this.functions.push("") - 1;
    const [name, from] = [`f${place}`, `from${place}`];
    const leave = `${this.define(rest)}(p)`;
    const turn = this.define(
      this.code(
        inner,
        `const own = ${from}; if (p === own) return false; const found = ${name}(p); ${from} = own; return found;`,
        afterTurn,
      ),
    );
    const stay = `(${from} = p, ${turn}(p))`;
    this.functions[place] = `var ${from} = 0; function ${name}(p) {
      if (++turns > ${MOST_TURNS}) steps = 0; ${SPEND}
      const found = ${lazy ? `${leave} || ${stay}` : `${stay} || ${leave}`}; turns--; return found; }`;
    return least > 0 ? this.code(inner, `return ${name}(p);`, afterTurn) : `return ${name}(p);`;
  }
}

/** For a set of all bytes but one: passes over four at a time, until a word has that one in it. */
function skipWords({ table }: CharacterNode): string {
  const [stop, ...others] = bytesWith(table, 0);
  if (stop === undefined) return "p = end;";
  if (others.length > 0) return "";
  return `for (; p + 4 <= end; p += 4) {
    const word = view.getInt32(p, true) ^ ${stop * 0x01010101};
    if (((word - 0x01010101) & ~word & 0x80808080) !== 0) break; }`;
}

function capturesIn(node: Node): number[] {
  if (node.kind === "capture") return [node.index, ...capturesIn(node.inner)];
  return node.kind === "choice" ? node.branches.flat().flatMap(capturesIn) : [];
}

/**
 * Undefined if the regex cannot be matched on bytes. After a match, `places` holds the start and the end of the whole
 * match and of each group, with a start of -1 for one that took no part.
 */
export function byteMatcher(regex: RegExp, places: Int32Array): ByteMatcher | undefined {
  const tree = regex.source.length <= LONGEST_PATTERN ? treeOf(regex) : undefined;
  if (!tree) return undefined;
  const generator = new Generator();
  const whole = generator.define(generator.code({ kind: "capture", index: 0, inner: tree }, "return true;"));
  const source = `"use strict"; var view, start = 0, end = 0, steps = 0, turns = 0;
    ${generator.functions.join("\n")}
    return (bytes, first, last) => {
      view = bytes; start = first; end = last; turns = 0;
      steps = Math.min((last - first + 16) * ${STEPS_PER_BYTE}, ${MOST_STEPS});
      for (let at = 0; at < ${places.length}; at += 2) places[at] = -1;
      let found = ${whole}(first);
      for (let p = first; !found && p < last && steps >= 0; ) found = ${whole}((p = characterEnd(bytes, p, last)));
      return steps < 0 ? undefined : found;
    };`;
  const make = new Function("places", "tables", "characterEnd", "characterStart", source);
  return make(places, Uint8Array.from(generator.tables), characterEnd, characterStart);
}
