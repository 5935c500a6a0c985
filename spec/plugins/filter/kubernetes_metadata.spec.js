import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { httpReceiver } from "../../support/peers.js";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { eventually, scratchFolder } from "../../support/scratch.js";

const ID = "a".repeat(64);
const tagOf = (pod, id = ID, namespace = "shop") => `k.var.log.containers.${pod}_${namespace}_web-${id}.log`;
const NAMES = { container_name: "web", namespace_name: "shop", pod_name: "cart" };

const pod = (uid, id = ID) => ({
  metadata: { name: "cart", namespace: "shop", uid, labels: { "a.b/c": "d" }, annotations: { team: "red", x: "y" } },
  spec: { nodeName: "node1" },
  status: { containerStatuses: [{ name: "web", image: "cart:1", imageID: "", containerID: `containerd://${id}` }] },
});

async function apiServer(options) {
  const objects = { "namespaces/shop": { metadata: { uid: "n1" } }, "namespaces/shop/pods/cart": pod("p1") };
  const api = await httpReceiver(({ url }) => {
    const object = objects[url.replace("/api/v1/", "")];
    return object ? { status: 200, body: JSON.stringify(object) } : 404;
  }, options);
  return Object.assign(api, { objects });
}

const filter = (url, more = "") =>
  `${PROBE}<filter **>\n@type kubernetes_metadata\nkubernetes_url "${url}"\nsecret_dir %DIR%\nwatch false\n${more}\n</filter>\n${CAPTURE}`;
const arrived = (router, count) => eventually(() => expect(router.events).toHaveLength(count));

test("a new pod's first events get its metadata, in order, from one lookup", async () => {
  const api = await apiServer();
  const router = await startRouter(filter(api.url, 'annotation_match ["^te"]'), { files: { token: "hush\n" } });
  for (const n of [1, 2, 3]) await router.emit(tagOf("cart"), { n });
  await arrived(router, 3);
  const kubernetes = {
    ...NAMES,
    container_image: "cart:1",
    pod_id: "p1",
    host: "node1",
    labels: { "a.b/c": "d" },
    annotations: { team: "red" },
    master_url: api.url,
    namespace_id: "n1",
  };
  expect(router.records()).toEqual([1, 2, 3].map((n) => ({ n, docker: { container_id: ID }, kubernetes })));
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer hush", "Bearer hush"]);
});

test("each container keeps its own pod when a name is reused", async () => {
  const api = await apiServer();
  const router = await startRouter(filter(api.url));
  const later = "b".repeat(64);
  for (const [index, id] of [ID, later, ID].entries()) {
    await router.emit(tagOf("cart", id), {});
    await arrived(router, index + 1);
    api.objects["namespaces/shop/pods/cart"] = pod("p2", later);
  }
  expect(router.records().map(({ kubernetes }) => kubernetes.pod_id)).toEqual(["p1", "p2", "p1"]);
});

test("marks orphans, and asks about no name that Kubernetes would not allow", async () => {
  const api = await apiServer();
  const router = await startRouter(filter(api.url));
  await router.emit("app", { docker: { container_id: "1" }, kubernetes: { ...NAMES, pod_name: "../secrets/db" } });
  expect(api.requests).toEqual([]);
  await router.emit(tagOf("cart", ID, "gone"), {});
  await arrived(router, 2);
  expect(router.records()[1].kubernetes).toMatchObject({ namespace_name: ".orphaned", orphaned_namespace: "gone" });
});

test("an API that hangs holds events only for lookup_wait, and then not at all", async () => {
  const api = await httpReceiver(() => new Promise(() => {}));
  const router = await startRouter(filter(api.url, "lookup_wait 0.05"));
  await router.emit(tagOf("cart"), {});
  await arrived(router, 1);
  await router.emit(tagOf("till"), {});
  expect(router.records().map(({ kubernetes }) => kubernetes)).toEqual([NAMES, { ...NAMES, pod_name: "till" }]);
});

test("events that were waiting at a crash get their metadata afterwards", async () => {
  const hanging = await httpReceiver(() => new Promise(() => {}));
  const first = await startRouter(filter(hanging.url, "lookup_wait 1h"));
  await first.emit(tagOf("cart"), { n: 1 });
  const folder = scratchFolder();
  cpSync(join(first.folder, "state"), join(folder, "state"), { recursive: true });
  const second = await startRouter(filter((await apiServer()).url), { folder });
  await eventually(() => expect(second.records()).toMatchObject([{ n: 1, kubernetes: { pod_id: "p1" } }]));
});

test("without an API, the tag gives the names", async () => {
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
  const router = await startRouter(filter(""));
  await router.emit("k.var.log.pods.shop_cart_0-1.web.0.log", {});
  await router.emit("other", { n: 1 });
  expect(router.records()).toEqual([{ kubernetes: NAMES }, { n: 1 }]);
});
