// The tree of a program.
import type { Step } from "./paths.ts";
import type { Value } from "./value.ts";

/** Offsets into the program's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Something to tell the author of a program. As an error, it stops the start. */
export class Diagnostic extends Error {
  constructor(
    readonly span: Span,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export interface Name extends Span {
  readonly name: string;
}

/** A variable, the event, its metadata or a computed value, and the steps down into it, if any. */
export interface Query extends Span {
  readonly type: "query";
  readonly root: "event" | "metadata" | (Name & { readonly type: "variable" }) | Node;
  readonly steps: readonly Step[];
}

/** Statements in braces, which have variables of their own, or in parentheses, which do not. */
export interface Block extends Span {
  readonly type: "block";
  readonly statements: readonly Node[];
  readonly scoped: boolean;
}

export interface Closure extends Span {
  readonly variables: readonly Name[];
  readonly body: Block;
}

export interface Call extends Span {
  readonly type: "call";
  readonly callee: Name;
  readonly arguments: readonly { readonly keyword: Name | undefined; readonly value: Node }[];
  readonly closure: Closure | undefined;
}

export interface Assignment extends Span {
  readonly type: "assignment";
  readonly target: Query;
  /** The second target of `ok, err =`. */
  readonly errorTarget: Query | undefined;
  readonly merges: boolean;
  readonly value: Node;
}

export interface Operation extends Span {
  readonly type: "operation";
  readonly operator: string;
  readonly left: Node;
  readonly right: Node;
}

export interface If extends Span {
  readonly type: "if";
  readonly condition: Node;
  readonly consequent: Block;
  readonly alternative: Node | undefined;
}

export type Node =
  | Query
  | Block
  | Call
  | Assignment
  | Operation
  | If
  | (Span & { readonly type: "literal"; readonly value: Value })
  | (Span & { readonly type: "array"; readonly items: readonly Node[] })
  | (Span & { readonly type: "object"; readonly entries: [string, Node][] })
  | (Span & { readonly type: "not"; readonly operand: Node })
  | (Span & { readonly type: "return"; readonly operand: Node })
  | (Span & { readonly type: "abort"; readonly operand: Node | undefined });

export const variableAt = (name: Name, steps: readonly Step[] = [], end = name.end): Query => ({
  type: "query",
  root: { ...name, type: "variable" },
  steps,
  start: name.start,
  end,
});

/** Whether there is an assignment or a `del` anywhere in a part of the tree. */
export function changesAnything(part: unknown): boolean {
  if (typeof part !== "object" || part === null) return false;
  const node = part as Node;
  if (node.type === "assignment" || (node.type === "call" && node.callee.name === "del")) return true;
  return node.type !== "literal" && Object.values(part).some(changesAnything);
}
