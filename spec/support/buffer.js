// A buffer by itself, with a function for its output.
import { onTestFinished } from "vitest";
import { Counters } from "../../lib/base/counters.ts";
import { Log } from "../../lib/base/log.ts";
import { StateFolder } from "../../lib/base/state-folder.ts";
import { EventBuffer } from "../../lib/buffer/buffer.ts";
import { BufferPlan, bufferParams } from "../../lib/buffer/settings.ts";
import { SectionReader } from "../../lib/config/param.ts";
import { Problems } from "../../lib/config/problems.ts";
import { Section } from "../../lib/config/tree.ts";
import { BatchWriter } from "../../lib/index.ts";
import { T0 } from "./router.js";
import { scratchFolder } from "./scratch.js";

export const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

export function numbersIn(chunk) {
  const numbers = [];
  chunk.forEach((event) => numbers.push(event.get("n")));
  return numbers;
}

/** `settings` are those of `<buffer>`, with `keys` for its argument. */
export async function openBuffer(
  write,
  { keys, ...settings } = {},
  { path = scratchFolder(), secondary, writeLimit } = {},
) {
  const stated = Object.entries({
    flush_mode: "immediate",
    retry_wait: 0.002,
    retry_max_interval: 0.01,
    fsync: false,
    ...settings,
  });
  const section = new Section("buffer", keys ?? "", {}).withDefaults(
    Object.fromEntries(stated.map(([name, text]) => [name, String(text)])),
  );
  const problems = new Problems();
  const plan = new BufferPlan(await new SectionReader(section, problems).readAll(bufferParams));
  problems.throwIfAny();
  const log = [];
  const letters = [];
  const counters = new Counters();
  const deadLetters = { full: false, add: ({ reason }) => void letters.push(reason) };
  const buffer = new EventBuffer({
    plan,
    folder: new StateFolder(path),
    primary: { write, writeLimit },
    secondary: secondary && { write: secondary },
    log: new Log({ level: "info", write: (_level, _origin, message) => log.push(message) }),
    counters,
    deadLetters,
    origin: {},
    slowSeconds: 20,
  });
  buffer.open();
  buffer.start();
  let closing;
  const close = () => {
    closing ??= buffer.close();
    return closing;
  };
  onTestFinished(close);
  const add = (numbers, { tag = "app", time = T0, fields } = {}) => {
    const events = new BatchWriter();
    for (const n of numbers) events.add(tag, time, { n, ...fields });
    return events.drain((batches) => buffer.emit(batches));
  };
  return { buffer, path, log, letters, counters, deadLetters, add, close };
}
