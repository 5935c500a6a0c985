import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startCommand } from "../../support/command.js";
import { forwardSender } from "../../support/peers.js";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { freePort, HOST, scratchFolder } from "../../support/scratch.js";

const concat = (more = "") =>
  `<filter app>\n@type concat\n@id held\nkey log\nstream_identity_key id\nmultiline_end_regexp /END/\n${more}\n</filter>\n`;

test("a restart from the files of any moment gives every line once", async () => {
  const line = fc.record({ id: fc.nat(2), size: fc.constantFrom(1, 700, 3000), ends: fc.nat(9).map((n) => n === 5) });
  const batches = fc.array(fc.array(line, { minLength: 1, maxLength: 4 }), { maxLength: 20, size: "max" });
  const property = fc.asyncProperty(batches, async (batches) => {
    const first = await startRouter(PROBE + concat() + CAPTURE);
    const sent = [[], [], []];
    for (const batch of batches) {
      const records = batch.map(({ id, size, ends }) => {
        sent[id].push(`${sent[id].length}${"é".repeat(size)}${ends ? "END" : ""}`);
        return { id, log: sent[id].at(-1) };
      });
      await first.emit("app", records);
    }
    const folder = scratchFolder();
    cpSync(join(first.folder, "state"), join(folder, "state"), { recursive: true });
    const second = await startRouter(PROBE + concat() + CAPTURE, { folder });
    await second.stop();
    const all = [...first.records(), ...second.records()];
    expect(sent.map((_, id) => all.filter((r) => r.id === id).flatMap(({ log }) => log.split("\n")))).toEqual(sent);
  });
  await fc.assert(property, { numRuns: 12 });
});

test("a held line is acknowledged at once, and outlives kill -9", async () => {
  const port = await freePort();
  const config = `<source>\n@type forward\nbind ${HOST}\nport ${port}\n</source>\n${concat()}<match app>\n@type stdout\n</match>`;
  const send = async (log) => (await forwardSender(port)).send(["app", 1, { log }, { chunk: log }]);
  const first = await startCommand(config);
  expect(await send("one")).toEqual({ ack: "one" });
  await first.stop("SIGKILL");
  const second = await startCommand(config, { folder: first.folder });
  await send("two END");
  await second.stop();
  expect(first.stdout + second.stdout).toMatch(/^[^\n]* app: \{"log":"one\\ntwo END"\}\n$/);
});

test("a long group is not written again for each line", async () => {
  const router = await startRouter(PROBE + concat() + CAPTURE);
  for (let n = 0; n < 40; n++) await router.emit("app", { log: "x".repeat(1000) });
  expect(statSync(join(router.folder, "state/plugins/held/held.journal")).size).toBeLessThan(40 * 1000 * 5);
});

test("beyond max_held_size the oldest groups are ended, and none is lost", async () => {
  const router = await startRouter(PROBE + concat("max_held_size 64k") + CAPTURE);
  const records = Array.from({ length: 2000 }, (_, id) => ({ id, log: "open" }));
  await router.emit("app", records);
  expect(router.events.length).toBeGreaterThan(1900);
  await router.stop();
  expect(router.records()).toEqual(records);
});
