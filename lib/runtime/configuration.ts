import { SectionReader } from "../config/param.ts";
import { param } from "../config/params.ts";
import { Problems } from "../config/problems.ts";
import { type ConfigChoice, readTree } from "../config/read.ts";
import { type SystemSettings, systemParams } from "./system.ts";
import { selectWorker } from "./worker-sections.ts";

/** A configuration read as far as its `<system>` section. The reader holds the rest, and the problems so far. */
export interface Configuration {
  readonly location: string;
  readonly reader: SectionReader;
  readonly system: SystemSettings;
  readonly workerCount: number;
}

export interface WorkerChoice extends ConfigChoice {
  /** Which worker's share of the configuration to load; by default, the first's. */
  readonly workerId?: number | undefined;
  /** Overrides `workers` in `<system>`. */
  readonly workers?: number | undefined;
  /** Overrides `without_source` there. */
  readonly withoutSource?: boolean | undefined;
}

export async function readConfiguration(path: string, worker: WorkerChoice): Promise<Configuration> {
  const problems = new Problems();
  // Where embedded code finds `worker_id`, as in Fluentd.
  process.env.SERVERENGINE_WORKER_ID = String(worker.workerId ?? 0);
  const { location, root } = await readTree(path, worker, problems);
  const reader = new SectionReader(root, problems);
  const { system } = await reader.read({ system: param.section("Settings of the whole router.", systemParams) });
  const workerCount = worker.workers ?? system.workers;
  selectWorker(reader.section, worker.workerId ?? 0, workerCount, problems);
  return { location, reader, system: worker.withoutSource ? { ...system, without_source: true } : system, workerCount };
}
