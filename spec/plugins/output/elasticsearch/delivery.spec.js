import https from "node:https";
import { describe, expect, test } from "vitest";
import { readNodes, statedHosts } from "../../../../plugins/output/elasticsearch/nodes.ts";
import { isolateAws, signerOf } from "../../../support/aws.js";
import { certificateFiles } from "../../../support/certificates.js";
import { outputContract } from "../../../support/output-contract.js";
import { startRouter } from "../../../support/router.js";
import { eventually, HOST } from "../../../support/scratch.js";
import { searchServer } from "../../../support/search-server.js";
import { match, send, start } from "./support.js";

const numbered = (count) => Array.from({ length: count }, (_, n) => ({ n }));
const base64 = (text) => Buffer.from(text).toString("base64");

outputContract(
  "elasticsearch_data_stream",
  async () => {
    const server = await searchServer();
    server.judge = ({ document }) => document.bad && { status: 400, error: { type: "document_parsing_exception" } };
    return {
      port: server.port,
      section: (port) =>
        `@type elasticsearch_data_stream\nhosts ${HOST}:${port}\ndata_stream_name logs\nrequest_timeout 0.5`,
      stored: server.stored,
    };
  },
  { exactlyOnce: true, poison: { bad: true } },
);

test("TLS verifies the server unless told not to, and presents a certificate", async () => {
  const files = await certificateFiles();
  const tls = { ca: files["ca.pem"], cert: files["server.pem"], key: files["server.key"], requestCert: true };
  const usual = "scheme https\nclient_cert %DIR%/client.pem\nclient_key %DIR%/client.key";
  for (const trust of ["ca_file %DIR%/ca.pem", "ssl_verify false"]) {
    const { items } = await send(`${usual}\n${trust}`, { a: 1 }, { files, server: https.createServer(tls) });
    expect(items).toHaveLength(1);
  }
  const { server, router } = await start(usual, { files, server: https.createServer(tls) });
  await router.emit("app", { a: 1 });
  await eventually(() => expect(router.log.join("")).toMatch(/self.signed certificate|unable to verify/));
  expect(server.requests).toEqual([]);
});

describe("a bulk answer", () => {
  test("has its 429 and 5xx items retried alone under the same ids, and the other failures kept", async () => {
    const { server, router } = await start("");
    const cause = { type: "number_format_exception", reason: "not a number" };
    const verdicts = new Map([
      [1, { status: 429, error: { type: "es_rejected_execution_exception", reason: "queue is full" } }],
      [2, { status: 400, error: { type: "mapper_parsing_exception", reason: "field [n]", caused_by: cause } }],
      [3, { status: 503, error: "no shard" }],
    ]);
    server.judge = ({ document: { n } }) => {
      const verdict = verdicts.get(n);
      verdicts.delete(n);
      return verdict;
    };
    await router.emit("app", numbered(5));
    await eventually(() => expect(server.stored()).toHaveLength(4));
    expect(server.items.map(({ document }) => document.n)).toEqual([0, 1, 2, 3, 4, 1, 3]);
    const ids = server.items.map(({ meta }) => meta._id);
    expect(ids.slice(5)).toEqual([ids[1], ids[3]]);
    expect(router.deadLetters()).toMatchObject([
      {
        record: { n: 2 },
        reason:
          "the server answered 400 mapper_parsing_exception: field [n]; caused by number_format_exception: not a number",
      },
    ]);
  });

  test("that says a created document is there already is a success", async () => {
    const { server, router } = await send("write_operation create\nid_key id", [{ id: 1 }, { id: 1 }]);
    await router.stop();
    expect([server.items.length, server.stored().length, router.deadLetters()]).toEqual([2, 1, []]);
  });

  test.each(["<html>Welcome</html>", "", '{"errors":true,"items":[]}'])("of %j is no success", async (body) => {
    const { server, router } = await start("", { type: "opensearch" });
    server.interfere = () => (server.requests.length === 1 ? { status: 200, body } : undefined);
    await router.emit("app", numbered(2));
    await eventually(() => expect(server.stored()).toEqual(numbered(2)));
  });

  test("of 413 splits the request", async () => {
    const { server, router } = await start("");
    server.interfere = ({ body }) => (body.split("\n").length > 7 ? 413 : undefined);
    await router.emit("app", numbered(10));
    await eventually(() => expect(server.stored()).toEqual(numbered(10)));
  });
});

describe("hosts", () => {
  const usual = { scheme: "http", port: 9200 };
  test.each([
    [{ host: "::1" }, ["http://[::1]:9200"]],
    [{ host: "a", port: 443, scheme: "https", path: "/es/" }, ["https://a/es"]],
    [{ hosts: "a:80, b,https://c/x,", path: "es" }, ["http://a/es", "http://b:9200/es", "https://c/x"]],
    [{ cloud_id: `name:${base64("cloud.example:9243$abc$def")}` }, ["https://abc.cloud.example:9243"]],
  ])("%j are %j", (stated, urls) => {
    const settings = { ...usual, ...stated };
    expect(readNodes(statedHosts(settings), settings).map(({ url }) => url)).toEqual(urls);
  });

  test("take turns, and one that is down is passed over", async () => {
    const servers = [await searchServer(), await searchServer({ down: true }), await searchServer()];
    const router = await startRouter(match(`hosts ${servers.map(({ port }) => `${HOST}:${port}`)}`));
    for (let n = 1; n <= 4; n++) {
      await router.emit("app", { n });
      await eventually(() => expect(servers.flatMap(({ items }) => items)).toHaveLength(n));
    }
    expect(servers.map(({ items }) => items.length > 0)).toEqual([true, false, true]);
    expect(router.log.join("")).not.toContain("failed");
  });

  test("with a placeholder lead only to allowed ones", async () => {
    const [allowed, other] = [await searchServer(), await searchServer()];
    const settings = `hosts ${HOST}:\${port}\nallowed_hosts ${HOST}:${allowed.port}`;
    const router = await startRouter(match(settings, { keys: "port" }));
    await router.emit("app", [{ port: other.port }, { port: allowed.port }]);
    await eventually(() => expect(allowed.stored()).toEqual([{ port: allowed.port }]));
    await eventually(() => expect(router.deadLetters()[0].reason).toContain("is not in allowed_hosts"));
    expect(other.requests).toEqual([]);
  });

  test("need not tell their version", async () => {
    const { server, router } = await start("");
    server.interfere = ({ url }) => (url === "/" ? 403 : undefined);
    await router.emit("app", { a: 1 });
    await eventually(() => expect(server.stored()).toEqual([{ a: 1 }]));
  });
});

describe("requests", () => {
  test.each([
    ["user me\npassword %{p@ss:}", { authorization: `Basic ${base64("me:p@ss:")}` }],
    ["api_key id:key", { authorization: `ApiKey ${base64("id:key")}` }],
    ["api_key aWQ6a2V5", { authorization: "ApiKey aWQ6a2V5" }],
    ['custom_headers {"X-Team":"a"}', { "x-team": "a", "content-type": "application/x-ndjson" }],
    ["compression_level best_speed", { "content-encoding": "gzip" }],
  ])("with %j carry %j", async (settings, headers) => {
    const { server } = await send(settings, { a: 1 });
    expect(server.bulks()[0].headers).toMatchObject(headers);
  });

  test("take credentials from a URL, and keep them out of the log", async () => {
    const server = await searchServer();
    server.interfere = () => (server.requests.length === 1 ? 401 : undefined);
    const router = await startRouter(match(`hosts http://%{me}:%{s3cr,@t}@${HOST}:${server.port}`));
    await router.emit("app", { a: 1 });
    await eventually(() => expect(server.stored()).toHaveLength(1));
    expect(server.bulks()[0].headers.authorization).toBe(`Basic ${base64("me:s3cr,@t")}`);
    expect(router.log.join("")).toContain("401");
    expect(router.log.join("")).not.toContain("s3cr");
  });

  test("with settings from unset environment variables carry no credentials", async () => {
    const empty = ["user", "password", "path", "ca_file", "client_cert", "client_key"].map((name) => `${name} ""`);
    const { server } = await send(`${empty.join("\n")}\nssl_version TLSv1`, { a: 1 }, { type: "opensearch" });
    expect(server.bulks()[0].headers.authorization).toBeUndefined();
  });

  test.each([
    ["es", true],
    ["aoss", false],
  ])("to Amazon's %s are signed", async (service, hasIds) => {
    const server = await searchServer();
    isolateAws(server.url);
    const endpoint = `url ${server.url}/\nregion eu-west-1\naws_service_name ${service}\naccess_key_id KEY\nsecret_access_key secret`;
    const settings = `<endpoint>\n${endpoint}\n</endpoint>`;
    const router = await startRouter(match(settings, { type: "opensearch" }));
    await router.emit("app", { a: 1 });
    await eventually(() => expect(server.stored()).toEqual([{ a: 1 }]));
    expect(signerOf(server.bulks()[0], "secret")).toBe(`KEY/eu-west-1/${service}`);
    expect("_id" in server.items[0].meta).toBe(hasIds);
  });
});
