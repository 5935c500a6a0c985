// The order in which plugins start and stop.
import { unlessAborted } from "../base/waiting.ts";
import { ConfigError } from "../config/problems.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Plugin } from "./plugin.ts";

export const isInput = (plugin: Plugin): boolean => plugin.definition.kind === "input";

/** A failure is reported at the plugin's place in the configuration. */
async function eachInTurn(plugins: readonly Plugin[], work: (plugin: Plugin) => unknown): Promise<void> {
  for (const plugin of plugins) {
    try {
      await work(plugin);
    } catch (error) {
      throw new ConfigError([
        {
          position: plugin.place.section.position,
          message: `${plugin.definition.type} cannot start: ${messageOf(error)}`,
        },
      ]);
    }
  }
}

/** Everything that takes events is ready before anything that makes them. */
export async function startPlugins(plugins: readonly Plugin[], beforeInputs?: () => void): Promise<void> {
  await eachInTurn(plugins, (plugin) => plugin.prepare());
  await eachInTurn(plugins.filter((plugin) => !isInput(plugin)).reverse(), (plugin) => plugin.start());
  beforeInputs?.();
  await eachInTurn(plugins.filter(isInput), (plugin) => plugin.start());
}

export async function stopInputs(plugins: readonly Plugin[], deadline: AbortSignal): Promise<void> {
  await unlessAborted(Promise.all(plugins.filter(isInput).map((plugin) => plugin.stop())), deadline);
}

/** Held events flow down the configuration, but a label can lead back up. What is still held then stays in its journal. */
export async function flushHeldEvents(plugins: readonly Plugin[], deadline: AbortSignal): Promise<void> {
  const flushes = [1, 2, 3].flatMap(() => plugins.map((plugin) => plugin.flush()));
  await unlessAborted(Promise.all(flushes), deadline);
}

const CLOSING_MS = 1000;

/** Stops what is left after the inputs. With `flush`, buffers are first written out, until the deadline at the latest. */
export async function stopRest(plugins: readonly Plugin[], flush: boolean, deadline: AbortSignal): Promise<void> {
  // One buffer's output may emit into another that has drained already, as `exec_filter` does.
  const buffered = () => plugins.reduce((sum, { buffer, counters }) => sum + (buffer ? counters.eventsIn : 0), 0);
  let before: number;
  do {
    before = buffered();
    await Promise.all(plugins.map(({ buffer }) => buffer?.drain(flush, deadline)));
  } while (buffered() > before && !deadline.aborted);
  for (const { buffer } of plugins) buffer?.flusher.abort();
  await unlessAborted(Promise.all(plugins.map((plugin) => plugin.stop())), AbortSignal.timeout(CLOSING_MS));
  await Promise.all(plugins.map((plugin) => plugin.release()));
}
