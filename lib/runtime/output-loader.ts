// Puts around an output what the router does for every one: `<inject>`, `<buffer>` and `<secondary>`.
import type { ChunkWriter } from "../buffer/buffer.ts";
import { passPreformatted } from "../buffer/preformatted.ts";
import { BufferPlan, bufferParams } from "../buffer/settings.ts";
import type { SectionReader } from "../config/param.ts";
import { param } from "../config/params.ts";
import { allReceipts, type Batch, bothReceipts } from "../event/batch.ts";
import type { Event } from "../event/event.ts";
import type { Definition, DirectOutput, Filter, Formatter, Output } from "../plugin/definitions.ts";
import { injector, injectSection } from "../plugin/inject.ts";
import { FilterChain, type Step } from "../routing/filter-chain.ts";
import type { Target } from "../routing/label.ts";
import type { Plugin } from "./plugin.ts";

export interface OutputLoader {
  readonly definition: Definition<"output">;
  readonly plugin: Plugin;
  readonly reader: SectionReader;
  readonly failed: boolean;
  open(): Promise<Output | undefined>;
  beginChild(reader: SectionReader): Promise<OutputLoader | undefined>;
}

/** The parameters of every output that can be buffered. */
export function bufferingParams(defaults?: Definition["buffer"]) {
  return {
    buffer: param.customSection("How events are stored, flushed and retried.", bufferParams, (reader) =>
      readPlan(reader, defaults),
    ),
    secondary: param
      .customSection("An output for the events that this one gives up on.", {}, async (reader) => reader)
      .optional(),
    slow_flush_log_threshold: param.duration("A write that takes longer is logged.").default(20),
  };
}

async function readPlan(reader: SectionReader, { chunk_keys, ...defaults }: Record<string, string> = {}) {
  const errorsBefore = reader.problems.errors.length;
  // A plugin's own interval gives way to a stated mode that has none.
  if (/lazy|immediate/i.test(reader.section.text("flush_mode") ?? "")) delete defaults.flush_interval;
  const settings = await reader.nested(reader.section.withDefaults(defaults, chunk_keys)).readAll(bufferParams);
  try {
    return reader.problems.errors.length === errorsBefore ? new BufferPlan(settings) : undefined;
  } catch (error) {
    reader.report(error);
    return undefined;
  }
}

const isFormatter = (instance: object): instance is Formatter => "format" in instance;

export function stepOf(plugin: Plugin, filter: Pick<Filter, "filter" | "bounded" | "forget">): Step {
  const { counters, outlet, router } = plugin;
  return {
    apply: filter.filter.bind(filter),
    bounded: filter.bounded ?? false,
    forget: filter.forget?.bind(filter),
    counters,
    outlet,
    detour: router.events,
  };
}

export async function loadOutput(loader: OutputLoader): Promise<Target | undefined> {
  const { definition, plugin, reader } = loader;
  const inject = "inject" in definition.params ? undefined : await injectSection.read(reader, "inject");
  const buffering = definition.buffer && (await reader.read(bufferingParams(definition.buffer)));
  const plan = buffering?.buffer;
  // Without its chunk keys, every placeholder would be reported as well.
  if (buffering && !plan) return undefined;
  if (plan) plugin.chunkKeys = plan.keys;
  const output = await loader.open();
  const secondary = buffering?.secondary && (await loadSecondary(loader, buffering.secondary));
  if (!output || loader.failed) return undefined;
  let target: Target;
  if (buffering && plan && ("write" in output || reader.section.named("buffer").length > 0)) {
    plugin.bufferSetup = {
      plan,
      primary: writerOf(plugin, output),
      secondary,
      slowSeconds: buffering.slow_flush_log_threshold,
    };
    if (plan.settings.path && plan.settings["@type"] !== "memory") plugin.claim("path", plan.settings.path);
    if (plan.settings["@type"] === "file")
      for (const each of plugin.family.flatMap(({ instances }) => instances))
        if (isFormatter(each)) passPreformatted(each);
    target = buffered(plugin, plan);
  } else {
    target = direct(plugin, output);
  }
  try {
    plugin.inject = inject && injector(inject, plugin);
    return counted(plugin, plugin.inject ? injecting(plugin, plugin.inject, target) : target);
  } catch (error) {
    reader.report(error);
    return undefined;
  }
}

async function loadSecondary(primary: OutputLoader, reader: SectionReader): Promise<ChunkWriter | undefined> {
  const loader = await primary.beginChild(
    reader.nested(reader.section.withDefaults({ "@type": primary.definition.type })),
  );
  if (!loader) return undefined;
  loader.plugin.chunkKeys = primary.plugin.chunkKeys;
  loader.plugin.primary = {
    formatter: primary.plugin.instances.findLast(isFormatter),
  };
  const output = await loader.open();
  return output && writerOf(loader.plugin, output);
}

function writerOf(plugin: Plugin, output: Output): ChunkWriter {
  if ("write" in output) return output;
  const target = direct(plugin, output);
  return {
    async write(chunk) {
      for (const batch of chunk.batches()) await target.emit([batch]);
    },
  };
}

function counted({ counters }: Plugin, target: Target): Target {
  return {
    admits: (tag) => target.admits(tag),
    emit(batches) {
      for (const { count, size } of batches) {
        counters.eventsIn += count;
        counters.bytesIn += size;
        counters.batchesIn++;
      }
      return target.emit(batches);
    },
  };
}

/** A chain of one step, whose counts are not the plugin's: those are kept around it. */
function chainOf(plugin: Plugin, filter: Pick<Filter, "filter" | "bounded">, deliver: Target["emit"]): FilterChain {
  return new FilterChain(
    [{ ...stepOf(plugin, filter), counters: { eventsIn: 0, eventsOut: 0, filtered: 0 } }],
    deliver,
  );
}

function injecting(plugin: Plugin, inject: (event: Event) => void, target: Target): Target {
  const chain = chainOf(plugin, { filter: inject, bounded: true }, (batches) => target.emit(batches));
  return { admits: (tag) => target.admits(tag), emit: (batches) => chain.run(batches) };
}

function direct(plugin: Plugin, output: Output): Target {
  const { outlet } = plugin;
  if ("write" in output)
    throw new Error(`the output ${plugin.definition.type} writes chunks, so its declaration needs "buffer"`);
  if ("emit" in output) return batchwise(plugin, output);
  const filter = (event: Event) => {
    output.each(event);
    return false;
  };
  const chain = chainOf(plugin, { filter, bounded: output.bounded }, () => undefined);
  return { admits: () => outlet.admits(), emit: (batches) => chain.run(batches) };
}

function batchwise({ outlet }: Plugin, output: DirectOutput): Target {
  return {
    admits: (tag) => (output.admits ? output.admits(tag) && outlet.admitsFailures() : outlet.admits()),
    emit(batches) {
      try {
        return bothReceipts(output.emit(batches), outlet.settle());
      } catch (error) {
        // As a receipt, so that a sibling in `copy` still gets the batch.
        return Promise.reject(error);
      }
    },
  };
}

function buffered(plugin: Plugin, plan: BufferPlan): Target {
  const { outlet } = plugin;
  const overflows = plan.settings.overflow_action === "throw_exception";
  const toErrorLabel = (batch: Batch) =>
    overflows && plugin.buffer?.fullness !== undefined && outlet.errorLabelTakes(batch.tag);
  return {
    admits: (tag) => plugin.buffer?.admits() || (overflows && outlet.errorLabelTakes(tag) && outlet.admitsFailures()),
    emit(batches) {
      if (!plugin.buffer) throw new Error("events reached a buffer before it was opened");
      const { buffer } = plugin;
      if (!batches.some(toErrorLabel)) return buffer.emit(batches);
      const receipt = allReceipts(batches, (batch) => {
        if (!toErrorLabel(batch)) return buffer.emit([batch]);
        batch.forEach((event) => outlet.reject(event, "the buffer is full"));
        return undefined;
      });
      return bothReceipts(receipt, outlet.settle());
    },
  };
}
