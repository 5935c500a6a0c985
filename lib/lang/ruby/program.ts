// The `${...}` of one plugin, which run for each event.
import { hostname } from "node:os";
import { SyntaxMistake } from "../../config/scanner.ts";
import type { Position } from "../../config/tree.ts";
import type { Event } from "../../event/event.ts";
import { Field } from "../../event/field.ts";
import type { Packable } from "../../event/value.ts";
import { Zone } from "../time/zone.ts";
import { Compiler } from "./compiler.ts";
import { toPackable } from "./convert.ts";
import { RecordHash } from "./record.ts";
import { beginRun, watched } from "./run-state.ts";
import type { Code, Surroundings, Variable } from "./scope.ts";
import { constantText } from "./syntax/literals.ts";
import { Parser } from "./syntax/parser.ts";
import { type Node, Refusal } from "./syntax/tree.ts";
import { type Ruby, RubyError, Time } from "./values.ts";

export interface ProgramOptions {
  /** `time` is Fluentd's EventTime, which acts as its seconds, and not a `Time`. */
  readonly eventTime?: boolean;
  /** As in `record_reformer`: `tags` is `tag_parts`, and a name that nothing else has is the field of that name. */
  readonly fieldsAsNames?: boolean;
  /** Allows v0.12's `${key}` for `record["key"]`, and is told of each. An event without the field fails, as in v1. */
  readonly onOldName?: (name: string) => void;
  /** More names, such as `@logstash_dateformat`. */
  readonly constants?: Readonly<Record<string, string>>;
  /** Where `tag_parts` splits the tag, if not at dots. */
  readonly tagDelimiter?: string;
}

const TAG_LISTS = new Map<string, (parts: string[]) => string[]>([
  ["tag_parts", (parts) => parts],
  ["tag_prefix", (parts) => parts.map((_, index) => parts.slice(0, index + 1).join("."))],
  ["tag_suffix", (parts) => parts.map((_, index) => parts.slice(index).join("."))],
]);

/** Ruby's own functions that take no argument, and its other kinds of name. */
const NEVER_A_FIELD =
  /^(?:binding|caller|exit|abort|fork|gets|puts|sleep|system|exec|\w*(?:methods|_variables))$|^__|\W/;

function freeze(value: Ruby): void {
  if (!(Array.isArray(value) || value instanceof Map) || Object.isFrozen(value)) return;
  for (const item of Object.freeze(value).values()) freeze(item);
}

/** Where an offset in `text` lies, if the line at `position` holds that text as it is. */
function positionIn(position: Position, text: string, at: number): Position {
  const start = position.lineText.indexOf(text, position.column - 1);
  return start < 0 ? position : { ...position, column: start + at + 1 };
}

/**
 * Compile every expression, then call `check`. For each event call `begin`, evaluate them, and commit `record` if its
 * edits are to count.
 */
export class Program {
  readonly record = new RecordHash();
  /** False if an expression may run for long, and so needs the watchdog. */
  bounded = true;
  private time: Time | undefined;
  private readonly prepared = new Map<string, Variable>();
  private readonly mistakes: Error[] = [];

  constructor(private readonly options: ProgramOptions = {}) {}

  begin(event: Event): void {
    beginRun();
    this.record.begin(event);
    this.time = undefined;
  }

  /**
   * Compiles text with `${...}` in it, or gives the text if it has none. With `typecast`, an expression that stands
   * alone keeps its type.
   */
  template(text: string, typecast: boolean, position?: Position): string | (() => Packable) {
    return this.noting(text, position, () => {
      const parts = new Parser(text.replaceAll("${", "#{")).template();
      const [only, second] = parts;
      const constant = constantText(parts);
      if (constant !== undefined) return constant;
      const code = this.compile(typecast && only && !second ? only : { kind: "text", parts });
      return () => toPackable(code());
    });
  }

  /** Runs code now, whose `@variables` later expressions can read but not change. */
  prepare(text: string, position?: Position): void {
    this.noting(text, position, () => {
      const compiler = new Compiler({ name: () => undefined, prepared: this.prepared });
      watched(compiler.compileWhole(new Parser(text).program()));
      for (const { value } of this.prepared.values()) freeze(value);
      this.bounded &&= compiler.bounded;
      return "";
    });
  }

  /** Throws all that was refused. */
  check(): void {
    if (this.mistakes.length > 0) throw new AggregateError(this.mistakes);
  }

  private noting<Result>(text: string, position: Position | undefined, compile: () => Result): Result | string {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { at, message, hint } = error;
      this.mistakes.push(position ? new SyntaxMistake(positionIn(position, text, at), message, hint) : error);
      return text;
    }
  }

  private compile(node: Node): Code {
    const surroundings: Surroundings = {
      name: (name) => this.name(name),
      record: this.record,
      preciseTime: this.options.eventTime ? () => this.eventTime() : undefined,
    };
    const compiler = new Compiler(surroundings);
    const code = compiler.compileWhole(node);
    this.bounded &&= compiler.bounded;
    return code;
  }

  private eventTime(): Time {
    const { seconds, nanoseconds } = this.record.event;
    return new Time(seconds, nanoseconds, Zone.local);
  }

  private name(name: string): Code | undefined {
    const { record, options } = this;
    if (name === "record") return () => record;
    if (name === "tag") return () => record.event.tag;
    if (name === "time" && options.eventTime) return () => record.event.seconds;
    if (name === "time") return () => this.sharedTime();
    const list = TAG_LISTS.get(options.fieldsAsNames && name === "tags" ? "tag_parts" : name);
    if (list) return this.tagList(list);
    const constants = new Map(Object.entries({ hostname: hostname(), ...options.constants }));
    const value = this.prepared.has(name) ? this.prepared.get(name)?.value : constants.get(name);
    if (value !== undefined) return () => value;
    const field = Field.of(name);
    if (NEVER_A_FIELD.test(name)) return undefined;
    if (options.fieldsAsNames) return () => record.read(name, field) ?? null;
    if (!options.onOldName || !/^[a-z]/.test(name)) return undefined;
    options.onOldName(name);
    return () => {
      const value = record.read(name, field);
      if (value === undefined) throw new RubyError("NameError", `undefined local variable or method '${name}'`);
      return value;
    };
  }

  /** One for all of an event's expressions, as `time.utc` changes it for those that follow. */
  private sharedTime(): Time {
    this.time ??= this.eventTime();
    return this.time;
  }

  private tagList(make: (parts: string[]) => string[]): Code {
    let lastTag: string | undefined;
    let list: string[] = [];
    return () => {
      const { tag } = this.record.event;
      if (tag !== lastTag) list = make(tag.split(this.options.tagDelimiter ?? "."));
      lastTag = tag;
      return list.slice();
    };
  }
}

/** For a plugin that only wants text out of an event, outside any filter chain. It throws what the code raises. */
export function compileTemplate(text: string, options: ProgramOptions = {}): (event: Event) => string {
  const program = new Program(options);
  const template = program.template(text, false);
  program.check();
  if (typeof template === "string") return () => template;
  return (event) => {
    const evaluate = () => {
      program.begin(event);
      return template() as string;
    };
    return program.bounded ? evaluate() : watched(evaluate);
  };
}
