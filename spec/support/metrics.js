import { post } from "./peers.js";
import { PROBE, startRouter } from "./router.js";
import { freePort, HOST } from "./scratch.js";

export const counter = (value, fields) => ({ name: "hits", kind: "incremental", counter: { value }, ...fields });

export const distribution = (statistic, samples, fields) => ({
  name: "request_retries",
  kind: "incremental",
  distribution: { samples: samples.map(([value, rate]) => ({ value, rate })), statistic },
  ...fields,
});

/** A router that ends in `prometheus_exporter`. `samples()` are the lines of its page that are no comments. */
export async function startExporter(body = "", before = PROBE) {
  const port = await freePort();
  const router = await startRouter(
    `${before}<match **>\n@type prometheus_exporter\naddress ${HOST}:${port}\n${body}\n</match>\n`,
  );
  const get = (path = "/metrics", headers = {}) => post(port, path, undefined, headers, "GET");
  const samples = async () => (await get()).body.split("\n").filter((line) => /^[^#]/.test(line));
  return Object.assign(router, { port, get, samples });
}

/** What the plugin of this type has dropped, by reason. */
export const droppedBy = ({ router }, type) =>
  Object.fromEntries(router.plugins.find(({ definition }) => definition.type === type).counters.dropped);
