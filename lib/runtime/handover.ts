// Moves a running router from one pipeline to the next. Plugins that both have are not disturbed.
import { type Deferred, milliseconds } from "../base/waiting.ts";
import { flushHeldEvents, isInput, startPlugins, stopInputs, stopRest } from "./lifecycle.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Plugin } from "./plugin.ts";
import type { Services } from "./services.ts";
import { assignFolders } from "./state-names.ts";

/** How long the inputs may be kept waiting for a changed output's write. After that, its successor sends that again. */
const WRITE_GRACE_MS = 2000;

/**
 * Events wait at the plugins that stay, until `switched` is resolved: here, as soon as all but the new inputs run. If a
 * new plugin cannot start, this throws, and the caller hands `next` over in its turn.
 */
export async function handOver(
  current: Pipeline,
  next: Pipeline,
  services: Services,
  switched: Deferred,
): Promise<void> {
  const before = new Set(current.plugins);
  const after = new Set(next.plugins);
  const kept = [...after].filter((plugin) => before.has(plugin));
  const added = [...after].filter((plugin) => !before.has(plugin));
  const removed = [...before].filter((plugin) => !after.has(plugin));
  assignFolders([...after], services);
  const inherited = new Set(added.map(({ folder }) => folder?.path));
  const hasHeir = (plugin: Plugin) => plugin.family.some(({ folder }) => inherited.has(folder?.path));
  // A backlog that no new output takes over would be stranded, so it gets the flush that a stop would give it.
  const orphans = removed.filter((plugin) => plugin.buffer && !hasHeir(plugin)).flatMap((plugin) => plugin.family);
  const patience = () => AbortSignal.timeout(milliseconds(services.system.shutdown_timeout));

  const hold = (plugins: Plugin[]) => {
    for (const { outlet } of plugins) outlet.holdDuring(switched.promise);
  };
  try {
    await stopInputs(removed, patience());
    hold(kept.filter(isInput));
    await flushHeldEvents(removed, patience());
    hold(kept);
    await stopRest(
      removed.filter((plugin) => !orphans.includes(plugin)),
      false,
      AbortSignal.timeout(WRITE_GRACE_MS),
    );
    next.connect();
    await startPlugins(added, () => switched.resolve());
  } finally {
    await stopRest(orphans, true, patience());
  }
}
