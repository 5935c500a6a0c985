import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startCommand } from "../support/command.js";
import { CAPTURE, PROBE, startRouter } from "../support/router.js";
import { HOST, scratchFolder } from "../support/scratch.js";
import { callApi, certificateOf, ETCD, kubeApiServer, TOKEN } from "./support/kubernetes.js";
import { OPENSEARCH } from "./support/opensearch.js";
import { patiently, useServer } from "./support/programs.js";

const etcd = await useServer(ETCD);
const api = await useServer(kubeApiServer(etcd));
const search = await useServer(OPENSEARCH);

const PODS = "/api/v1/namespaces/default/pods";
const ID = "c".repeat(64);
const FILTER = "<filter **>\n@type kubernetes_metadata\nsecret_dir %DIR%\n</filter>\n";
const ENV = { KUBERNETES_SERVICE_HOST: HOST, KUBERNETES_SERVICE_PORT: `${api.port}`, K8S_NODE_NAME: "node1" };
const secrets = () => ({ token: TOKEN, "ca.crt": readFileSync(certificateOf(api)) });

async function createPod(name) {
  const spec = { nodeName: "node1", containers: [{ name: "web", image: "shop:1" }] };
  await callApi(api, "POST", PODS, { metadata: { name, labels: { stage: "one" } }, spec });
  const container = { name: "web", image: "shop:1", imageID: "sha256:1", containerID: `containerd://${ID}` };
  const status = { containerStatuses: [{ ...container, ready: true, restartCount: 0 }] };
  return (await callApi(api, "PATCH", `${PODS}/${name}/status`, { status })).metadata.uid;
}

const relabel = (name, stage) => callApi(api, "PATCH", `${PODS}/${name}`, { metadata: { labels: { stage } } });

test("container log files reach OpenSearch with their pod's metadata", async () => {
  const folder = scratchFolder();
  const logs = join(folder, "var/log/containers");
  mkdirSync(logs, { recursive: true });
  const write = (pod) =>
    appendFileSync(join(logs, `${pod}_default_web-${ID}.log`), `2024-01-02T03:04:05.6Z stdout F from ${pod}\n`);
  const early = await createPod("early");
  write("early");
  const tail = `<source>\n@type tail\npath ${logs}/*.log\ntag kube.*\nread_from_head true\nrefresh_interval 0.2\n<parse>\n@type cri\n</parse>\n</source>\n`;
  const index = `<match kube.**>\n@type opensearch\nhost ${HOST}\nport ${search.port}\nindex_name pods\n<buffer>\nflush_interval 0.2\n</buffer>\n</match>`;
  await startCommand(tail + FILTER + index, { folder, files: secrets(), env: ENV });
  const late = await createPod("late");
  write("late");
  const expected = Object.entries({ early, late }).map(([pod_name, pod_id]) => ({
    message: `from ${pod_name}`,
    docker: { container_id: ID },
    kubernetes: {
      pod_name,
      pod_id,
      host: "node1",
      container_image: "shop:1",
      labels: { stage: "one" },
      namespace_labels: { "kubernetes.io/metadata.name": "default" },
    },
  }));
  await patiently(async () => {
    const { hits } = await (await fetch(`${search.url}/pods/_search?sort=message.keyword`)).json();
    expect(hits.hits.map(({ _source }) => _source)).toMatchObject(expected);
  });
});

test.each(["node1", ""])("follows changes, through an outage (K8S_NODE_NAME=%s)", async (node) => {
  const name = `cart${node}`;
  const uid = await createPod(name);
  for (const [key, value] of Object.entries({ ...ENV, K8S_NODE_NAME: node })) vi.stubEnv(key, value);
  const router = await startRouter(PROBE + FILTER + CAPTURE, { files: secrets() });
  const shows = (pod, kubernetes) =>
    patiently(async () => {
      await router.emit(`var.log.containers.${pod}_default_web-${ID}.log`, {});
      expect(router.records().at(-1).kubernetes).toMatchObject(kubernetes);
    });
  await shows(name, { pod_id: uid, labels: { stage: "one" } });
  await relabel(name, "two");
  await shows(name, { labels: { stage: "two" } });
  await api.stop("SIGKILL");
  await shows("unknown", { pod_name: "unknown", namespace_name: "default" });
  await shows(name, { pod_id: uid });
  await api.start();
  await relabel(name, "three");
  await shows(name, { labels: { stage: "three" } });
});
