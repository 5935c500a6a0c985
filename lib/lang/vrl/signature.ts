// How a function is declared: its parameters say what they accept, and hand it over converted and typed.
import type { Log } from "../../base/log.ts";
import { BadInput } from "../../event/bad-input.ts";
import type { Packed } from "../../event/value.ts";
import type { Zone } from "../time/zone.ts";
import type { Step } from "./paths.ts";
import type { Pattern } from "./pattern.ts";
import type { Place } from "./target.ts";
import type { Timestamp } from "./timestamp.ts";
import {
  ANY,
  ARRAY,
  asBytes,
  asNumber,
  asText,
  BOOLEAN,
  FLOAT,
  INTEGER,
  type Integer,
  type Kinds,
  NUMBER,
  OBJECT,
  ofKinds,
  REGEX,
  STRING,
  TIMESTAMP,
  type Value,
  type ValueMap,
} from "./value.ts";

/** An argument that is a value. If it is a constant, `read` runs once, and what it throws stops the start. */
export class Parameter<Type> {
  readonly role = "value";

  constructor(
    readonly name: string,
    readonly kinds: Kinds,
    readonly read: (value: Value) => Type,
    readonly required = true,
    readonly fallback?: Value,
  ) {}

  default(fallback: Value): Parameter<Type> {
    return new Parameter(this.name, this.kinds, this.read, false, fallback);
  }

  optional(): Parameter<Type | undefined> {
    return new Parameter(this.name, this.kinds, this.read, false);
  }

  /** Converts or checks the argument further. That is not done again while it stays the same. */
  map<Next>(convert: (value: Type) => Next): Parameter<Next> {
    let last: { value: Value; converted: Next } | undefined;
    const read = (value: Value) => {
      if (last?.value !== value) last = { value, converted: convert(this.read(value)) };
      return last.converted;
    };
    return new Parameter(this.name, this.kinds, read, this.required, this.fallback);
  }
}

/** What a program runs with. */
export interface Environment {
  /** For times that do not state their own. */
  zone: Zone;
  readonly log: Log;
}

/** One call of a function, in the text of a program. */
export interface Site {
  readonly environment: Environment;
  /** False if nothing looks at the result. */
  readonly used: boolean;
  /** The first argument, as it is written. */
  readonly firstArgument: string;
}

export interface Path extends Place {
  /** The value that the steps start from. */
  root(): Value;
  readonly steps: readonly Step[];
}

export type Callback = (first: Value, second?: Value) => Value;

export type Input =
  | Parameter<unknown>
  | { readonly role: "path"; readonly name: string; readonly required: true; readonly changes: boolean }
  | { readonly role: "closure"; readonly variables: number; readonly returns: Kinds }
  | { readonly role: "site" };

interface Given {
  path: Path;
  closure: Callback;
  site: Site;
}

type Arguments<Inputs extends readonly Input[]> = {
  [Index in keyof Inputs]: Inputs[Index] extends Parameter<infer Type>
    ? Type
    : Given[Inputs[Index]["role"] & keyof Given];
};

export interface Definition {
  readonly inputs: readonly Input[];
  readonly returns: Kinds;
  readonly run: (...values: unknown[]) => Value;
  /** Tried before `run` where the result goes straight into the record. Undefined leaves the work to `run`. */
  readonly pack?: (...values: unknown[]) => Packed | undefined;
  /** Given all arguments but the first, at the start, if they are constants. Throws if they do not fit together. */
  readonly check?: (...options: unknown[]) => unknown;
}

export type Functions = Readonly<Record<string, Definition>>;

/** As `returns`: the type of the first argument. */
export const LIKE_ARGUMENT = 0;

export function define<const Inputs extends readonly Input[]>(
  inputs: Inputs,
  returns: Kinds,
  run: (...values: Arguments<Inputs>) => Value,
  check?: (...options: never[]) => unknown,
): Definition {
  return { inputs, returns, run, check } as Definition;
}

const kind =
  <Type>(kinds: Kinds, read: (value: Value) => Type) =>
  (name = "value") =>
    new Parameter(name, kinds, read);

const oneOf = <Type extends Value>(kinds: Kinds) => kind(kinds, (value) => ofKinds<Type>(value, kinds));

/** The kinds of input. The name is `value` unless another is given. */
export const arg = {
  any: kind(ANY, (value) => value),
  oneOf: <Type extends Value>(kinds: Kinds, name?: string) => oneOf<Type>(kinds)(name),
  text: kind(STRING, asText),
  bytes: kind(STRING, asBytes),
  /** An integer whose last digits do not matter if it is huge, such as a count. */
  count: kind(INTEGER, (value) => Number(ofKinds<Integer>(value, INTEGER))),
  integer: oneOf<Integer>(INTEGER),
  float: kind(FLOAT, (value) => asNumber(ofKinds(value, FLOAT))),
  number: oneOf<Value>(NUMBER),
  boolean: oneOf<boolean>(BOOLEAN),
  flag: (name: string, usual: boolean) => oneOf<boolean>(BOOLEAN)(name).default(usual),
  timestamp: oneOf<Timestamp>(TIMESTAMP),
  regex: oneOf<Pattern>(REGEX),
  array: oneOf<Value[]>(ARRAY),
  object: oneOf<ValueMap>(OBJECT),
  collection: oneOf<Value[] | ValueMap>(ARRAY | OBJECT),
  /** One of the keys of `choices`, handed over as what it stands for. */
  choice: <Type>(name: string, choices: Readonly<Record<string, Type>>) =>
    new Parameter(name, STRING, (value) => choose(name, choices, asText(value))),
  path: (name: string, changes = false) => ({ role: "path", name, required: true, changes }) as const,
  closure: (variables: number, returns: Kinds = ANY) => ({ role: "closure", variables, returns }) as const,
  site: { role: "site" } as const,
};

export function choose<Type>(name: string, choices: Readonly<Record<string, Type>>, chosen: string): Type {
  if (Object.hasOwn(choices, chosen)) return choices[chosen] as Type;
  throw new BadInput(`${name} must be one of ${Object.keys(choices).join(", ")}, not ${JSON.stringify(chosen)}`);
}
