import { setMaxListeners } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Counters } from "../base/counters.ts";
import type { Origin } from "../base/dead-letter.ts";
import type { Log } from "../base/log.ts";
import type { StateFolder } from "../base/state-folder.ts";
import { CLOSING, milliseconds, until } from "../base/waiting.ts";
import { type BufferOptions, EventBuffer } from "../buffer/buffer.ts";
import { ChunkKeys } from "../buffer/chunk-key.ts";
import { Journal, type JournalOptions } from "../buffer/journal.ts";
import { moveChunks } from "../buffer/leftovers.ts";
import type { Section } from "../config/tree.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Span } from "../event/bytes.ts";
import type { Event } from "../event/event.ts";
import { now } from "../event/time.ts";
import type { Context } from "../plugin/context.ts";
import type { Definition, Lifecycle } from "../plugin/definitions.ts";
import type { Emitter } from "../routing/emitter.ts";
import { Outlet } from "../routing/outlet.ts";
import type { Services } from "./services.ts";
import { folderInWorker } from "./state-names.ts";

const FIRST_WORKER_MS = 60_000;

/** Where a plugin stands in the configuration. */
export interface Place {
  readonly section: Section;
  readonly label: string;
  /** The tag pattern of the `<filter>` or `<match>` that it is, or is in. */
  readonly pattern: string;
  /** The workers that run it, if a `<worker>` section narrows them. */
  readonly workers?: readonly number[] | undefined;
}

/** One input, filter or output of the running configuration, with all that the router keeps for it. */
export class Plugin implements Context {
  readonly outlet: Outlet;
  readonly router: Emitter;
  readonly loadedAt = Date.now();
  /** The label that each emitter leads to. A filter's own `router` is not among them. */
  readonly destinations = new Map<Emitter, string>();
  readonly claims: { setting: string; path: string }[] = [];
  /** The plugin's own instance, after those of its parsers and formatters. */
  readonly instances: (Lifecycle & { flush?(): void })[] = [];
  /** Its stores and its secondary. */
  readonly children: Plugin[] = [];
  chunkKeys = new ChunkKeys([]);
  primary: Context["primary"];
  /** Set for an output that has a buffer, which is made at `prepare`. */
  bufferSetup: Pick<BufferOptions, "plan" | "primary" | "secondary" | "slowSeconds"> | undefined;
  buffer: EventBuffer | undefined;
  /** An output's `<inject>`. */
  inject: ((event: Event) => void) | undefined;
  /** Given before `prepare`. */
  folder: StateFolder | undefined;
  /** The folders that it had in workers which no longer run, and whose state it takes over. */
  leftovers: string[] = [];

  private readonly journals: Pick<Journal<unknown>, "open" | "close" | "optional">[] = [];
  private readonly filesRead = new Map<string, string>();
  private readonly timers: (() => void)[] = [];
  private readonly started: Lifecycle[] = [];
  private readonly closer = new AbortController();
  private running = false;

  constructor(
    readonly definition: Definition<"input" | "filter" | "output">,
    readonly place: Place,
    /** The `@id`, if it has one. */
    readonly id: string | undefined,
    readonly log: Log,
    private readonly services: Services,
  ) {
    this.outlet = new Outlet(this.origin, log, services.deadLetters);
    this.router = this.outlet.addEmitter();
    setMaxListeners(0, this.closer.signal);
  }

  get origin(): Origin {
    const { definition, place } = this;
    return { kind: definition.kind, label: place.label, name: this.id ?? `${definition.type} ${place.pattern}`.trim() };
  }

  /** This plugin and all that are inside it. */
  get family(): Plugin[] {
    return [this, ...this.children.flatMap((child) => child.family)];
  }

  // What the plugin sees

  get counters(): Counters {
    return this.outlet.counters;
  }

  get workerId(): number {
    return this.services.workerId;
  }

  get workerCount(): number {
    return this.place.workers?.length ?? this.services.workerCount;
  }

  get workerIndex(): number {
    return this.place.workers?.indexOf(this.workerId) ?? this.workerId;
  }

  get fileMode(): number | undefined {
    return this.services.system.file_permission;
  }

  get folderMode(): number | undefined {
    return this.services.system.dir_permission;
  }

  get closing(): AbortSignal {
    return this.closer.signal;
  }

  routerTo(label: string): Emitter {
    const emitter = this.outlet.addEmitter();
    this.destinations.set(emitter, label);
    return emitter;
  }

  reject(event: Event, reason: string): void {
    this.outlet.reject(event, reason);
  }

  errorLabelTakes(tag: string): boolean {
    return this.outlet.errorLabelTakes(tag);
  }

  rejectUnparsed(tag: string, bytes: Span, reason: string, acknowledged?: boolean): void {
    this.outlet.rejectUnparsed(tag, bytes, reason, acknowledged);
  }

  journal<State>(options: JournalOptions<State>): Journal<State> {
    const journal = new Journal(options, this.log);
    this.journals.push(journal);
    this.outlet.journals.push(journal);
    return journal;
  }

  stateFolder(): StateFolder {
    if (!this.folder) throw new Error("the state folder is not known before the start");
    try {
      return this.folder.open();
    } catch (error) {
      throw new Error(
        `cannot keep state in ${this.folder.path}; set root_dir in <system> to a folder that can be written`,
        { cause: error },
      );
    }
  }

  async sharedFolder(): Promise<string> {
    if (this.workerIndex === 0) return this.stateFolder().path;
    const find = () => folderInWorker(this, this.services, this.place.workers?.[0] ?? 0);
    const deadline = performance.now() + FIRST_WORKER_MS;
    await until(() => find() !== undefined || performance.now() > deadline);
    const path = find();
    if (path === undefined) throw new Error("the first worker has not made the state folder that the others share");
    return path;
  }

  fluentdFolder(worker = this.workerId): string | undefined {
    const { root_dir } = this.services.system;
    return root_dir && this.id ? resolve(root_dir, `worker${worker}`, this.id) : undefined;
  }

  readText(path: string): string {
    const text = new TextDecoder().decode(readFileSync(path));
    this.filesRead.set(path, text);
    return text;
  }

  /** Whether a file that it read in `open` now says something else. */
  get outdated(): boolean {
    return [...this.filesRead].some(
      ([path, text]) => !existsSync(path) || new TextDecoder().decode(readFileSync(path)) !== text,
    );
  }

  claim(setting: string, path: string): void {
    this.claims.push({ setting, path: resolve(path) });
  }

  every(seconds: number, work: () => unknown): void {
    const schedule = () => {
      let busy = false;
      const timer = setInterval(async () => {
        if (busy) return;
        busy = true;
        await this.run(work);
        busy = false;
      }, milliseconds(seconds));
      this.closing.addEventListener("abort", () => clearInterval(timer));
    };
    if (this.running) schedule();
    else this.timers.push(schedule);
  }

  stopRouter(): void {
    this.services.stopRouter();
  }

  monitor(): ReturnType<Services["monitor"]> {
    return this.services.monitor();
  }

  // What the runtime does with it

  /** Runs the plugin's own work outside any batch, and sends on what that emits. */
  private async run(work: () => unknown): Promise<void> {
    try {
      const result = work();
      if (result instanceof Promise) await result;
      await this.outlet.settle();
    } catch (error) {
      this.log.warnRarely("the plugin's background work failed", { error: messageOf(error) });
    }
  }

  /** Opens its stored state, after which events may reach it. */
  async prepare(): Promise<void> {
    const { leftovers } = this;
    for (const journal of this.journals)
      await journal.open(journal.optional && this.folder ? this.folder : this.stateFolder(), leftovers);
    if (!this.bufferSetup || !this.folder) return;
    const { folder, log, counters, origin } = this;
    this.buffer = new EventBuffer({
      ...this.bufferSetup,
      folder,
      log,
      counters,
      origin,
      deadLetters: this.services.deadLetters,
    });
    try {
      await this.takeOverFromFluentd(this.bufferSetup, folder);
      for (const leftover of leftovers) moveChunks(leftover, folder);
      this.buffer.open();
    } catch (error) {
      const ways = "set root_dir in <system> or path in <buffer> to a folder that can be written, or use @type memory";
      throw new Error(`cannot keep a buffer in ${folder.path}; ${ways}`, { cause: error });
    }
  }

  private async takeOverFromFluentd({ plan, primary }: Pick<BufferOptions, "plan" | "primary">, folder: StateFolder) {
    if (plan.settings["@type"] !== "file") return;
    const { takeOverFluentdChunks } = await import("../buffer/cutover.ts");
    const { origin, services } = this;
    const bury = (tag: string, bytes: Span, reason: string) => {
      this.counters.deadLetters++;
      this.log.warnRarely("bytes that are no event are kept as a dead letter", { reason });
      return services.deadLetters.add({ tag, time: now(), reason, origin, content: { bytes }, acknowledged: true });
    };
    await takeOverFluentdChunks({
      plan,
      hints: primary.fluentd ?? {},
      folder,
      context: this,
      inject: this.inject,
      bury,
    });
  }

  async start(): Promise<void> {
    this.running = true;
    for (const instance of this.instances) {
      await instance.start?.();
      this.started.unshift(instance);
    }
    for (const schedule of this.timers) schedule();
    this.buffer?.start();
  }

  /** Emits what the plugin holds back. */
  flush(): Promise<void> {
    return this.run(() => {
      for (const instance of this.instances) if (this.running) instance.flush?.();
    });
  }

  /** Ends the plugin's own work. */
  async stop(): Promise<void> {
    this.running = false;
    this.closer.abort(CLOSING);
    this.outlet.close();
    for (const instance of this.started.splice(0)) {
      try {
        await instance.close?.();
      } catch (error) {
        this.log.warn("the plugin did not close cleanly", { error: messageOf(error) });
      }
    }
    await this.flush();
  }

  /** Lets go of its stored state. */
  async release(): Promise<void> {
    await this.buffer?.close();
    await Promise.all(this.journals.map((journal) => journal.close()));
    this.folder?.close();
  }
}
