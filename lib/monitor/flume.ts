// The JSON that Flume's HTTP reporter serves. An output's buffer stands for its channel.
import type { BufferSnapshot, Counts, PluginSnapshot } from "./snapshot.ts";

type Figures = Readonly<Record<string, number>>;

function source({ type, counts }: PluginSnapshot): Figures {
  const { eventsIn, emitted, receipted, connections, polls } = counts;
  return {
    EventReceivedCount: eventsIn,
    EventAcceptedCount: receipted.events,
    // Events always travel in batches.
    AppendReceivedCount: 0,
    AppendAcceptedCount: 0,
    AppendBatchReceivedCount: emitted.batches,
    AppendBatchAcceptedCount: receipted.batches,
    OpenConnectionCount: connections,
    ...(type.startsWith("kafka") && {
      KafkaEventGetTimer: Math.round(polls.seconds * 1000),
      KafkaCommitTimer: Math.round(polls.commitSeconds * 1000),
      KafkaEmptyCount: polls.empty,
    }),
  };
}

/** The limit is in bytes, so the capacity is what would fit of events of the usual size. */
function channel(
  { eventsIn, bytesIn, eventsOut, errors, writes }: Counts,
  { events, bytes, limit }: BufferSnapshot,
): Figures {
  const eventSize = (events > 0 ? bytes / events : bytesIn / eventsIn) || 1;
  return {
    ChannelSize: events,
    ChannelCapacity: Math.max(1, Math.floor(limit / eventSize)),
    ChannelFillPercentage: Number(((100 * bytes) / limit).toFixed(4)),
    EventPutAttemptCount: eventsIn,
    EventPutSuccessCount: eventsIn - errors,
    EventTakeAttemptCount: writes.events,
    EventTakeSuccessCount: eventsOut,
  };
}

/** Connections are each client library's own affair. Here, an unbroken run of successful writes counts as one. */
function sink({ counts, buffer }: PluginSnapshot): Figures {
  const { eventsIn, eventsOut, batchesIn, retries, writes } = counts;
  return {
    EventDrainAttemptCount: buffer ? writes.events : eventsIn,
    EventDrainSuccessCount: eventsOut,
    BatchCompleteCount: buffer ? writes.full : batchesIn,
    BatchUnderflowCount: writes.done - writes.full,
    // Nothing polls an empty buffer.
    BatchEmptyCount: 0,
    ConnectionCreatedCount: writes.runs,
    ConnectionClosedCount: Math.max(0, writes.runs - (buffer?.retry ? 0 : 1)),
    ConnectionFailedCount: retries,
  };
}

export function flumeMetrics(plugins: readonly PluginSnapshot[]): Record<string, Record<string, string>> {
  const components: Record<string, Record<string, string>> = {};
  for (const plugin of plugins) {
    const { id, kind, counts, buffer, fansOut, startedAt } = plugin;
    const put = (Type: string, figures: Figures) => {
      const all = Object.entries({ Type, StartTime: startedAt, StopTime: 0, ...figures });
      components[`${Type}.${id}`] = Object.fromEntries(all.map(([name, value]) => [name, String(value)]));
    };
    if (kind === "input") put("SOURCE", source(plugin));
    if (buffer) put("CHANNEL", channel(counts, buffer));
    if (kind === "output" && !fansOut) put("SINK", sink(plugin));
  }
  return components;
}
