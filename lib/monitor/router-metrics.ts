// The router's own metrics, summed over workers.
import type { Family } from "../metrics/exposition.ts";
import { family, type Labels, type Sample } from "./families.ts";
import { problemsOf } from "./health.ts";
import type { Overview } from "./monitor.ts";
import type { PluginSnapshot, Snapshot } from "./snapshot.ts";
import { add, sumOf } from "./sums.ts";

type Row<Source> = readonly [name: string, help: string, figure: (source: Source) => number | undefined];

/** A filter edits events inside a pass that all filters share, so it has no bytes of its own. */
const bytes = ({ kind }: PluginSnapshot, count: number) => (kind === "filter" ? undefined : count);

const OF_PLUGINS: readonly Row<PluginSnapshot>[] = [
  ["events_in_total", "Events that reached the plugin.", ({ counts }) => counts.eventsIn],
  ["events_out_total", "Events that it passed on or delivered.", ({ counts }) => counts.eventsOut],
  ["in_bytes_total", "MessagePack bytes that reached it.", (it) => bytes(it, it.counts.bytesIn)],
  ["out_bytes_total", "MessagePack bytes that it passed on or delivered.", (it) => bytes(it, it.counts.bytesOut)],
  [
    "events_filtered_total",
    "Events that a filter chose not to pass on, or took in to hold.",
    ({ kind, counts }) => (kind === "filter" ? counts.filtered : undefined),
  ],
  ["errors_total", "Events that it handed to @ERROR.", ({ counts }) => counts.errors],
  ["retries_total", "Failed writes that are tried again.", ({ buffer, counts }) => buffer && counts.retries],
  ["flushes_total", "Writes that succeeded.", ({ buffer, counts }) => buffer && counts.writes.done],
  ["flush_seconds_total", "The time that those writes took.", ({ buffer, counts }) => buffer && counts.writes.seconds],
  ["buffer_events", "Events in its buffer.", ({ buffer }) => buffer?.events],
  ["buffer_bytes", "The size of its buffer.", ({ buffer }) => buffer?.bytes],
  ["buffer_limit_bytes", "Its buffer's total_limit_size.", ({ buffer }) => buffer?.limit],
  ["buffer_fill_ratio", "The buffer's size over its limit.", ({ buffer }) => buffer && buffer.bytes / buffer.limit],
  ["buffer_full", "1 while the buffer takes no more.", ({ buffer }) => buffer && Number(Boolean(buffer.fullness))],
  ["buffer_oldest_age_seconds", "The age of the buffer's oldest chunk.", ({ buffer }) => buffer?.oldestSeconds],
  [
    "failing_seconds",
    "For how long writes have been failing; 0 if they are not.",
    ({ buffer }) => buffer && (buffer.retry ? Math.max(0, Date.now() / 1000 - buffer.retry.since) : 0),
  ],
  ["tail_files", "Files that it follows.", ({ tail }) => tail?.files.length],
  ["tail_unread_bytes", "What it has yet to read of them.", ({ tail }) => tail && sumOf(tail.files, (it) => it.unread)],
  [
    "open_connections",
    "Connections that a source has accepted and not closed.",
    ({ kind, counts }) => (kind === "input" ? counts.connections : undefined),
  ],
];

const OF_WORKERS: readonly Row<Snapshot>[] = [
  ["dead_letter_bytes", "The size of the dead letters that were acknowledged.", (it) => it.deadLetters.bytes],
  ["dead_letter_limit_bytes", "Their quota.", (it) => it.deadLetters.quota],
  ["unparsed_bytes", "The size of the dead letters that are unparsable input.", (it) => it.deadLetters.unparsedBytes],
  ["cpu_seconds_total", "CPU time of the workers.", (it) => it.process.cpuSeconds],
  ["resident_memory_bytes", "Memory of the workers.", (it) => it.process.residentBytes],
  ["workers", "Workers that answered.", () => 1],
];

const ROUTING: Labels = { plugin_id: "routing", kind: "routing" };

const labelsOf = ({ id, kind, type }: PluginSnapshot): Labels => ({ plugin_id: id, kind, type });

const metric = (name: string, help: string, samples: readonly Sample[]) =>
  family(`router_${name}`, name.endsWith("_total") ? "counter" : "gauge", help, samples);

export function routerFamilies(overview: Overview, patience: number): Family[] {
  const { workers, silent } = overview;
  const problems = problemsOf(overview, patience);
  const state = [
    metric("healthy", "1 if /healthz would pass.", [[{}, Number(problems.length === 0)]]),
    metric("ready", "1 if /readyz would pass.", [[{}, Number(!problems.some((it) => it.refusesEvents))]]),
    metric("silent_workers", "Workers that did not answer.", [[{}, silent.length]]),
  ];
  // A sum that lacks a worker would look like a restart, and the next whole one like a burst.
  if (silent.length > 0) return state;
  const { plugins } = overview;
  const losers = [
    ...plugins.map((plugin) => [labelsOf(plugin), plugin.counts] as const),
    [ROUTING, workers.map(({ routing }) => routing).reduce(add)] as const,
  ];
  return [
    ...state,
    ...OF_PLUGINS.map(([name, help, figure]) =>
      metric(
        name,
        help,
        plugins.map((it) => [labelsOf(it), figure(it)]),
      ),
    ),
    metric(
      "dead_letters_total",
      "Events that became dead letters.",
      losers.map(([labels, it]) => [labels, it.deadLetters]),
    ),
    metric(
      "events_dropped_total",
      "Events that were discarded, other than by a filter's choice.",
      losers.flatMap(([labels, { dropped }]) =>
        Object.entries(dropped).map(([reason, count]): Sample => [{ ...labels, reason }, count]),
      ),
    ),
    ...OF_WORKERS.map(([name, help, figure]) => metric(name, help, [[{}, sumOf(workers, (it) => figure(it) ?? 0)]])),
  ];
}
