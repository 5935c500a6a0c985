import { hostname } from "node:os";
import { expect, test } from "vitest";
import { postToExample } from "../../support/examples.js";
import { httpOutput, monitoringSource } from "../../support/monitoring.js";
import { httpReceiver } from "../../support/peers.js";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const metric = (name, type, rest = "") => `<metric>\nname ${name}\ntype ${type}\ndesc About it.\n${rest}\n</metric>\n`;
const labels = (text, name = "labels") => `<${name}>\n${text}\n</${name}>\n`;
const filter = (body) => `<filter **>\n@type prometheus\n${body}</filter>\n`;

async function measuring(rules, body) {
  const source = await monitoringSource("prometheus", body);
  const router = await startRouter(PROBE + source.config + rules);
  const lines = async () => (await source.text()).split("\n").filter((line) => /^[a-z]\b|^[a-z]_/.test(line));
  return { ...router, source, lines };
}

test("the four types of metric, with events passed on unchanged", async () => {
  const metrics = [
    metric("c", "counter"),
    metric("t", "counter", "key $.a.n"),
    metric("g", "gauge", "key n"),
    metric("s", "summary", "key n"),
    metric("h", "histogram", "key n\nbuckets 5, 1"),
  ];
  const router = await measuring(filter(metrics.join("")) + CAPTURE);
  const records = [{ n: 1, a: { n: 4 } }, { n: 9 }, { n: "2.5" }, { n: null }, {}];
  await router.emit("app", records);
  expect(router.records()).toEqual(records);
  expect((await router.lines()).join("; ")).toBe(
    'c 5; t 4; g 2.5; s_sum 12.5; s_count 3; h_bucket{le="1"} 1; h_bucket{le="5"} 2; h_bucket{le="+Inf"} 3; h_sum 12.5; h_count 3',
  );
});

test.each([
  ["${tag}", "a.b.c"],
  ["${tag_parts[-1]}-${tag_prefix[1]}-${tag_suffix[1]}", "c-a.b-b.c"],
  ["${hostname}/${worker_id}", `${hostname()}/0`],
  ['${n} ${list[-1]} ${map["k"]}', "7 y v"],
  ["$.map.k", "v"],
  ["${absent}", "${absent}"],
  ["${odd}", 'a\\"} 1\\nb\\\\'],
])("the label %s", async (value, expected) => {
  const router = await measuring(filter(labels(`l ${value}`) + metric("c", "counter")) + CAPTURE);
  await router.emit("a.b.c", { n: 7, list: ["x", "y"], map: { k: "v" }, odd: 'a"} 1\nb\\', tag: "not this" });
  expect(await router.lines()).toEqual([`c{l="${expected}"} 1`]);
});

test("plugins that share a metric add up, and the last to set a gauge wins", async () => {
  const body = metric("c", "counter") + metric("g", "gauge", "key n");
  const outputs = ["one", "two"].map((tag) => `<match ${tag}>\n@type prometheus\n${body}</match>\n`);
  const router = await measuring(outputs.join(""));
  await router.emit("two", { n: 2 });
  await router.emit("one", { n: 1 });
  expect(await router.lines()).toEqual(["c 2", "g 1"]);
});

test("initialized series are there before any event", async () => {
  const body = `initialized true\n${labels("t ${tag}\nfixed yes")}${labels("t app", "initlabels")}`;
  const router = await measuring(filter(metric("c", "counter", body)) + CAPTURE);
  expect(await router.lines()).toEqual(['c{fixed="yes",t="app"} 0']);
});

test("an event that cannot be measured goes on, and to @ERROR", async () => {
  const body = metric("c", "counter", `key n\nmax_series 1\n${labels("k $.k")}`);
  const errors = "<label @ERROR>\n<match **>\n@type capture\nname error\n</match>\n</label>";
  const router = await measuring(filter(body) + CAPTURE + errors);
  await router.emit("app", [
    { n: 1, k: "a" },
    { n: "many", k: "a" },
    { n: -1, k: "a" },
    { n: 1, k: "b" },
  ]);
  expect(router.events.map(({ name }) => name)).toEqual(["", "", "", "", "error", "error", "error"]);
  expect(await router.lines()).toEqual(['c{k="a"} 1']);
});

test.each([
  [filter(metric("g", "gauge")), "the gauge g needs a key"],
  [filter(metric("a-b", "counter")), "only letters"],
  [filter(metric("c", "counter", `initialized true\n${labels("t ${tag}")}`)), "must set exactly: t"],
  [`<source>\n@type prometheus_monitor\n${labels("l $.a")}</source>`, "this source has none"],
  ["<source>\n@type prometheus\n<ssl>\nextra_conf {}\n</ssl>\n</source>", "use <transport tls>"],
])("a mistake is named: %#", async (config, message) => {
  expect(await refusalOf(config)).toContain(message);
});

test("the monitor sources give Fluentd's metrics", async () => {
  const monitors = `<source>\n@type prometheus_monitor\n${labels("host ${hostname}")}</source>
    <source>\n@type prometheus_output_monitor\ninterval 10\ngauge_all false\n</source>\n`;
  const router = await measuring(monitors + httpOutput(await httpReceiver(() => 503)));
  await router.emit("app", [{}, {}]);
  await eventually(async () =>
    expect((await router.source.scrape())("fluentd_output_status_retry_wait", '"out"')).toBeGreaterThan(0),
  );
  const page = await router.source.text();
  expect(page).toContain("# TYPE fluentd_output_status_emit_records counter\n");
  expect(page).toContain('fluentd_output_status_emit_records{plugin_id="out",type="http"} 2\n');
  expect(page).toContain(
    `fluentd_status_buffer_queue_length{host="${hostname()}",plugin_category="output",plugin_id="out",type="http"} 1\n`,
  );
});

test("its own path, gzip and <auth>", async () => {
  const { source } = await measuring(
    "",
    "metrics_path /m\ncontent_encoding gzip\n<auth>\nmethod bearer\ntoken t\n</auth>",
  );
  const headers = { authorization: "Bearer t" };
  const response = await source.get("/m", 0, { headers });
  expect(response.headers.get("content-encoding")).toBe("gzip");
  expect(await response.text()).toContain("router_healthy 1\n");
  expect((await source.get("/m")).status).toBe(401);
  expect((await source.get("/metrics", 0, { headers })).status).toBe(404);
  expect((await source.get("/m", 0, { headers, method: "POST" })).status).toBe(405);
});

test("conf/monitoring.conf counts events by tag", async () => {
  const source = await monitoringSource("prometheus");
  await postToExample("monitoring.conf", { 24231: source.port }, { size: 512 });
  expect(await source.text()).toContain('app_events_total{tag="app.web"} 1\n');
});
