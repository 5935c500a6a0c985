// The metrics of fluent-plugin-prometheus's three monitor sources, under its names.
import type { Params, Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import type { Family } from "../metrics/exposition.ts";
import { defineInput } from "../plugin/definitions.ts";
import { family, type Labels, type Sample } from "./families.ts";
import { fluentdInfo } from "./fluentd-info.ts";
import { fixedLabels, labelsSection, workerLabel } from "./labels.ts";
import type { PluginSnapshot } from "./snapshot.ts";

type Info = ReturnType<typeof fluentdInfo>;
type Figure = { [Key in keyof Info]-?: Info[Key] extends number | null | undefined ? Key : never }[keyof Info];
type Rows = readonly (readonly [name: string, figure: Figure, help: string])[];

const BUFFER: Rows = [
  ["buffer_queue_length", "buffer_queue_length", "Chunks that are due."],
  ["buffer_total_bytes", "buffer_total_queued_size", "The size of all chunks."],
  ["buffer_newest_timekey", "buffer_newest_timekey", "The latest time window in the buffer."],
  ["buffer_oldest_timekey", "buffer_oldest_timekey", "The earliest time window in the buffer."],
];
const RETRIES: Rows = [["retry_count", "retry_count", "Failed writes."]];
const OUTPUT_GAUGES: Rows = [
  ...BUFFER,
  ["buffer_stage_length", "buffer_stage_length", "Chunks that are not due yet."],
  ["buffer_stage_byte_size", "buffer_stage_byte_size", "The size of the chunks that are not due yet."],
  ["buffer_queue_byte_size", "buffer_queue_byte_size", "The size of the chunks that are due."],
  ["buffer_available_space_ratio", "buffer_available_buffer_space_ratios", "The free part of the buffer, in percent."],
  ["rollback_count", "rollback_count", "Times that a chunk went back to the queue."],
];
const OUTPUT_COUNTS: Rows = [
  ...RETRIES,
  ["num_errors", "retry_count", "Failed writes."],
  ["emit_count", "emit_count", "Batches that reached the output."],
  ["emit_records", "emit_records", "Events that reached the output."],
  ["write_count", "write_count", "Tries at writing."],
  ["flush_time_count", "flush_time_count", "Milliseconds that successful writes took."],
  ["slow_flush_count", "slow_flush_count", "Writes that took longer than slow_flush_log_threshold."],
];

const labelsOf = (base: Labels, { id, type }: PluginSnapshot): Labels => ({ ...base, plugin_id: id, type });
const outputsIn = (plugins: readonly PluginSnapshot[]) => plugins.filter(({ kind }) => kind === "output");

function familiesOf(
  prefix: string,
  type: "gauge" | "counter",
  rows: Rows,
  plugins: readonly PluginSnapshot[],
  base: Labels,
) {
  const infos = outputsIn(plugins).map((plugin) => [labelsOf(base, plugin), fluentdInfo(plugin)] as const);
  return rows.map(([name, figure, help]) =>
    family(
      prefix + name,
      type,
      help,
      infos.map(([labels, info]) => [labels, info[figure] ?? undefined]),
    ),
  );
}

export function statusFamilies(plugins: readonly PluginSnapshot[], base: Labels): Family[] {
  return familiesOf("fluentd_status_", "gauge", [...BUFFER, ...RETRIES], plugins, {
    ...base,
    plugin_category: "output",
  });
}

export function outputFamilies(
  plugins: readonly PluginSnapshot[],
  base: Labels,
  { gauge_all }: { gauge_all: boolean },
) {
  const prefix = "fluentd_output_status_";
  const waits = outputsIn(plugins).map((plugin): Sample => {
    const retry = plugin.buffer?.retry;
    return [labelsOf(base, plugin), retry ? retry.nextTry - retry.since : 0];
  });
  return [
    ...familiesOf(prefix, "gauge", OUTPUT_GAUGES, plugins, base),
    ...familiesOf(prefix, gauge_all ? "gauge" : "counter", OUTPUT_COUNTS, plugins, base),
    family(`${prefix}retry_wait`, "gauge", "Seconds from the first of the present failures to the next try.", waits),
  ];
}

const TAIL = {
  position: "How far the file has been read.",
  inode: "The file's inode.",
  opened: "Files that the source has begun to follow.",
  closed: "Files that the source has let go.",
  rotated: "Rotations that the source has seen.",
  throttled: "Reads that a rate limit has cut short.",
};

export function tailFamilies(plugins: readonly PluginSnapshot[], base: Labels): Family[] {
  const files = plugins.flatMap(({ tail, ...plugin }) =>
    (tail?.files ?? [])
      .filter((file) => !file.rotated)
      .map(
        (file) =>
          [
            { ...labelsOf(base, plugin), path: file.path },
            { ...file, ...tail },
          ] as const,
      ),
  );
  return (Object.keys(TAIL) as (keyof typeof TAIL)[]).map((name) =>
    family(
      `fluentd_tail_file_${name}`,
      "gauge",
      TAIL[name],
      files.map(([labels, it]) => [labels, Number(it[name])]),
    ),
  );
}

/** A source that emits nothing, and adds metrics to what the `prometheus` source serves. */
export function defineMonitorInput<Declared extends Params>(declaration: {
  readonly type: string;
  readonly summary: string;
  readonly params: Declared;
  families(plugins: readonly PluginSnapshot[], base: Labels, settings: Settings<Declared>): Family[];
}) {
  const { type, summary, params, families } = declaration;
  const common = { labels: labelsSection, interval: param.ignored("The figures are read at each scrape.") };
  return defineInput({
    type,
    summary,
    params: { ...params, ...common },
    async open(settings, context) {
      const { labels } = settings as Settings<typeof common>;
      const base = { ...fixedLabels(labels, context), ...(await workerLabel(context)) };
      return { families: (plugins) => families(plugins, base, settings as Settings<Declared>) };
    },
  });
}
