// Takes over the chunks of a stopped Fluentd. Each becomes one of our own, whole or not at all, before the buffer opens.
import { existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { StateFolder } from "../base/state-folder.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";
import type { Receipt } from "../event/batch.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import type { Span } from "../event/bytes.ts";
import { Writer } from "../event/writer.ts";
import type { Context } from "../plugin/context.ts";
import { FileBody, isMissing, syncToDevice } from "./body.ts";
import type { FluentdHints } from "./buffer.ts";
import { type Destination, readFluentdChunk } from "./fluentd-content.ts";
import { claimedName, describe, type FluentdChunk, findChunks, workerFolders } from "./fluentd-files.ts";
import { writeFrame } from "./frame.ts";
import type { BufferPlan } from "./settings.ts";

export interface Heir {
  readonly plan: BufferPlan;
  readonly hints: FluentdHints;
  readonly folder: StateFolder;
  readonly context: Context;
  readonly inject: Destination["inject"];
  /** Keeps bytes that are no event. It may be asked before the router runs. */
  bury(tag: string, bytes: Span, reason: string): Receipt;
}

function chunksFor({ plan, hints, context }: Heir): FluentdChunk[] {
  const { path, path_suffix } = plan.settings;
  const own = context.fluentdFolder();
  const inRoot = own && workerFolders(dirname(dirname(own))).map((worker) => join(worker, basename(own), "buffer"));
  const paths = path ? [path] : inRoot || (hints.bufferPath ? [hints.bufferPath] : []);
  return paths
    .flatMap((each) => findChunks(each, path_suffix))
    .filter(({ claimedBy }) => claimedBy === undefined || claimedBy % context.workerCount === context.workerIndex);
}

const isDamage = (error: unknown) => error instanceof BadInput || /^Z_/.test((error as { code?: string }).code ?? "");

/** Writes the chunk's events to `copy`. Returns how many there were, and what stopped the reading, if anything. */
async function convert(chunk: FluentdChunk, from: string, copy: FileBody, heir: Heir) {
  const { plan, hints, inject } = heir;
  const { key, tag, seconds } = describe(chunk, plan.keys);
  const events = new BatchWriter();
  const frames = new Writer();
  const letters = new Set<Receipt>();
  let first = 0;
  const reject = (bytes: Span, error: unknown) =>
    letters.add(heir.bury(tag, bytes, `part of Fluentd's chunk ${chunk.path} is damaged: ${messageOf(error)}`));
  const take = () =>
    events.drain((batches) => {
      frames.length = 0;
      for (const batch of batches) {
        const label = { tag: batch.tag, key: key.id, first, count: batch.count };
        writeFrame(frames, label, batch, plan.settings.compress !== "text");
        first += batch.count;
      }
      if (frames.length > 0) copy.append(frames);
    });
  let damage: string | undefined;
  try {
    await readFluentdChunk(from, { events, tag, seconds, jsonArray: hints.jsonArray ?? false, inject, reject }, take);
  } catch (error) {
    if (!isDamage(error)) throw error;
    damage = messageOf(error);
    take();
  }
  frames.release();
  await Promise.all(letters);
  return { count: first, damage };
}

/** The copy's name follows from the original's, so a crash before the original is gone leaves no second copy. */
async function takeOver(chunk: FluentdChunk, claimed: string, heir: Heir): Promise<number> {
  const { folder, plan, context } = heir;
  const path = folder.open().file(`0${chunk.id.slice(0, 31)}.chunk`);
  const copy = new FileBody(`${path}.new`, 0, plan.settings.file_permission);
  try {
    const { count, damage } = await convert(chunk, claimed, copy, heir);
    if (count > 0) {
      await syncToDevice(copy.path, "file");
      renameSync(copy.path, path);
      await syncToDevice(folder.path, "folder");
    }
    if (damage === undefined) rmSync(claimed);
    else {
      const kept = `${chunk.path}.damaged`;
      renameSync(claimed, kept);
      context.log.error("one of Fluentd's chunks is damaged; what comes before is delivered", { kept, damage });
    }
    rmSync(`${chunk.path}.meta`, { force: true });
    return count;
  } finally {
    copy.remove();
  }
}

export async function takeOverFluentdChunks(heir: Heir): Promise<void> {
  const { log, workerIndex } = heir.context;
  const taken = { chunks: 0, events: 0 };
  for (const chunk of chunksFor(heir)) {
    // Renaming decides which worker gets it, and shows that it can be removed afterwards.
    const claimed = claimedName(chunk.path, workerIndex);
    try {
      renameSync(chunk.foundAt, claimed);
      taken.events += await takeOver(chunk, claimed, heir);
      taken.chunks++;
      await syncToDevice(dirname(chunk.path), "folder");
    } catch (error) {
      if (existsSync(claimed)) renameSync(claimed, chunk.path);
      else if (isMissing(error)) continue;
      log.error("one of Fluentd's chunks cannot be taken over, and stays for the next start", {
        chunk: chunk.path,
        error: messageOf(error),
      });
    }
  }
  if (taken.chunks > 0) log.info("took over the chunks that Fluentd left", taken);
}
