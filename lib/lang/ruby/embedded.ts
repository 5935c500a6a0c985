// The `#{...}` of a configuration file, which runs once, as the file is read.
import { hostname } from "node:os";
import { Compiler } from "./compiler.ts";
import { toS } from "./convert.ts";
import { beginRun, watched } from "./run-state.ts";
import type { Code } from "./scope.ts";
import { Parser } from "./syntax/parser.ts";
import type { Node } from "./syntax/tree.ts";

/** Thrown by `use_nil` and `use_default`, which decide the whole value. */
export class Unset {
  constructor(readonly to: "nil" | "default") {}
}

const unset = (to: Unset["to"]) => () => {
  throw new Unset(to);
};

const NAMES = new Map<string, Code>([
  ["hostname", hostname],
  ["worker_id", () => process.env.SERVERENGINE_WORKER_ID ?? ""],
  ["use_nil", unset("nil")],
  ["use_default", unset("default")],
]);

/** Parses the code that starts at `start`, after a `#{`. `end` is past its `}`. Throws a `Refusal`. */
export function parseEmbedded(source: string, start: number): { code: Node; end: number } {
  const parser = new Parser(source, start);
  return { code: parser.interpolated(), end: parser.at };
}

/** Throws a `Refusal`, an `Unset`, or what the code raises. */
export function evaluateEmbedded(node: Node): string {
  const compiler = new Compiler({ name: (name) => NAMES.get(name) });
  const code = compiler.compileWhole(node);
  beginRun();
  return toS(compiler.bounded ? code() : watched(code));
}
