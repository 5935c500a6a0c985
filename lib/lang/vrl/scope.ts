// The variables that a part of a program can see, and the types that each may have there.
import { didYouMean } from "../../config/problems.ts";
import { Diagnostic, type Name } from "./syntax.ts";
import type { Cell } from "./target.ts";
import type { Kinds } from "./value.ts";

export interface Variable extends Cell {
  readonly declaration: Name;
  kinds: Kinds;
  /** How many conditions its declaration stands under. */
  readonly branching: number;
  used: boolean;
}

export class Scope {
  readonly variables: Variable[] = [];
  private visible = new Map<string, Variable>();
  private branching = 0;

  declare(declaration: Name, kinds: Kinds): Variable {
    const variable = { value: null, declaration, kinds, branching: this.branching, used: false };
    this.variables.push(variable);
    this.visible.set(declaration.name, variable);
    return variable;
  }

  /** Notes an assignment, which declares the variable if there is none of that name. */
  assign(name: Name, kinds: Kinds): Variable {
    const variable = this.visible.get(name.name) ?? this.declare(name, kinds);
    variable.kinds = this.branching > variable.branching ? variable.kinds | kinds : kinds;
    return variable;
  }

  read(name: Name): Variable {
    const variable = this.visible.get(name.name);
    if (!variable) {
      const known = [...this.visible.keys(), "true", "false", "null"];
      const hint = `a field is .${name.name}, and a variable ends with the block that first sets it`;
      throw new Diagnostic(name, `undefined variable ${name.name}`, didYouMean(name.name, known) ?? hint);
    }
    variable.used = true;
    return variable;
  }

  /** Variables that `compile` declares are not seen after it. */
  inBlock<Result>(compile: () => Result): Result {
    const outer = this.visible;
    this.visible = new Map(outer);
    const result = compile();
    this.visible = outer;
    return result;
  }

  /** For code that may not run, or not to its end. */
  inBranch<Result>(compile: () => Result): Result {
    this.branching++;
    const result = compile();
    this.branching--;
    return result;
  }

  warnings(): Diagnostic[] {
    return this.variables
      .filter(({ used, declaration }) => !used && !declaration.name.startsWith("_"))
      .map(({ declaration }) => {
        const { name } = declaration;
        return new Diagnostic(declaration, `unused variable ${name}`, `to set a field, write .${name}`);
      });
  }
}
