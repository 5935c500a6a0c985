import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { httpOutput, monitoringSource } from "../support/monitoring.js";
import { httpReceiver, post } from "../support/peers.js";
import { freePort } from "../support/scratch.js";
import { patiently } from "./support/programs.js";
import { promtool, usePrometheus } from "./support/prometheus.js";

const RULES = join(PROJECT, "monitoring/alerts.yml");
const DASHBOARD = join(PROJECT, "monitoring/grafana-dashboard.json");
const source = await monitoringSource("prometheus");
const prometheus = await usePrometheus(source.port, { rule_files: [RULES], global: { evaluation_interval: "1s" } });

async function query(expression) {
  const response = await fetch(`${prometheus.url}/api/v1/query?${new URLSearchParams({ query: expression })}`);
  const { status, data } = await response.json();
  expect(status, expression).toBe("success");
  return data.result;
}

/** The example, with a tailed file, an output that fails, and an event that nothing matches. */
async function startBusyRouter(more = "") {
  const port = await freePort();
  const tail = "<source>\n@type tail\npath %DIR%/a.log\ntag app.file\nread_from_head true\nformat none\n</source>\n";
  const failing = httpOutput(await httpReceiver(() => 503), "", "failing");
  const config = example("monitoring.conf", { 8888: port, 24231: source.port }) + tail + failing + more;
  await startCommand(config, { files: { "a.log": "line\n" } });
  for (const tag of ["app.web", "failing", "stray"]) await post(port, `/${tag}`, { size: 512 });
}

test("promtool finds no fault in the rules or the metrics", async () => {
  expect(promtool(["check", "rules", RULES])).toMatchObject({ status: 0 });
  await startBusyRouter();
  expect(promtool(["check", "metrics"], await source.text())).toEqual({ status: 0, output: "" });
});

test("in Fluentd's metrics it objects only to the names that end in _count", async () => {
  const monitors = ["", "_output", "_tail"].map((kind) => `<source>\n@type prometheus${kind}_monitor\n</source>\n`);
  await startBusyRouter(monitors.join(""));
  const { output } = promtool(["check", "metrics"], await source.text());
  for (const line of output.trim().split("\n")) expect(line).toMatch(/^fluentd_\w+_count .*"_count" suffix$/);
});

test("Prometheus scrapes the router, an alert fires, and every panel and rule finds its metrics", async () => {
  await startBusyRouter();
  await patiently(async () => {
    expect(await query('router_buffer_events{plugin_id="out"}')).toMatchObject([{ value: [expect.any(Number), "1"] }]);
    expect(await query('ALERTS{alertname="RouterDroppingEvents",reason="no_match"}')).toHaveLength(1);
  });
  const [rules, dashboard] = [RULES, DASHBOARD].map((path) => readFileSync(path, "utf8"));
  for (const name of new Set((rules + dashboard).match(/router_\w+/g))) expect(await query(name), name).not.toEqual([]);
  for (const { expr } of JSON.parse(dashboard).panels.flatMap(({ targets }) => targets))
    await query(expr.replaceAll("$instance", ".*").replaceAll("$__rate_interval", "1m"));
});
