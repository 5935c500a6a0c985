// A VRL program, from its text to running it on an event.
import type { Scanner } from "../../config/scanner.ts";
import type { BatchWriter } from "../../event/batch-writer.ts";
import type { Event } from "../../event/event.ts";
import { Abort, type Code, demand, Return } from "./code.ts";
import { Compiler } from "./compiler.ts";
import { Catalog } from "./functions/catalog.ts";
import { Parser } from "./parser.ts";
import type { Environment } from "./signature.ts";
import { Diagnostic } from "./syntax.ts";
import { recordOf } from "./target.ts";
import { asBoolean, asText, BOOLEAN, type Value } from "./value.ts";

/** A `remap` is run for its edits, a `condition` for its answer, and an `expression` for both. */
export type Purpose = "remap" | "condition" | "expression";

export class Program {
  /** Why the last run was aborted, if it was. */
  aborted: string | undefined;

  private constructor(
    private readonly compiler: Compiler,
    private readonly code: Code,
    /** As for a filter. */
    readonly bounded: boolean,
    readonly warnings: readonly Diagnostic[],
  ) {}

  /** Throws a `Diagnostic` at the first mistake. */
  static async compile(scanner: Scanner, purpose: Purpose, environment: Environment): Promise<Program> {
    const parser = new Parser(scanner);
    const tree = parser.program();
    const catalog = await Catalog.load(parser.callees);
    const compiler = new Compiler(scanner.text, environment, catalog, purpose === "condition");
    const code = compiler.compile({ ...tree, scoped: true }, purpose !== "remap", true);
    if (purpose === "condition") {
      const answer = { ...code, kinds: code.kinds | compiler.returned };
      demand(answer, BOOLEAN, tree.statements.at(-1) ?? tree, "a condition must be true or false");
    }
    const warnings = compiler.scope.warnings();
    if (tree.statements.length === 0) warnings.push(new Diagnostic(tree, "the program is empty, and changes nothing"));
    return new Program(compiler, code, compiler.bounded && catalog.bounded, warnings);
  }

  get environment(): Environment {
    return this.compiler.environment;
  }

  /** Returns the value of the last expression. Throws if the program fails. */
  run(event: Event): Value {
    const { compiler } = this;
    compiler.target.load(event);
    for (const variable of compiler.scope.variables) variable.value = null;
    compiler.ending = this.aborted = undefined;
    try {
      const result = this.code.run();
      if (compiler.ending === "abort") this.aborted = asText(result);
      return result;
    } catch (error) {
      if (error instanceof Return) return error.value;
      if (!(error instanceof Abort)) throw error;
      this.aborted = error.message;
      return null;
    }
  }

  /** For a condition. One that aborts does not hold. */
  test(event: Event): boolean {
    const result = this.run(event);
    return this.aborted === undefined && asBoolean(result);
  }

  /** Completes the edits of a run. If it left an array at the root, adds an event for each item and returns false. */
  finish(event: Event, several: BatchWriter): boolean {
    const records = this.compiler.target.finish()?.map(recordOf);
    if (!records) return true;
    for (const record of records) several.add(event.tag, event, record);
    return false;
  }
}
