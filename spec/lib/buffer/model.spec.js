import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { until, WriteFailure } from "../../../lib/index.ts";
import { numbersIn, openBuffer, range } from "../../support/buffer.js";
import { scratchFolder } from "../../support/scratch.js";

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ append: fc.integer({ min: 1, max: 40 }), tag: fc.constantFrom("a", "b") }) },
  { weight: 2, arbitrary: fc.record({ destination: fc.constantFrom("up", "down", "small", "half") }) },
  fc.record({ flush: fc.integer({ min: 1, max: 10 }) }),
  fc.record({ restart: fc.constantFrom("stop", "crash") }),
);

const settings = fc.record({
  keys: fc.constantFrom("", "tag"),
  flush_mode: fc.constantFrom("immediate", "interval"),
  chunk_limit_size: fc.constantFrom(200, "8m"),
  chunk_limit_records: fc.constantFrom(7, 1000),
  compress: fc.constantFrom("text", "gzip"),
  "@type": fc.constantFrom("file", "file", "memory"),
});

const bytesOnDisk = (path) =>
  readdirSync(path)
    .filter((name) => name.endsWith(".chunk"))
    .reduce((sum, name) => sum + statSync(join(path, name)).size, 0);

test("through appends, flushes, failures, crashes and restarts, each event arrives once, in order, and sizes add up", async () => {
  await fc.assert(
    fc.asyncProperty(settings, fc.array(step, { maxLength: 16, size: "max" }), async (stated, steps) => {
      const acknowledged = { a: [], b: [] };
      const delivered = { a: [], b: [] };
      let destination = "up";
      let life = 0;
      const open = (path) => {
        const mine = ++life;
        const write = (chunk) => {
          if (destination === "down" || mine !== life) throw new Error("down");
          if (destination === "small" && chunk.count > 3) throw new WriteFailure("too-large", "413");
          let room = destination === "half" ? Math.ceil(chunk.count / 2) : chunk.count;
          chunk.forEach((event, number) =>
            room-- > 0 ? delivered[event.tag].push(event.get("n")) : chunk.retry(number, "429"),
          );
        };
        return openBuffer(write, stated, { path, writeLimit: 300 });
      };
      let bench = await open(scratchFolder());
      let next = 0;
      for (const { append, tag, flush, restart, ...change } of steps) {
        destination = change.destination ?? destination;
        if (append) {
          await bench.add(range(next, next + append), { tag });
          acknowledged[tag].push(...range(next, next + append));
          next += append;
        }
        if (flush) bench.buffer.flush();
        for (let i = 0; i < (flush ?? 1); i++) await turn();
        if (stated["@type"] === "file") expect(bench.buffer.spool.size).toBe(bytesOnDisk(bench.path));
        if (!restart) continue;
        // A crash leaves the folder as it is at this instant. Only a stop saves what is in memory.
        const path = scratchFolder();
        life++;
        if (restart === "stop" || stated["@type"] === "memory") await bench.close();
        cpSync(bench.path, path, { recursive: true });
        await bench.close();
        bench = await open(path);
      }
      destination = "up";
      bench.buffer.flush();
      await until(() => bench.buffer.spool.size === 0);
      await bench.close();
      expect(delivered).toEqual(acknowledged);
      expect(readdirSync(bench.path).filter((name) => name !== "lock")).toEqual([]);
    }),
    { numRuns: 80 },
  );
});

test("a chunk made under other chunk keys is sorted again", async () => {
  const first = await openBuffer(() => {}, { flush_mode: "interval" });
  for (const [n, tenant] of ["red", "blue", "red"].entries()) await first.add([n], { fields: { tenant } });
  await first.close();
  const chunks = [];
  const { buffer } = await openBuffer(
    (chunk) => chunks.push([chunk.key.values[0], numbersIn(chunk)]),
    { keys: "tenant" },
    { path: first.path },
  );
  await until(() => buffer.spool.size === 0);
  expect(chunks).toEqual([
    ["red", [0, 2]],
    ["blue", [1]],
  ]);
});
