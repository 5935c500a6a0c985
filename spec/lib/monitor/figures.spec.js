import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCommand } from "../../support/command.js";
import { httpOutput, monitoringSource } from "../../support/monitoring.js";
import { httpReceiver, post } from "../../support/peers.js";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";

const OUT = 'plugin_id="out"';
const numbered = (count, more) => Array.from({ length: count }, (_, n) => ({ n, ...more }));

test("the counts balance before, during and after an outage, and across a restart", async () => {
  const source = await monitoringSource("prometheus", "unhealthy_after 0");
  const accepting = ({ body }) => (body.includes("poison") ? 400 : 200);
  const receiver = await httpReceiver(accepting);
  const grep = "<filter app>\n@type grep\n<exclude>\nkey level\npattern /debug/\n</exclude>\n</filter>\n";
  const config = PROBE + source.config + grep + httpOutput(receiver, "", "app");
  const router = await startRouter(config);
  const ledger = async () => {
    const sum = await source.scrape();
    return {
      in: sum("router_events_in_total", 'kind="input"'),
      delivered: sum("router_events_out_total", OUT),
      buffered: sum("router_buffer_events"),
      filtered: sum("router_events_filtered_total"),
      dead: sum("router_dead_letters_total"),
      dropped: sum("router_events_dropped_total", 'reason="no_match"') ?? 0,
    };
  };
  const expectLedger = (expected) =>
    eventually(async () => {
      const { in: arrived, ...fates } = await ledger();
      expect(fates).toEqual(expected);
      expect(arrived).toBe(Object.values(fates).reduce((a, b) => a + b));
    });

  await router.emit("app", [...numbered(40), ...numbered(7, { level: "debug" })]);
  await router.emit("stray", numbered(3));
  await expectLedger({ delivered: 40, buffered: 0, filtered: 7, dead: 0, dropped: 3 });
  expect(await source.verdict("/healthz")).toEqual({ status: 200, problems: [] });

  receiver.answer = () => 503;
  await router.emit("app", [{ poison: true }, ...numbered(24)]);
  await expectLedger({ delivered: 40, buffered: 25, filtered: 7, dead: 0, dropped: 3 });
  await eventually(async () =>
    expect(await source.verdict("/healthz")).toEqual({
      status: 503,
      problems: [expect.stringMatching(/^out has been failing for \d+ s, with 25 events waiting: .*503/)],
    }),
  );
  expect((await source.verdict("/readyz")).status).toBe(200);
  const during = await source.scrape();
  for (const name of ["retries_total", "failing_seconds", "buffer_bytes", "buffer_fill_ratio"])
    expect(during(`router_${name}`, OUT), name).toBeGreaterThan(0);

  receiver.answer = accepting;
  await expectLedger({ delivered: 64, buffered: 0, filtered: 7, dead: 1, dropped: 3 });
  expect(receiver.records()).toHaveLength(64);
  expect((await source.verdict("/healthz")).status).toBe(200);

  receiver.answer = () => 503;
  await router.emit("app", numbered(5));
  await router.stop();
  await startRouter(config, { folder: router.folder });
  await eventually(async () => expect(await ledger()).toMatchObject({ in: 0, buffered: 5 }));
});

test("chunks from an earlier run count as buffered before their turn comes", async () => {
  const source = await monitoringSource("prometheus");
  const config = PROBE + source.config + httpOutput(await httpReceiver(() => 503), "chunk_limit_records 4");
  const first = await startRouter(config);
  await first.emit("app", numbered(18));
  await first.stop();
  await startRouter(config, { folder: first.folder });
  await eventually(async () => expect((await source.scrape())("router_buffer_events")).toBe(18));
});

test("an output that writes its buffer to a label counts each event once", async () => {
  const source = await monitoringSource("prometheus");
  const buffer = "<match **>\n@type buffer\n@id out\n@label @NEXT\n<buffer>\nflush_mode immediate\n</buffer>\n</match>";
  const router = await startRouter(`${PROBE}${source.config}${buffer}\n<label @NEXT>\n${CAPTURE}</label>`);
  await router.emit("app", numbered(6));
  await eventually(async () => {
    const sum = await source.scrape();
    expect([sum("router_buffer_events"), sum("router_events_out_total", OUT)]).toEqual([0, 6]);
    expect(sum("router_events_out_total", 'plugin_id="@NEXT:output:capture:**"')).toBe(6);
  });
});

test("a full buffer makes the router not ready, and leaves a tailed file unread", async () => {
  const source = await monitoringSource("prometheus");
  const tail = "<source>\n@type tail\npath %DIR%/a.log\ntag app\nread_from_head true\nformat none\n</source>\n";
  const monitor = "<source>\n@type prometheus_tail_monitor\n</source>\n";
  const receiver = await httpReceiver(() => 503);
  const output = httpOutput(receiver, "chunk_limit_size 1k\ntotal_limit_size 2k");
  const line = `${"x".repeat(99)}\n`;
  const router = await startRouter(tail + monitor + source.config + output, { files: { "a.log": line.repeat(50) } });
  await eventually(async () =>
    expect(await source.verdict("/readyz")).toEqual({
      status: 503,
      problems: ["the buffer of out is full: it holds total_limit_size"],
    }),
  );
  appendFileSync(join(router.folder, "a.log"), line.repeat(3));
  await eventually(async () => expect((await source.scrape())("router_tail_unread_bytes")).toBe(300));
  receiver.answer = () => 200;
  await eventually(async () => {
    const sum = await source.scrape();
    expect(sum("fluentd_tail_file_position", `path="${router.folder}/a.log"`)).toBe(5300);
    expect([sum("router_tail_unread_bytes"), sum("fluentd_tail_file_opened"), sum("router_ready")]).toEqual([0, 1, 1]);
  });
});

test("a full buffer that drops its oldest chunk stays ready, and the drops are in the balance", async () => {
  const source = await monitoringSource("prometheus");
  const limits = "chunk_limit_size 1k\ntotal_limit_size 2k\noverflow_action drop_oldest_chunk";
  const router = await startRouter(PROBE + source.config + httpOutput(await httpReceiver(() => 503), limits));
  await router.emit("app", numbered(500));
  expect((await source.verdict("/healthz")).status).toBe(503);
  expect((await source.verdict("/readyz")).status).toBe(200);
  expect(router.probe.admits("app")).toBe(true);
  const sum = await source.scrape();
  expect(sum("router_buffer_events")).toBeLessThan(500);
  expect(sum("router_buffer_events") + sum("router_events_dropped_total", 'reason="overflow"')).toBe(500);
});

test("a reload is reflected, and keeps the counts of unchanged plugins", async () => {
  const source = await monitoringSource("prometheus");
  const router = await startRouter(PROBE + source.config + CAPTURE);
  await router.emit("app", numbered(2));
  router.write(`${PROBE}${source.config}<match **>\n@type null\n@id out\n</match>`);
  await router.router.reload();
  await router.emit("app", numbered(3));
  const sum = await source.scrape();
  const counts = ['"probe"', OUT, '"capture"'].map((label) => sum("router_events_in_total", label));
  expect(counts).toEqual([5, 3, undefined]);
});

test("dead letters past half their quota are unhealthy, and at the quota not ready", async () => {
  const source = await monitoringSource("prometheus");
  const system = "<system>\n<dead_letters>\ntotal_limit_size 10k\n</dead_letters>\n</system>\n";
  const parser = "<filter **>\n@type parser\nkey_name log\n<parse>\n@type json\n</parse>\n</filter>\n";
  const router = await startRouter(system + PROBE + source.config + parser + CAPTURE);
  await router.emit("app", { log: "x", padding: "x".repeat(6000) });
  expect((await source.verdict("/healthz")).problems).toEqual([expect.stringMatching(/fill 6\d% of their quota/)]);
  expect((await source.verdict("/readyz")).status).toBe(200);
  await router.emit("app", { log: "x", padding: "x".repeat(6000) });
  expect((await source.verdict("/readyz")).problems).toEqual([expect.stringContaining("have no more room")]);
});

test("workers are summed on the first port, and one that hangs is named", async () => {
  const source = await monitoringSource("prometheus", "", 2);
  const ports = [await freePort(), await freePort()];
  const inputs = ports.map(
    (port, id) => `<worker ${id}>\n<source>\n@type http\nbind ${HOST}\nport ${port}\n</source>\n</worker>\n`,
  );
  const rest = "<source>\n@type prometheus_output_monitor\n</source>\n<match app>\n@type null\n@id out\n</match>\n";
  const router = await startCommand(`<system>\nworkers 2\n</system>\n${inputs.join("")}${source.config}${rest}`);
  await eventually(() => expect(router.stderr).toContain("all workers are running"));
  await post(ports[0], "/app", numbered(2));
  await post(ports[1], "/app", numbered(5));
  const pages = [
    await source.scrape(),
    await source.scrape("/metrics", 1),
    await source.scrape("/aggregated_metrics", 1),
  ];
  expect(pages.map((sum) => sum("router_events_in_total", OUT))).toEqual([7, undefined, 7]);
  expect(pages.map((sum) => sum("fluentd_output_status_emit_records", OUT))).toEqual([2, 5, 7]);
  expect(pages[2]("fluentd_output_status_emit_records", OUT, 'worker_id="1"')).toBe(5);

  const pid = Number(/#1 .*is now running pid=(\d+)/.exec(router.stderr)[1]);
  process.kill(pid, "SIGSTOP");
  const asked = Promise.all([source.verdict("/healthz"), source.scrape()]);
  const [verdict, sum] = await asked.finally(() => process.kill(pid, "SIGCONT"));
  expect(verdict).toEqual({ status: 503, problems: ["worker 1 does not answer"] });
  expect([sum("router_silent_workers"), sum("router_events_in_total")]).toEqual([1, undefined]);
  expect(await router.stop()).toBe(0);
});
