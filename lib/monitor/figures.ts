// Reads the figures of running plugins. Nothing here is on the way of an event.
import type { EventBuffer } from "../buffer/buffer.ts";
import type { BufferPlan } from "../buffer/settings.ts";
import { openConnections } from "../net/tcp-server.ts";
import { ROOT } from "../routing/label.ts";
import type { Plugin } from "../runtime/plugin.ts";
import { shownConfig } from "./shown-config.ts";
import type { BufferSnapshot, Counts, PluginSnapshot } from "./snapshot.ts";
import { sumOf } from "./sums.ts";

const epochSeconds = (moment: number) => (Date.now() + moment - performance.now()) / 1000;

function bufferFigures({ spool, flusher, fullness }: EventBuffer, plan: BufferPlan): BufferSnapshot {
  const lanes = [...flusher.lanes.values()];
  const due = new Map(lanes.flatMap((lane) => Array.from(lane.deliveries, (each) => [each.chunk, each] as const)));
  const chunks = [...spool.chunks];
  const events = sumOf(chunks, (chunk) => {
    const delivery = due.get(chunk);
    return delivery?.started ? sumOf(delivery.parts, (part) => part.events.count) : chunk.pending;
  });
  const [retry] = lanes
    .flatMap(({ backoff, lastError }) => {
      if (!backoff) return [];
      const { since, nextTry, failures } = backoff;
      return { since: epochSeconds(since), nextTry: epochSeconds(nextTry), failures, error: lastError };
    })
    .sort((a, b) => a.since - b.since);
  return {
    type: plan.settings["@type"] ?? "file",
    events: events + spool.unwritten,
    bytes: spool.size,
    limit: plan.totalSize,
    queued: { chunks: due.size, bytes: sumOf([...due.keys()], ({ body }) => body.size) },
    stagedChunks: chunks.length - due.size,
    oldestSeconds: chunks[0] ? Math.max(0, Date.now() - chunks[0].createdAt) / 1000 : 0,
    timekeys: [...new Set(chunks.flatMap(({ key }) => key.time ?? []))].sort((a, b) => a - b),
    fullness,
    evicts: plan.settings.overflow_action === "drop_oldest_chunk",
    retry,
  };
}

/** Fills in what follows from the other counts, and so is not counted as events pass. */
function countsOf({ counters, definition, buffer, log }: Plugin): Counts {
  const { dropped, ...counts } = structuredClone(counters);
  const failed = counts.errors + counts.deadLetters + sumOf([...dropped.values()], (count) => count);
  if (definition.kind === "input") {
    counts.eventsIn = counts.eventsOut + failed;
    counts.bytesIn = counts.bytesOut;
  } else if (buffer) {
    // An event that is written to a label is counted both as written and as emitted.
    counts.eventsOut -= counts.emitted.events;
    counts.bytesOut -= counts.emitted.bytes;
  } else if (definition.kind === "output") {
    counts.eventsOut = Math.max(0, counts.eventsIn - failed);
    counts.bytesOut = counts.emitted.bytes || counts.bytesIn;
  }
  return { ...counts, dropped: Object.fromEntries(dropped), connections: openConnections(log) };
}

function nameOf({ definition, place }: Plugin): string {
  const { label, pattern, workers } = place;
  const parts = [label !== ROOT && label, definition.kind, definition.type, pattern, workers && `worker${workers}`];
  return parts.filter(Boolean).join(":");
}

export function pluginFigures(plugins: readonly Plugin[]): PluginSnapshot[] {
  const nested = new Set(plugins.flatMap(({ children }) => children));
  const namesakes = new Map<string, number>();
  return plugins.map((plugin) => {
    const { definition, place, buffer, bufferSetup } = plugin;
    const name = plugin.id ?? nameOf(plugin);
    const number = (namesakes.get(name) ?? 0) + 1;
    namesakes.set(name, number);
    return {
      id: number === 1 ? name : `${name}:${number}`,
      kind: definition.kind,
      type: definition.type,
      label: place.label,
      pattern: place.pattern,
      nested: nested.has(plugin),
      fansOut: plugin.children.length > 0 && !bufferSetup,
      startedAt: plugin.loadedAt,
      config: shownConfig(place.section, definition.params),
      counts: countsOf(plugin),
      buffer: buffer && bufferSetup && bufferFigures(buffer, bufferSetup.plan),
      tail: plugin.instances.at(-1)?.tailFigures?.(),
    };
  });
}
