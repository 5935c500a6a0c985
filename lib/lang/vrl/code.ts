// What a part of a program is compiled to, and the two ways in which it can end early.
import { BadInput } from "../../event/bad-input.ts";
import type { Packed } from "../../event/value.ts";
import { Diagnostic, type Span } from "./syntax.ts";
import { type Kinds, kindOf, nameKinds, typeName, type Value } from "./value.ts";

export interface Code {
  readonly run: () => Value;
  /** Every type that it might give, and maybe more. None if it always ends the program. */
  readonly kinds: Kinds;
  /** Set if it always gives this. */
  readonly constant?: Value;
  /** Like `run`, for a caller that throws the error away: it spares making a second one that says where. */
  readonly runTersely?: () => Value;
  /** Like `run`, but an object may come undecoded, valid until anything else runs. */
  readonly runPacked?: (() => Value | Packed) | undefined;
}

export const constant = (value: Value): Code => ({ run: () => value, kinds: kindOf(value), constant: value });

/** Refuses code that cannot give one of `kinds`, whatever the event. */
export function demand(code: Code, kinds: Kinds, span: Span, problem: string): Code {
  if (code.kinds === 0 || code.kinds & kinds) return code;
  throw new Diagnostic(span, problem, `expected ${nameKinds(kinds)}, but this is ${nameKinds(code.kinds)}`);
}

export class Abort extends BadInput {}

export class Return extends BadInput {
  constructor(readonly value: Value) {
    super("return");
  }
}

/** Runs a program or the body of a closure, either of which `return` ends. */
export function untilReturn(run: () => Value): Value {
  try {
    return run();
  } catch (error) {
    if (error instanceof Return) return error.value;
    throw error;
  }
}

// The operators that may leave their right side unevaluated: `&&`, `||` and `??`.

export const both = (first: Code["run"], second: Code["run"]) => () => {
  const left = first();
  if (left === null || left === false) return false;
  const right = second();
  if (left === true && (right === null || typeof right === "boolean")) return right === true;
  throw new BadInput(`can't apply an AND to types ${typeName(left)} and ${typeName(right)}`);
};

export const either = (first: Code["run"], second: Code["run"]) => () => {
  const left = first();
  return left === null || left === false ? second() : left;
};

export const orElse = (first: Code["run"], second: Code["run"]) => () => {
  try {
    return first();
  } catch {
    return second();
  }
};
