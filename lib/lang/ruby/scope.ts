import type { RecordHash } from "./record.ts";
import type { Node } from "./syntax/tree.ts";
import type { Ruby } from "./values.ts";

/** Compiled code. */
export type Code = () => Ruby;

/** What code can name beside its own variables. */
export interface Surroundings {
  /** Such as `tag`, or `@table`. */
  name(name: string): Code | undefined;
  readonly record?: RecordHash;
  /** Set where `time` is Fluentd's EventTime, which acts as its seconds but for a few methods. */
  readonly preciseTime?: Code | undefined;
  /** Set where code may assign to `@name`. */
  readonly prepared?: Map<string, Variable> | undefined;
}

/** Code is never entered twice at once, so a variable needs no frame. */
export interface Variable {
  value: Ruby;
}

/** The variables of one expression or block, and what the compiler has learnt of it. */
export class Scope {
  readonly variables = new Map<string, Variable>();
  /** Whether it holds a `next` or a `break`. */
  jumps = false;

  constructor(readonly outer?: Scope) {}

  find(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.outer?.find(name);
  }

  declare(name: string): Variable {
    const variable = { value: null };
    this.variables.set(name, variable);
    return variable;
  }

  /** Call it once the scope's code is compiled. Each run of the result starts with its variables at nil. */
  resetter(): () => void {
    const variables = [...this.variables.values()];
    return () => {
      for (const variable of variables) variable.value = null;
    };
  }
}

/** What the compiler's parts ask of each other. */
export interface Compilation {
  readonly surroundings: Surroundings;
  scope: Scope;
  /** Cleared by anything that may run for long. */
  bounded: boolean;
  compile(node: Node): Code;
}

/** Thrown by `next` and `break`. */
export class Jump {
  constructor(
    readonly kind: "next" | "break",
    readonly value: Ruby,
  ) {}
}

export function catching(kind: Jump["kind"], code: Code): Code {
  return () => {
    try {
      return code();
    } catch (thrown) {
      if (thrown instanceof Jump && thrown.kind === kind) return thrown.value;
      throw thrown;
    }
  };
}
