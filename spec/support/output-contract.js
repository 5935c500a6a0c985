// What every buffered output must do, whatever its destination.
import { describe, expect, test } from "vitest";
import { faultProxy } from "./fault-proxy.js";
import { loadRouter, PROBE, startRouter } from "./router.js";
import { eventually, scratchFolder } from "./scratch.js";

const TEXT = 'größe 東京 "quoted" \\ \n 🙂';
const numbered = (from, count) => Array.from({ length: count }, (_, i) => ({ n: from + i, text: TEXT }));
const numbers = (records) => records.map(({ n }) => Number(n)).sort((a, b) => a - b);

/**
 * `setUp(folder)` makes a fresh destination for each test, and gives:
 *
 * - `section(port)`: the body of the `<match>`, without `<buffer>`, with time-outs of a second or so;
 * - `stored()`: the records that the destination holds;
 * - `port`, if it is reached over TCP: the output is then pointed at a proxy that plays the faults;
 * - or else `down()` and `up()`.
 *
 * In `traits`: `network` if there is a `port`; `exactlyOnce` if a repeated write adds nothing; `poison`, a record that the
 * destination refuses; `chunkKeys`, the argument of `<buffer>`, and `buffer`, more lines for it.
 */
export function outputContract(
  name,
  setUp,
  { network = true, exactlyOnce = false, poison, chunkKeys = "", buffer = "" } = {},
) {
  async function prepare(system = "") {
    const folder = scratchFolder();
    const destination = await setUp(folder);
    const proxy = network && (await faultProxy(destination.port, "quoted"));
    const settings = `flush_mode immediate\nretry_wait 0.02\nretry_max_interval 0.1\n${buffer}`;
    const config = `${system}${PROBE}<match app.**>\n${destination.section(proxy?.port)}\n<buffer ${chunkKeys}>\n${settings}\n</buffer>\n</match>\n`;
    return {
      proxy,
      config,
      folder,
      start: () => startRouter(config, { folder }),
      down: () => (proxy ? Object.assign(proxy, { mode: "down" }) : destination.down()),
      up: () => (proxy ? Object.assign(proxy, { mode: "pass" }) : destination.up()),
      stored: destination.stored,
      holds: (records, repeats = false) =>
        eventually(async () => {
          const held = numbers(await destination.stored());
          expect(repeats ? [...new Set(held)] : held).toEqual(numbers(records));
        }),
    };
  }
  const outputOf = ({ router }) => router.plugins.find((plugin) => plugin.buffer);
  const retried = (router) => eventually(() => expect(outputOf(router).counters.retries).toBeGreaterThan(0));
  const drained = (router) => eventually(() => expect(outputOf(router).buffer.spool.size).toBe(0));

  describe(`the output contract: ${name}`, () => {
    test("delivers each event once and whole, and then empties its buffer", async () => {
      const bench = await prepare();
      const router = await bench.start();
      await router.emit("app.a", numbered(0, 300));
      await router.emit("app.b", numbered(300, 300));
      await drained(router);
      await bench.holds(numbered(0, 600));
      expect(new Set((await bench.stored()).map(({ text }) => text))).toEqual(new Set([TEXT]));
      expect(outputOf(router).counters.eventsOut).toBe(600);
    });

    test("starts and gives receipts while the destination is down, and catches up", async () => {
      const bench = await prepare();
      await bench.down();
      const router = await bench.start();
      await router.emit("app.a", numbered(0, 100));
      await retried(router);
      await bench.up();
      await bench.holds(numbered(0, 100));
      expect(router.deadLetters()).toEqual([]);
    });

    test("keeps over a restart what it could not deliver", async () => {
      const bench = await prepare();
      await bench.down();
      const first = await bench.start();
      await first.emit("app.a", numbered(0, 100));
      await first.stop();
      await bench.up();
      await bench.start();
      await bench.holds(numbered(0, 100));
    });

    if (poison) {
      test("makes one dead letter of one bad event, and delivers the rest", async () => {
        const bench = await prepare();
        const router = await bench.start();
        await router.emit("app.a", [...numbered(0, 40), poison, ...numbered(40, 60)]);
        await drained(router);
        await bench.holds(numbered(0, 100));
        expect(router.deadLetters()).toMatchObject([
          { kind: "output", tag: "app.a", record: poison, reason: expect.stringMatching(/\w/) },
        ]);
      });
    }

    if (!network) return;

    test("contacts nobody while it is only being loaded", async () => {
      const bench = await prepare();
      await loadRouter(bench.config, { folder: bench.folder });
      await new Promise((resolve) => setImmediate(resolve));
      expect(bench.proxy.connections).toBe(0);
    });

    test("gives up on a destination that never answers, and tries again", async () => {
      const bench = await prepare();
      bench.proxy.mode = "silent";
      const router = await bench.start();
      await router.emit("app.a", numbered(0, 10));
      await retried(router);
      await bench.up();
      await bench.holds(numbered(0, 10));
    });

    test("stops in spite of a write that hangs, and loses nothing", async () => {
      const bench = await prepare("<system>\nshutdown_timeout 0.1\n</system>\n");
      bench.proxy.mode = "silent";
      const first = await bench.start();
      await first.emit("app.a", numbered(0, 10));
      await eventually(() => expect(bench.proxy.swallowed).toBeGreaterThan(0));
      await first.stop();
      await bench.up();
      await bench.start();
      await bench.holds(numbered(0, 10), !exactlyOnce);
    });

    test(`when an answer is lost, ${exactlyOnce ? "stores each event exactly once" : "loses nothing"}`, async () => {
      const bench = await prepare();
      bench.proxy.mode = "deaf";
      const router = await bench.start();
      await router.emit("app.a", numbered(0, 50));
      await eventually(() => expect(bench.proxy.cuts).toBeGreaterThan(0));
      await bench.up();
      await drained(router);
      await bench.holds(numbered(0, 50), !exactlyOnce);
    });
  });
}
