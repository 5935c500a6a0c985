// A router inside the test's own process, from the source. For the built command, see command.js.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Router } from "../../lib/runtime/router.ts";
import { readDeadLetters } from "./dead-letters.js";
import { benches, TEST_PLUGINS } from "./plugins.js";
import { scratchFolder, writeFiles } from "./scratch.js";

export const T0 = { seconds: 1_700_000_000, nanoseconds: 0 };

export const PROBE = "<source>\n@type probe\n</source>\n";
export const CAPTURE = "<match **>\n@type capture\n</match>\n";
/** Without this, `<match **>` would also catch the router's own log. */
const MUTE = "<label @FLUENT_LOG>\n<match **>\n@type null\n</match>\n</label>\n";

/**
 * Loads a configuration. `%DIR%` in it stands for the scratch folder, which holds `files`; pass `folder` to come back to
 * the state of an earlier router. It may use the input `probe` and the output `capture`.
 */
export async function loadRouter(config, { files = {}, folder = scratchFolder(), pluginFolders = [] } = {}) {
  const root = join(folder, "state");
  const bench = { events: [], receipts: [], probe: undefined };
  const log = [];
  const write = (text) => {
    const whole = text.includes("@FLUENT_LOG") ? text : `${text}\n${MUTE}`;
    writeFiles(folder, { ...files, "test.conf": whole.replaceAll("%DIR%", folder) });
  };
  write(config);
  benches.set(root, bench);
  vi.stubEnv("ROUTER_ROOT_DIR", root);
  const router = await Router.load({
    configPath: join(folder, "test.conf"),
    pluginFolders: [...pluginFolders, TEST_PLUGINS],
    writeLog: (line) => log.push(line),
  });
  return {
    router,
    folder,
    log,
    /** Replaces the configuration file. */
    write,
    /** What `capture` outputs have got: `{ name, tag, time, record, json }`. */
    events: bench.events,
    /** One for each batch that a `held` output has got. */
    receipts: bench.receipts,
    records: () => bench.events.map(({ record }) => record),
    get probe() {
      return bench.probe;
    },
    /** Emits through the `probe` input, and waits for the receipt. */
    emit(tag, records, time = T0) {
      for (const record of [records].flat()) bench.probe.events.add(tag, time, record);
      return bench.probe.submit();
    },
    deadLetters: () => (existsSync(root) ? readDeadLetters(root) : []),
    stop: () => router.stop(),
  };
}

/** `loadRouter`, and starts it. It is stopped when the test ends. */
export async function startRouter(config, options) {
  const loaded = await loadRouter(config, options);
  await loaded.router.start();
  onTestFinished(() => loaded.router.stop(false));
  return loaded;
}

/** The message with which a configuration is refused. */
export function refusalOf(config, options) {
  return loadRouter(config, options).then(
    () => "it was accepted",
    (error) => error.message,
  );
}

/** The records that come out of one filter, given the body of its section. */
export async function throughFilter(body, records, tag = "app") {
  const router = await startRouter(`${PROBE}<filter **>\n${body}\n</filter>\n${CAPTURE}`);
  await router.emit(tag, records);
  return router.records();
}
