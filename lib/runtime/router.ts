import { join } from "node:path";
import { endsWithContainer } from "../base/container.ts";
import { Counters } from "../base/counters.ts";
import { Log, type LogLevel } from "../base/log.ts";
import { deferred, ignore, milliseconds, until } from "../base/waiting.ts";
import { DeadLetterStore } from "../buffer/dead-letters.ts";
import { SectionReader } from "../config/param.ts";
import { Problems, placeOf } from "../config/problems.ts";
import { messageOf } from "../event/bad-input.ts";
import { handOverListeners } from "../net/listener.ts";
import type { RoutingServices } from "../routing/label.ts";
import { Catalog } from "./catalog.ts";
import { type Configuration, readConfiguration, type WorkerChoice } from "./configuration.ts";
import { handOver } from "./handover.ts";
import { flushHeldEvents, startPlugins, stopInputs, stopRest } from "./lifecycle.ts";
import { LogEvents } from "./log-events.ts";
import { Logger } from "./logger.ts";
import { Pipeline } from "./pipeline.ts";
import type { Plugin } from "./plugin.ts";
import type { Services } from "./services.ts";
import { assignFolders, leftoverFolders, unclaimedFolders, workerFolder } from "./state-names.ts";
import { rootFolder, type SystemSettings } from "./system.ts";

export interface RouterOptions extends WorkerChoice {
  readonly configPath: string;
  /** Overrides `log_level`. */
  readonly logLevel?: LogLevel | undefined;
  /** Where the router's own log goes; by default, to standard error. */
  readonly writeLog?: (line: string) => void;
  readonly pluginFolders?: readonly string[];
}

const DEAD_LETTERS = "dead-letters";
/** All of `<system>` but the log is settled at the start. */
const settledOf = (system: SystemSettings) => JSON.stringify({ ...system, log: null, log_level: null });

/** A configuration and its state, from loading to stopping. */
export class Router {
  readonly log: Log;
  readonly deadLetters: DeadLetterStore;
  /** For what belongs to no plugin: tags without a match, loops and evicted dead letters. */
  readonly counters = new Counters();
  readonly services: Services;
  private readonly logger: Logger;
  private readonly logEvents = new LogEvents();
  private readonly routing: RoutingServices;
  private readonly ended = deferred();
  private stopping = false;
  private started = false;
  /** Reloads and the stop take their turns. */
  private changes: Promise<unknown> = Promise.resolve();
  private pipeline!: Pipeline;

  private constructor(
    readonly options: RouterOptions,
    private configuration: Configuration,
  ) {
    const { system, location, workerCount } = configuration;
    const { workerId = 0 } = options;
    this.logger = new Logger(options.writeLog ?? ((line) => process.stderr.write(line)), workerId);
    this.logger.listener = (level, time, record) => this.logEvents.add(level, time, record);
    const log = new Log(this.logger);
    const root = rootFolder(system, location);
    const { total_limit_size, evict_oldest, unparsed_limit_size } = system.dead_letters;
    const limits = { quota: total_limit_size, evict: evict_oldest, unparsedQuota: unparsed_limit_size };
    const deadLetters = new DeadLetterStore(
      join(workerFolder(root, workerId), DEAD_LETTERS),
      limits,
      log,
      this.counters,
    );
    this.log = log;
    this.deadLetters = deadLetters;
    this.routing = { log, deadLetters, counters: this.counters };
    this.services = {
      catalog: new Catalog(options.pluginFolders),
      log,
      system,
      deadLetters,
      rootFolder: root,
      workerId,
      workerCount,
      stopRouter: () => void this.deliverAndStop(),
      monitor: async () => new (await import("../monitor/monitor.ts")).Monitor(this),
    };
  }

  /** Reads and checks the configuration, opening no socket and writing no file. Throws a `ConfigError` with every mistake. */
  static async load(options: RouterOptions): Promise<Router> {
    const configuration = await readConfiguration(options.configPath, options);
    const router = new Router(options, configuration);
    router.pipeline = await router.loadPipeline(configuration);
    return router;
  }

  private async loadPipeline({ reader, system }: Configuration, previous?: Pipeline): Promise<Pipeline> {
    const pipeline = await Pipeline.load(reader, this.services, this.routing, previous);
    if (reader.problems.errors.length === 0) {
      this.logger.level = this.options.logLevel ?? system.log_level;
      this.logger.restyle(system.log);
    }
    this.logWarnings(reader.problems);
    reader.problems.throwIfAny();
    return pipeline;
  }

  private logWarnings({ warnings }: Problems): void {
    for (const { position, message, hint } of warnings)
      this.log.warn(`${position ? `${placeOf(position)}: ` : ""}${message}${hint ? `; ${hint}` : ""}`);
  }

  get phase(): "starting" | "running" | "stopping" {
    if (this.stopping) return "stopping";
    return this.started ? "running" : "starting";
  }

  get plugins(): Plugin[] {
    return this.pipeline.plugins;
  }

  /** If a plugin cannot start, the others are stopped again and this throws a `ConfigError`. */
  async start(): Promise<void> {
    const { pipeline, plugins, services } = this;
    try {
      assignFolders(plugins, services);
      this.deadLetters.start(leftoverFolders(services.rootFolder, services).map((root) => join(root, DEAD_LETTERS)));
      pipeline.connect();
      await this.inTurn(() => startPlugins(plugins));
    } catch (error) {
      await this.stop(false);
      throw error;
    }
    this.started = true;
    this.announce("router is now running");
  }

  private announce(message: string): void {
    const { plugins, services, log } = this;
    this.logEvents.label = this.pipeline.logLabel;
    for (const folder of unclaimedFolders(plugins, services))
      log.warn("no output claims the chunks in this folder", { folder });
    const fleeting = plugins.flatMap(({ folder }) => (folder?.exists ? folder.path : [])).find(endsWithContainer);
    if (fleeting)
      log.warn("state is not on a mounted volume, and will be lost with this container", { folder: fleeting });
    log.info(message, { pid: process.pid });
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.changes.then(change);
    this.changes = done.catch(ignore);
    return done;
  }

  /** Puts the configuration file, as it now is, in force. If that fails, the old one stays, and this rejects. */
  reload(): Promise<void> {
    return this.inTurn(async () => {
      if (this.stopping) throw new Error("the router is stopping");
      try {
        const configuration = await readConfiguration(this.options.configPath, this.options);
        const next = await this.loadPipeline(configuration, this.pipeline);
        if (settledOf(configuration.system) !== settledOf(this.services.system))
          this.log.warn("changes in <system>, other than to the log, need a restart");
        await handOverListeners(() => this.switchTo(next));
        this.configuration = configuration;
        this.announce("the configuration is reloaded");
      } catch (error) {
        this.logEvents.label = this.pipeline.logLabel;
        this.log.error("the new configuration is refused, and the old one stays in force", { error: messageOf(error) });
        throw error;
      }
    });
  }

  private async switchTo(next: Pipeline): Promise<void> {
    const { services, routing } = this;
    const switched = deferred();
    const restored = deferred();
    const previous = this.pipeline;
    this.logEvents.flush();
    this.logEvents.label = undefined;
    this.pipeline = next;
    try {
      await handOver(previous, next, services, switched);
    } catch (error) {
      const reader = new SectionReader(this.configuration.reader.section, new Problems());
      this.pipeline = await Pipeline.load(reader, services, routing, next);
      await handOver(next, this.pipeline, services, restored).catch((fatal: unknown) => this.fail(fatal));
      throw error;
    } finally {
      switched.resolve();
      restored.resolve();
    }
  }

  /** With neither configuration running whole, it is safer to stop than to take events and not deliver them. */
  private fail(error: unknown): void {
    this.stopping = true;
    this.ended.resolve(this.inTurn(() => this.shutDown(true)).then(() => Promise.reject(error)));
  }

  /** Flushes every buffer now. */
  flush(): void {
    for (const { buffer } of this.plugins) buffer?.flush();
  }

  /** Settles once the router has stopped, for whatever reason. */
  get stopped(): Promise<void> {
    return this.ended.promise;
  }

  /** Stops reading, flushes while destinations answer and `shutdown_timeout` lasts, and leaves the rest on disk. */
  stop(flush = true): Promise<void> {
    if (!this.stopping) this.ended.resolve(this.inTurn(() => this.shutDown(flush)));
    this.stopping = true;
    return this.stopped;
  }

  /** At the end of a pipe no restart will come for what a stop leaves on disk, so this has no deadline. */
  private async deliverAndStop(): Promise<void> {
    const spools = this.plugins.flatMap(({ buffer }) => buffer?.spool ?? []);
    const waiting = spools.map((spool) => ({ spool, chunks: [...spool.chunks] }));
    this.flush();
    await until(
      () => this.stopping || waiting.every(({ spool, chunks }) => !chunks.some((chunk) => spool.chunks.has(chunk))),
    );
    await this.stop();
  }

  private async shutDown(flush: boolean): Promise<void> {
    const { plugins } = this;
    const deadline = AbortSignal.timeout(milliseconds(this.services.system.shutdown_timeout));
    this.logEvents.flush();
    this.logEvents.label = undefined;
    if (flush) this.log.info("router is now stopping");
    await stopInputs(plugins, deadline);
    await flushHeldEvents(plugins, deadline);
    await stopRest(plugins, flush, deadline);
    await this.deadLetters.close();
  }
}
