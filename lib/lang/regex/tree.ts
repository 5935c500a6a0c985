// Reads a translated regex into a tree, if it is one that can be matched on bytes.

/** One character out of a set, which has either all characters beyond ASCII or none. */
export interface CharacterNode {
  readonly kind: "character";
  /** 1 for each byte that is, or is part of, a member. */
  readonly table: Uint8Array;
}

export type Node =
  | CharacterNode
  | { readonly kind: "anchor"; readonly at: "start" | "end" | "line start" | "line end" }
  | { readonly kind: "choice"; readonly branches: readonly (readonly Node[])[] }
  | { readonly kind: "capture"; readonly index: number; readonly inner: Node }
  | { readonly kind: "ahead"; readonly negated: boolean; readonly inner: Node }
  | { readonly kind: "behind"; readonly negated: boolean; readonly inner: CharacterNode }
  | RepeatNode;

export interface RepeatNode {
  readonly kind: "repeat";
  readonly inner: Node;
  readonly least: number;
  readonly most: number;
  readonly lazy: boolean;
}

const ANCHORS = new Map<string, Node>([
  ["^", { kind: "anchor", at: "start" }],
  ["$", { kind: "anchor", at: "end" }],
  [String.raw`(?<=^|\n(?!$))`, { kind: "anchor", at: "line start" }],
  [String.raw`(?=$|\n)`, { kind: "anchor", at: "line end" }],
]);

const TOKEN =
  /\(\?<=\^\|\\n\(\?!\$\)\)|\(\?=\$\|\\n\)|\((?:\?(?::|<?[=!]))?|\[(?:\\.|[^\]\\])*\]|\\x..|\\.|(?:[*+?]|\{[\d,]+\})\??|./gs;
/** Back references, word boundaries, and sets that tell characters beyond ASCII apart. */
const BEYOND_BYTES = /[^\0-\x7f]|(?<!\\)(?:\\\\)*\\(?:[1-9bBcpPsSu]|x[^0-7])/;
const REPEAT = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)$/;

class Unsupported extends Error {}

class TreeReader {
  private at = 0;
  private captures = 0;

  constructor(
    private readonly tokens: readonly string[],
    private readonly flags: string,
  ) {}

  /** Reads up to and over the closing parenthesis. */
  choice(): Node {
    const branches: Node[][] = [[]];
    for (let token = this.tokens[this.at++]; token && token !== ")"; token = this.tokens[this.at++]) {
      if (token === "|") branches.push([]);
      else branches.at(-1)?.push(this.repeated(token));
    }
    const only = branches.length === 1 && branches[0]?.length === 1 && branches[0][0];
    return only || { kind: "choice", branches };
  }

  private repeated(token: string): Node {
    const { captures } = this;
    const inner = this.atom(token);
    const [repeat, sign, from, comma, to, lazy] = REPEAT.exec(this.tokens[this.at] ?? "") ?? [];
    if (!repeat) return inner;
    this.at++;
    const least = sign ? Number(sign === "+") : Number(from);
    const most = sign === "?" ? 1 : sign || (comma && !to) ? Number.POSITIVE_INFINITY : Number(to || from);
    // The rules for what a repeat captures, and for a counted group that matches nothing, are left to V8.
    const isPlainLoop = least <= 1 && most === Number.POSITIVE_INFINITY && captures === this.captures;
    if (inner.kind !== "character" && !isPlainLoop) throw new Unsupported();
    return { kind: "repeat", inner, least, most, lazy: lazy === "?" };
  }

  private atom(token: string): Node {
    const anchor = ANCHORS.get(token);
    if (anchor) return anchor;
    if (token === "(?:") return this.choice();
    if (token === "(") return { kind: "capture", index: ++this.captures, inner: this.choice() };
    if (token[0] !== "(") return this.character(token);
    const { captures } = this;
    const inner = this.choice();
    const negated = token.endsWith("!");
    if (captures !== this.captures) throw new Unsupported();
    if (!token.includes("<")) return { kind: "ahead", negated, inner };
    if (inner.kind !== "character") throw new Unsupported();
    return { kind: "behind", negated, inner };
  }

  private character(token: string): CharacterNode {
    const set = new RegExp(token, this.flags);
    if (set.test("é") !== set.test("\u2028")) throw new Unsupported();
    const table = new Uint8Array(256).fill(Number(set.test("é")));
    for (let byte = 0; byte < 128; byte++) table[byte] = Number(set.test(String.fromCharCode(byte)));
    return { kind: "character", table };
  }
}

export function treeOf({ source, flags }: RegExp): Node | undefined {
  if (/[^su]/.test(flags) || BEYOND_BYTES.test(source)) return undefined;
  try {
    return new TreeReader(source.match(TOKEN) ?? [], flags).choice();
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}

/** The bytes that a piece of a pattern can start with, as in a `CharacterNode`. Undefined if it may match nothing. */
export type FirstBytes = Uint8Array | undefined;

function union(sets: readonly FirstBytes[]): FirstBytes {
  return sets.reduce((a, b) => b && a?.map((member, byte) => member | (b[byte] as number)));
}

/** Those of `nodes` followed by something that starts with `after`. */
function firstBytesOf(nodes: readonly Node[], after: FirstBytes): FirstBytes {
  return nodes.reduceRight((rest: FirstBytes, node) => firstBytes(node, rest), after);
}

export function firstBytes(node: Node, after: FirstBytes): FirstBytes {
  switch (node.kind) {
    case "character":
      return node.table;
    case "capture":
      return firstBytes(node.inner, after);
    case "choice":
      return union(node.branches.map((nodes) => firstBytesOf(nodes, after)));
    case "repeat":
      return node.least > 0 ? firstBytes(node.inner, after) : union([firstBytes(node.inner, after), after]);
    default:
      return after;
  }
}
