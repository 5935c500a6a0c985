import { join } from "node:path";
import { Counters } from "../base/counters.ts";
import { Log, type LogLevel } from "../base/log.ts";
import { deferred, milliseconds } from "../base/waiting.ts";
import { DeadLetterStore } from "../buffer/dead-letters.ts";
import { type Problems, placeOf } from "../config/problems.ts";
import type { RoutingServices } from "../routing/label.ts";
import { Catalog } from "./catalog.ts";
import { type Configuration, readConfiguration } from "./configuration.ts";
import { flushHeldEvents, isInput, startPlugins, stopInputs, stopRest } from "./lifecycle.ts";
import { LogEvents } from "./log-events.ts";
import { Logger } from "./logger.ts";
import { Pipeline } from "./pipeline.ts";
import type { Plugin } from "./plugin.ts";
import type { Services } from "./services.ts";
import { assignFolders, unclaimedFolders } from "./state-names.ts";
import { rootFolder } from "./system.ts";

export interface RouterOptions {
  readonly configPath: string;
  /** Overrides `log_level`. */
  readonly logLevel?: LogLevel | undefined;
  /** Where the router's own log goes; by default, to standard error. */
  readonly writeLog?: (line: string) => void;
  readonly pluginFolders?: readonly string[];
}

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
  private pipeline!: Pipeline;

  private constructor(
    private readonly options: RouterOptions,
    { system, location }: Configuration,
  ) {
    this.logger = new Logger(options.writeLog ?? ((line) => process.stderr.write(line)), 0);
    this.logger.listener = (level, time, record) => this.logEvents.add(level, time, record);
    const log = new Log(this.logger);
    const root = rootFolder(system, location);
    const { total_limit_size, evict_oldest, unparsed_limit_size } = system.dead_letters;
    const limits = { quota: total_limit_size, evict: evict_oldest, unparsedQuota: unparsed_limit_size };
    const deadLetters = new DeadLetterStore(join(root, "dead-letters"), limits, log, this.counters);
    this.log = log;
    this.deadLetters = deadLetters;
    this.routing = { log, deadLetters, counters: this.counters };
    this.services = {
      catalog: new Catalog(options.pluginFolders),
      log,
      system,
      deadLetters,
      rootFolder: root,
      workerId: 0,
      workerCount: 1,
      stopRouter: () => void this.stop(),
    };
  }

  /** Reads and checks the configuration, opening no socket and writing no file. Throws a `ConfigError` with every mistake. */
  static async load(options: RouterOptions): Promise<Router> {
    const configuration = await readConfiguration(options.configPath);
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

  get plugins(): Plugin[] {
    return this.pipeline.plugins.filter((plugin) => !(this.services.system.without_source && isInput(plugin)));
  }

  private get stateRoot(): string {
    return join(this.services.rootFolder, "plugins");
  }

  /** If a plugin cannot start, the others are stopped again and this throws a `ConfigError`. */
  async start(): Promise<void> {
    const { pipeline, plugins } = this;
    try {
      assignFolders(plugins, this.stateRoot);
      this.deadLetters.start();
      pipeline.connect();
      await startPlugins(plugins);
    } catch (error) {
      await this.stop(false);
      throw error;
    }
    this.logEvents.label = pipeline.logLabel;
    for (const folder of unclaimedFolders(plugins, this.stateRoot))
      this.log.warn("no output claims the chunks in this folder", { folder });
    this.log.info("router is now running", { pid: process.pid });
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
    if (!this.stopping) this.ended.resolve(this.shutDown(flush));
    return this.stopped;
  }

  private async shutDown(flush: boolean): Promise<void> {
    const { plugins } = this;
    const deadline = AbortSignal.timeout(milliseconds(this.services.system.shutdown_timeout));
    this.stopping = true;
    this.logEvents.flush();
    this.logEvents.label = undefined;
    if (flush) this.log.info("router is now stopping");
    await stopInputs(plugins, deadline);
    await flushHeldEvents(plugins, deadline);
    await stopRest(plugins, flush, deadline);
    await this.deadLetters.close();
  }
}
