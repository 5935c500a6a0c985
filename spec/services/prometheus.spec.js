import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { counter, distribution, startExporter } from "../support/metrics.js";
import { sdk } from "../support/otlp.js";
import { post } from "../support/peers.js";
import { freePort, HOST } from "../support/scratch.js";
import { socketSource } from "../support/sockets.js";
import { patiently } from "./support/programs.js";
import { promtool, usePrometheus } from "./support/prometheus.js";

const scraped = await freePort();
const prometheus = await usePrometheus(scraped);

function expectClean(page) {
  expect(promtool(["check", "metrics"], page)).toEqual({ status: 0, output: "" });
}

test("conf/error-metrics.conf counts errors, and Prometheus scrapes them", async () => {
  const port = await freePort();
  const router = await startCommand(example("error-metrics.conf", { 8888: port, 9598: scraped }));
  const odd = 'a "b" \\ \n 東京';
  const logs = [
    ["error", "payment"],
    ["info", "payment"],
    ["error", "payment"],
    ["error", odd],
  ];
  for (const [level, service] of logs) expect((await post(port, "/app.web", { level, service })).status).toBe(200);
  await patiently(async () => {
    const { data } = await (await fetch(`${prometheus.url}/api/v1/query?query=app_errors_total`)).json();
    expect(Object.fromEntries(data.result.map(({ metric, value }) => [metric.service, value[1]]))).toEqual({
      payment: "2",
      [odd]: "1",
    });
  });
  expect(router.stdout).toContain('"level":"info"');
  expectClean(await (await fetch(`http://${HOST}:${scraped}/metrics`)).text());
});

test("promtool finds no fault with any type of metric, nor with the SDK's", async () => {
  const port = await freePort();
  const exporter = await startExporter(
    "",
    `<source>\n@type probe\n</source>\n${socketSource("opentelemetry", port, "")}`,
  );
  const tags = { "a.b": "1", a_b: "2", 1: '"\n\\', le: "x", quantile: "y", __name__: "z" };
  const { le, quantile, ...plain } = tags;
  await exporter.emit("app", [
    counter(1, { name: "odd \\ name\n_total", tags: plain }),
    distribution("histogram", [[1, 1]], { name: "waits", tags: { ...plain, le } }),
    distribution("summary", [[1, 1]], { name: "sizes", tags: { ...plain, quantile } }),
    { name: "users", kind: "incremental", set: { values: ["a"] } },
  ]);
  await sdk(port, "protobuf").metrics((meter) =>
    meter.createHistogram("http.server.duration").record(7, { "http.route": "/" }),
  );
  const { body } = await exporter.get();
  expect(body).toMatch(/^http_server_duration_count\{http_route="\/",resource_service_name="shop".*\} 1 \d+$/m);
  expect(exporter.deadLetters()).toEqual([]);
  expectClean(body);
});
