// The five kinds of plugin. Each is a declaration, and an `open` that turns settings into a running instance.
import type { ChunkWriter } from "../buffer/buffer.ts";
import type { Params, Settings } from "../config/param.ts";
import type { Batch, Receipt } from "../event/batch.ts";
import type { BatchWriter } from "../event/batch-writer.ts";
import type { Event } from "../event/event.ts";
import type { Text } from "../event/text.ts";
import type { EventTime } from "../event/time.ts";
import type { Writer } from "../event/writer.ts";
import type { Framing } from "../lines/framing.ts";
import type { Observed } from "../monitor/snapshot.ts";
import type { Context } from "./context.ts";

export interface Lifecycle extends Observed {
  /** Opens sockets, files and timers. `--dry-run` stops short of this. */
  start?(): Promise<unknown> | undefined | void;
  /** Called only after a `start`. An input stops reading here, and submits what it has read. */
  close?(): Promise<unknown> | undefined | void;
  /** What the plugin reads from or writes to, without secrets. It tells the state folders of like plugins apart. */
  readonly identity?: string;
}

export type Input = Lifecycle;

export interface Filter extends Lifecycle {
  /** Edits the event in place. Returns false to drop it. If it throws, its edits are undone and the event goes to `@ERROR`. */
  filter(event: Event): boolean | undefined | void;
  /** Says that `filter` runs no regex or script that could go on for ever, and so needs no watchdog. */
  readonly bounded?: boolean;
  /** Emits whatever is held back, as the router is stopping or the plugin is being replaced. */
  flush?(): void;
  /** Hears that events which it let pass got no receipt, so that their sender will send them again. */
  forget?(): void;
}

/** Takes batches as they come. With a `<buffer>` section, and `buffer` in its declaration, it takes them from there. */
export interface DirectOutput extends Lifecycle {
  emit(batches: readonly Batch[]): Receipt;
  /** By default, it admits while every route that it has emitted to does. */
  admits?(tag: string): boolean;
}

/** Hands events back to the router, one by one: like a filter that drops them all, after emitting what it wants. */
export interface RoutingOutput extends Omit<Filter, "filter"> {
  each(event: Event): void;
}

export interface BufferedOutput extends Lifecycle, ChunkWriter {}

export type Output = DirectOutput | RoutingOutput | BufferedOutput;

export interface Parser extends Lifecycle {
  /**
   * Adds the events in `text` to `out`, with `time` unless they carry their own. Throws `BadInput` if it cannot; the
   * caller then rewinds `out`.
   */
  parse(text: Text, out: BatchWriter, tag: string, time: EventTime): void;
  /** As for a filter. */
  readonly bounded?: boolean;
  /** Seconds that one text may take, in place of the watchdog's own limit. */
  readonly timeout?: number;
  /** Without this, an input skips blank lines. */
  readonly keepsBlankLines?: boolean;
  /**
   * If present, an input joins lines before parsing: up to the next first line, or until they are whole, or else until
   * `parse` succeeds.
   */
  readonly multiline?: { isFirstLine?(line: Text): boolean; isWhole?(lines: Text): boolean };
  /** The input is MessagePack, and is framed by value, not by line. */
  readonly binary?: boolean;
  /** How a stream is cut for it, if neither by line nor by MessagePack value. */
  readonly framing?: Framing;
  /** For the parser filter: an event whose text holds no time keeps its own, and does not get the present one. */
  readonly keepsTime?: boolean;
}

export interface Formatter extends Lifecycle {
  format(event: Event, out: Writer): void;
  readonly contentType: string;
}

export interface Instances {
  input: Input;
  filter: Filter;
  output: Output;
  parser: Parser;
  formatter: Formatter;
}

export type Kind = keyof Instances;

export interface Declaration<Instance, Declared extends Params = Params> {
  /** The name after `@type`, which is also the plugin's file name. */
  readonly type: string;
  readonly summary: string;
  readonly params: Declared;
  /**
   * For an output that can be buffered: its own defaults for `<buffer>`, written as in a configuration, with
   * `chunk_keys` for the argument. `{}` for none.
   */
  readonly buffer?: Readonly<Record<string, string>>;
  /** Checks the settings and prepares, touching nothing outside the process. May throw a `SettingError`. */
  open(settings: Settings<Declared>, context: Context): Instance | Promise<Instance>;
}

export type Definition<OfKind extends Kind = Kind> = Declaration<Instances[OfKind]> & { readonly kind: OfKind };

const definer =
  <OfKind extends Kind>(kind: OfKind) =>
  <Declared extends Params>(declaration: Declaration<Instances[OfKind], Declared>): Definition<OfKind> => ({
    ...declaration,
    kind,
  });

export const defineInput = definer("input");
export const defineFilter = definer("filter");
export const defineOutput = definer("output");
export const defineParser = definer("parser");
export const defineFormatter = definer("formatter");
