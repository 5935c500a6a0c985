// Finds functions by name. A subject that needs a library or a parser is loaded only if the program names one of its own.
import { didYouMean } from "../../../config/problems.ts";
import type { Definition, Functions } from "../signature.ts";
import { Diagnostic, type Name } from "../syntax.ts";
import arrays from "./arrays.ts";
import casing from "./casing.ts";
import iteration from "./iteration.ts";
import json from "./json.ts";
import matching from "./matching.ts";
import numbers from "./numbers.ts";
import objects from "./objects.ts";
import strings from "./strings.ts";
import system from "./system.ts";
import types from "./types.ts";

const ALWAYS: Functions = {
  ...arrays,
  ...casing,
  ...iteration,
  ...json,
  ...matching,
  ...numbers,
  ...objects,
  ...strings,
  ...system,
  ...types,
};

const ON_DEMAND: readonly (readonly [names: string, load: () => Promise<{ default: Functions }>])[] = [];

const loaders = new Map(ON_DEMAND.flatMap(([names, load]) => names.split(/\s+/).map((name) => [name, load] as const)));

export const FUNCTION_NAMES: readonly string[] = [...Object.keys(ALWAYS), ...loaders.keys()];

export class Catalog {
  private constructor(
    private readonly functions: Functions,
    /** False if a function may run a regex that the program does not show. */
    readonly bounded: boolean,
  ) {}

  static async load(names: Iterable<string>): Promise<Catalog> {
    const subjects = await Promise.all([...names].flatMap((name) => loaders.get(name)?.() ?? []));
    return new Catalog(Object.assign({}, ALWAYS, ...subjects.map((subject) => subject.default)), subjects.length === 0);
  }

  find(callee: Name): Definition {
    const { name } = callee;
    if (Object.hasOwn(this.functions, name)) return this.functions[name] as Definition;
    const hint = didYouMean(name, FUNCTION_NAMES) ?? "docs/vector.md lists the functions of Vector's that are not here";
    throw new Diagnostic(callee, `call to undefined function ${name}`, hint);
  }
}
