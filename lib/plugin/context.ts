import type { Counters } from "../base/counters.ts";
import type { Log } from "../base/log.ts";
import type { StateFolder } from "../base/state-folder.ts";
import type { ChunkKeys } from "../buffer/chunk-key.ts";
import type { Journal, JournalOptions } from "../buffer/journal.ts";
import type { Span } from "../event/bytes.ts";
import type { Event } from "../event/event.ts";
import type { Writer } from "../event/writer.ts";
import type { Monitor } from "../monitor/monitor.ts";
import type { Emitter } from "../routing/emitter.ts";

/** What the router offers a plugin. A parser or a formatter shares the context of the plugin that it is in. */
export interface Context {
  readonly log: Log;
  readonly counters: Counters;
  readonly workerId: number;
  /** How many workers run this plugin, and which of them, from 0, this one is: for sharing work out among them. */
  readonly workerCount: number;
  readonly workerIndex: number;
  /** `file_permission` and `dir_permission` from `<system>`. */
  readonly fileMode: number | undefined;
  readonly folderMode: number | undefined;
  /** Aborts when the plugin is about to be closed. */
  readonly closing: AbortSignal;

  /**
   * Where the plugin's events go. For an input or an output, that is the top of its `@label`, or else of the label that
   * it stands in. For a filter, it is the rules after that filter.
   */
  readonly router: Emitter;
  /** A way into the label of that name, such as `@ROOT`. Ask in `open`, so that a missing label stops the start. */
  routerTo(label: string): Emitter;

  /** Sends an event to `@ERROR`, or else makes it a dead letter. The current receipt covers that. */
  reject(event: Event, reason: string): void;
  /** Whether `reject` would send an event with this tag to `@ERROR`. */
  errorLabelTakes(tag: string): boolean;
  /** As `reject`, for input that cannot be read. Set `acknowledged` if its sender is told that it arrived. */
  rejectUnparsed(tag: string, bytes: Span, reason: string, acknowledged?: boolean): void;

  /** State that survives a crash. Ask in `open`; it is filled in before `start`. */
  journal<State>(options: JournalOptions<State>): Journal<State>;
  /** A private folder of the plugin's own, made and locked on first use. Not before `start`. */
  stateFolder(): StateFolder;
  /** The path of the first worker's `stateFolder`, for state that all the workers which run the plugin must see. */
  sharedFolder(): Promise<string>;
  /** The folder that Fluentd gives a plugin with an `@id`, under a stated `root_dir`. It may not exist. */
  fluentdFolder(worker?: number): string | undefined;
  /** Reads a file that the settings name, in `open`. A reload replaces the plugin if the file has changed. */
  readText(path: string): string;
  /** Refuses the configuration if another plugin has claimed the same file. Call it in `open`. */
  claim(setting: string, path: string): void;

  /** Runs `work` from `start` until `close`, one run at a time. What it emits is sent on, and what it throws is logged. */
  every(seconds: number, work: () => unknown): void;
  /** Stops the router once what its buffers now hold is delivered, as at the end of a pipe's input. */
  stopRouter(): void;
  /** The figures of every plugin, in this worker and in the others. */
  monitor(): Promise<Monitor>;

  /** For a buffered output: how its chunks are keyed. */
  readonly chunkKeys: ChunkKeys;
  /** For an output in `<secondary>`: the output that it stands in for. */
  readonly primary: { readonly formatter: { format(event: Event, out: Writer): void } | undefined } | undefined;
}
