import type { Overview } from "./monitor.ts";
import type { PluginSnapshot, Snapshot } from "./snapshot.ts";

export interface Problem {
  readonly message: string;
  /** Senders are being refused or kept waiting, so a load balancer should prefer another router. */
  readonly refusesEvents: boolean;
}

const LONGEST_ERROR = 300;

const refusal = (message: string): Problem => ({ message, refusesEvents: true });
const trouble = (message: string): Problem => ({ message, refusesEvents: false });

function outputProblems({ id, buffer }: PluginSnapshot, patience: number): Problem[] {
  const problems = buffer?.fullness
    ? [(buffer.evicts ? trouble : refusal)(`the buffer of ${id} is full: ${buffer.fullness}`)]
    : [];
  if (!buffer?.retry) return problems;
  const seconds = Date.now() / 1000 - buffer.retry.since;
  if (seconds < patience) return problems;
  const error = buffer.retry.error.slice(0, LONGEST_ERROR).replace(/\s+/g, " ");
  const waiting = `${buffer.events} events waiting`;
  return [...problems, trouble(`${id} has been failing for ${Math.round(seconds)} s, with ${waiting}: ${error}`)];
}

function workerProblems({ workerId, phase, deadLetters }: Snapshot): Problem[] {
  const { bytes, quota, full, evicts } = deadLetters;
  const letters = `the dead letters of worker ${workerId}`;
  const wayOut = "raise total_limit_size or set evict_oldest in <system><dead_letters>";
  if (phase !== "running") return [refusal(`worker ${workerId} is ${phase}`)];
  if (full) return [refusal(`${letters} have no more room; ${wayOut}`)];
  // With evict_oldest, a store that stays full is what was asked for.
  if (evicts || bytes <= quota / 2) return [];
  return [trouble(`${letters} fill ${Math.floor((100 * bytes) / quota)}% of their quota; ${wayOut}`)];
}

/** What is wrong with delivery. An output counts once it has been failing for `patience` seconds. */
export function problemsOf({ workers, silent, plugins }: Overview, patience: number): Problem[] {
  return [
    // The others take its share of connections.
    ...silent.map((id) => trouble(`worker ${id} does not answer`)),
    ...workers.flatMap(workerProblems),
    ...plugins.flatMap((plugin) => outputProblems(plugin, patience)),
  ];
}
