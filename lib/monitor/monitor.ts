import { manifest } from "../base/manifest.ts";
import type { Router } from "../runtime/router.ts";
import { askWorkers } from "./exchange.ts";
import { pluginFigures } from "./figures.ts";
import type { PluginSnapshot, Snapshot } from "./snapshot.ts";
import { summedPlugins } from "./sums.ts";

export interface Overview {
  readonly workers: readonly Snapshot[];
  /** The ids of the workers that did not answer. */
  readonly silent: readonly number[];
  /** Summed over `workers`. */
  readonly plugins: readonly PluginSnapshot[];
}

/** The one source of a router's figures. It keeps nothing, and reads them when it is asked. */
export class Monitor {
  constructor(private readonly router: Router) {}

  /** How the router was started. */
  get setup() {
    const { options, services } = this.router;
    return {
      version: manifest.version,
      config_path: options.configPath,
      plugin_dirs: options.pluginFolders ?? [],
      root_dir: services.rootFolder,
      log_level: options.logLevel ?? services.system.log_level,
      workers: services.workerCount,
    };
  }

  /** Of this worker. */
  snapshot(): Snapshot {
    const { plugins, services, counters, deadLetters, phase } = this.router;
    const figures = pluginFigures(plugins);
    const { user, system } = process.cpuUsage();
    return {
      workerId: services.workerId,
      phase,
      plugins: figures,
      routing: { dropped: Object.fromEntries(counters.dropped), deadLetters: counters.deadLetters },
      deadLetters: {
        bytes: deadLetters.events.spool.size,
        quota: deadLetters.events.quota,
        unparsedBytes: deadLetters.unparsed.spool.size,
        evicts: services.system.dead_letters.evict_oldest,
        full: deadLetters.events.exists && deadLetters.full,
      },
      process: { cpuSeconds: (user + system) / 1e6, residentBytes: process.memoryUsage.rss() },
      families: plugins.flatMap(({ instances }) => instances.at(-1)?.families?.(figures) ?? []),
    };
  }

  /** Of all workers. */
  async overview(): Promise<Overview> {
    const { workerCount } = this.router.services;
    const workers = workerCount === 1 ? [this.snapshot()] : await askWorkers(workerCount);
    const ids = Array.from({ length: workerCount }, (_, id) => id);
    const silent = ids.filter((id) => !workers.some(({ workerId }) => workerId === id));
    return { workers, silent, plugins: summedPlugins(workers) };
  }
}
