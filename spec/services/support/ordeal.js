// The same trials for any store: a backlog that drains through a crash at each end, and one bad record among many.
import { once } from "node:events";
import net from "node:net";
import { expect, onTestFinished } from "vitest";
import { startCommand } from "../../support/command.js";
import { freePort, HOST } from "../../support/scratch.js";
import { sendNumbered, tally } from "./numbered.js";
import { patiently } from "./programs.js";

const BACKLOG = 200_000;
const BYTES_BETWEEN_FAULTS = 4 << 20;

/** Stands before a server. `loseAnswer` lets a later write through, and resolves when it has withheld the answer. */
async function gateTo(serverPort) {
  let trap;
  const gate = net.createServer((client) => {
    const server = net.connect(serverPort, HOST);
    let sprung;
    client.pipe(server);
    client.on("data", ({ length }) => {
      if (!trap) return;
      trap.bytes -= length;
      if (trap.bytes < 0 && length > 4096) [sprung, trap] = [trap, undefined];
    });
    server.on("data", (bytes) => (sprung ? sprung.resolve() : client.write(bytes)));
    client.on("error", () => {}).on("close", () => server.destroy());
    server.on("error", () => {}).on("close", () => client.destroy());
  });
  await once(gate.listen(0, HOST), "listening");
  onTestFinished(() => void gate.close());
  const loseAnswer = () =>
    new Promise((resolve) => {
      trap = { bytes: BYTES_BETWEEN_FAULTS, resolve };
    });
  return { port: gate.address().port, loseAnswer };
}

const configOf = (port, output) => `<source>\n@type forward\nbind ${HOST}\nport ${port}\n</source>
<match app>\n${output}
<buffer>\nflush_interval 0.2\nchunk_limit_size 512k\nretry_max_interval 0.5\nflush_at_shutdown true\n</buffer>\n</match>`;

const TEXT = { message: "the quick brown fox jumps over the lazy dog" };

const tallyOf = async (store, count) =>
  tally(
    (await store.numbers()).map((n) => ({ n })),
    count,
  );

/**
 * The server is killed, and later the router, each just after a write has been stored and before the router has heard
 * so. `outputAt(port)` gives the output's settings, and `store` has `count()` and `numbers()`, the `n` of each record.
 */
export async function expectExactlyOnce(server, outputAt, store) {
  const gate = await gateTo(server.port);
  const port = await freePort();
  const config = configOf(port, outputAt(gate.port));
  const firstFault = gate.loseAnswer();
  const first = await startCommand(config);
  await sendNumbered(port, BACKLOG, "app", () => TEXT);
  await firstFault;
  const secondFault = gate.loseAnswer();
  await server.restart("SIGKILL");
  await secondFault;
  await first.stop("SIGKILL");
  expect(await store.count()).toBeLessThan(BACKLOG);
  const second = await startCommand(config, { folder: first.folder });
  await patiently(async () => expect(await store.count()).toBeGreaterThanOrEqual(BACKLOG));
  expect(await second.stop()).toBe(0);
  expect(await tallyOf(store, BACKLOG)).toEqual({ missing: 0, repeated: 0 });
  expect(second.deadLetters()).toEqual([]);
}

/** Sends 10,000 records, one of which has the fields of `bad`. Gives the reason in its dead letter. */
export async function reasonForOneBadRecord(output, bad, store) {
  const port = await freePort();
  const router = await startCommand(configOf(port, output));
  await sendNumbered(port, 10_000, "app", (n) => (n === 6543 ? bad : TEXT));
  await patiently(async () => expect([await store.count(), router.deadLetters().length]).toEqual([9999, 1]));
  await router.stop();
  expect(await tallyOf(store, 10_000)).toEqual({ missing: 1, repeated: 0 });
  const [letter] = router.deadLetters();
  expect(letter.record.n).toBe(6543);
  return letter.reason;
}
