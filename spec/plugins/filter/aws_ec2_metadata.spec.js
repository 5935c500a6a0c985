// Every configuration here sets `endpoint` to a server on loopback.
import { expect, test, vi } from "vitest";
import { httpReceiver } from "../../support/peers.js";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

async function metadataService() {
  const state = {
    token: "first",
    "/latest/dynamic/instance-identity/document":
      '{"accountId":"12","imageId":"ami-1","instanceId":"i-1","instanceType":"t3.nano","region":"eu-west-1"}',
    "/latest/meta-data/placement/availability-zone": "eu-west-1a",
    "/latest/meta-data/local-ipv4": "10.0.0.2",
    "/latest/meta-data/mac": "0a:01",
    "/latest/meta-data/network/interfaces/macs/0a:01/vpc-id": "vpc-1",
    "/latest/meta-data/iam/security-credentials/": "reader\n",
    "/latest/meta-data/tags/instance/Name": "web",
  };
  const server = await httpReceiver(({ method, url, headers }) => {
    if (state.down) return 503;
    if (method === "PUT")
      return url === "/latest/api/token" && headers["x-aws-ec2-metadata-token-ttl-seconds"]
        ? { status: 200, body: state.token }
        : 400;
    if (headers["x-aws-ec2-metadata-token"] !== state.token) return 401;
    return url in state ? { status: 200, body: state[url] } : 404;
  });
  const config = (more) =>
    `${PROBE}<filter app>\n@type aws_ec2_metadata\nendpoint ${server.url}\nrefresh_timeout_secs 20\n${more}\n</filter>\n${CAPTURE}`;
  return { state, requests: server.requests, config };
}

async function enriched(router, record = {}) {
  await router.emit("app", record);
  return router.records().at(-1);
}

test("adds what the instance has, asking once and never through a proxy", async () => {
  const proxy = await httpReceiver();
  vi.stubEnv("http_proxy", proxy.url);
  vi.stubEnv("no_proxy", "example.invalid");
  const { config, requests } = await metadataService();
  const router = await startRouter(config("refresh_interval_secs 1h"));
  await enriched(router);
  expect(await enriched(router)).toEqual({
    "ami-id": "ami-1",
    "availability-zone": "eu-west-1a",
    "instance-id": "i-1",
    "instance-type": "t3.nano",
    "local-ipv4": "10.0.0.2",
    region: "eu-west-1",
    "role-name": ["reader"],
    "vpc-id": "vpc-1",
  });
  expect(new Set(requests.map(({ url }) => url)).size).toBe(requests.length);
  expect(proxy.requests).toEqual([]);
});

test("puts chosen fields and tags under a namespace", async () => {
  const { config } = await metadataService();
  const router = await startRouter(config("namespace aws.ec2\nfields account-id\ntags Name, Missing"));
  expect(await enriched(router, { aws: { own: 1 } })).toEqual({
    aws: { own: 1, ec2: { "account-id": "12", tags: { Name: "web" } } },
  });
  expect(await refusalOf(config("fields colour"))).toContain("colour is no field");
});

test("keeps what it knows through an outage, and follows a change with a new token", async () => {
  const { config, state, requests } = await metadataService();
  const router = await startRouter(config("fields local-ipv4\nrefresh_interval_secs 0.02"));
  state.down = true;
  await eventually(() => expect(requests.at(-1).status).toBe(503));
  expect(await enriched(router)).toEqual({ "local-ipv4": "10.0.0.2" });
  Object.assign(state, { down: false, token: "second", "/latest/meta-data/local-ipv4": "10.0.0.3" });
  await eventually(async () => expect(await enriched(router)).toEqual({ "local-ipv4": "10.0.0.3" }));
});

test("starts without an answer only if it is not required", async () => {
  const { config, state } = await metadataService();
  state.down = true;
  await expect(startRouter(config(""))).rejects.toThrow("required is true");
  expect(await enriched(await startRouter(config("required false")), { a: 1 })).toEqual({ a: 1 });
});
