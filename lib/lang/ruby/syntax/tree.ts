// What the parser makes of Ruby. `at` is an offset in the source, for the nodes that the compiler may refuse.
import type { Ruby } from "../values.ts";

export interface Call {
  readonly kind: "call";
  readonly at: number;
  /** Absent for a function such as `format`. Operators and `[]` are calls too. */
  readonly receiver: Node | undefined;
  readonly name: string;
  readonly args: readonly Node[];
  readonly block?: BlockNode | undefined;
  /** Written with `&.`, so nil gives nil. */
  readonly safe?: boolean;
}

/** A name, or a list of them in parentheses that takes an array apart. */
export type Pattern = string | readonly Pattern[];

export interface BlockNode {
  readonly params: readonly Pattern[];
  readonly body: Node;
}

export interface Rescue {
  readonly classes: readonly Node[];
  readonly name: string | undefined;
  readonly body: Node;
}

export interface Assignment {
  readonly kind: "assign";
  readonly at: number;
  readonly target: Node;
  /** What stands before the `=`, as in `||=`. */
  readonly operator: string;
  readonly value: Node;
}

export interface Case {
  readonly kind: "case";
  readonly subject: Node | undefined;
  readonly branches: readonly { readonly tests: readonly Node[]; readonly body: Node }[];
  readonly otherwise: Node;
}

export type Node =
  | Call
  | Assignment
  | Case
  | { readonly kind: "value"; readonly value: Ruby }
  | { readonly kind: "text"; readonly parts: readonly Node[] }
  | { readonly kind: "regex"; readonly at: number; readonly parts: readonly Node[]; readonly flags: string }
  | { readonly kind: "array"; readonly items: readonly Node[] }
  | { readonly kind: "hash"; readonly pairs: readonly (readonly [Node, Node])[] }
  | { readonly kind: "range"; readonly first: Node; readonly last: Node; readonly exclusive: boolean }
  | { readonly kind: "name" | "constant"; readonly at: number; readonly name: string }
  | { readonly kind: "unpack"; readonly names: readonly string[]; readonly value: Node }
  | { readonly kind: "&&" | "||"; readonly left: Node; readonly right: Node }
  | { readonly kind: "if"; readonly test: Node; readonly yes: Node; readonly no: Node }
  | { readonly kind: "sequence"; readonly steps: readonly Node[] }
  | { readonly kind: "rescue"; readonly body: Node; readonly rescues: readonly Rescue[] }
  | { readonly kind: "next" | "break"; readonly at: number; readonly value: Node };

export const literal = (value: Ruby): Node => ({ kind: "value", value });
export const NIL = literal(null);

export const call = (at: number, receiver: Node | undefined, name: string, ...args: Node[]): Call => ({
  kind: "call",
  at,
  receiver,
  name,
  args,
});

/** Code that is not Ruby, or is outside the subset. `at` is an offset in the source. */
export class Refusal extends Error {
  constructor(
    readonly at: number,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}
