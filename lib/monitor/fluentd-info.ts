// A plugin's figures under the names that Fluentd's `monitor_agent` gives them.
import type { BufferSnapshot, Counts, PluginSnapshot } from "./snapshot.ts";

function bufferInfo({ bytes, limit, queued, stagedChunks, timekeys }: BufferSnapshot) {
  return {
    buffer_queue_length: queued.chunks,
    buffer_timekeys: timekeys,
    buffer_total_queued_size: bytes,
    buffer_stage_length: stagedChunks,
    buffer_stage_byte_size: bytes - queued.bytes,
    buffer_queue_byte_size: queued.bytes,
    buffer_available_buffer_space_ratios: Math.max(0, Math.round(1000 * (1 - bytes / limit)) / 10),
    buffer_oldest_timekey: timekeys[0],
    buffer_newest_timekey: timekeys.at(-1),
  };
}

function outputInfo({ batchesIn, retries, writes }: Counts) {
  return {
    emit_count: batchesIn,
    write_count: writes.tried,
    write_secondary_count: writes.secondary,
    rollback_count: retries,
    slow_flush_count: writes.slow,
    flush_time_count: Math.round(writes.seconds * 1000),
  };
}

export function fluentdInfo({ id, kind, type, counts, buffer, tail }: PluginSnapshot) {
  const isOutput = kind === "output";
  return {
    plugin_id: id,
    plugin_category: kind,
    type,
    output_plugin: isOutput,
    retry_count: isOutput ? counts.retries : null,
    emit_records: isOutput ? counts.eventsIn : counts.eventsOut,
    emit_size: isOutput ? counts.bytesIn : counts.bytesOut,
    ...(isOutput ? outputInfo(counts) : undefined),
    ...(buffer && bufferInfo(buffer)),
    ...(tail && {
      opened_file_count: tail.opened,
      closed_file_count: tail.closed,
      rotated_file_count: tail.rotated,
      throttled_log_count: tail.throttled,
      tracked_file_count: tail.files.length,
    }),
  };
}
