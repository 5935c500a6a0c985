import { gzipSync } from "node:zlib";
import { encode } from "@msgpack/msgpack";
import { expect, test } from "vitest";
import { startCommand } from "../../support/command.js";
import { connect, httpReceiver, post } from "../../support/peers.js";
import { CAPTURE, startRouter } from "../../support/router.js";
import { eventually, freePort } from "../../support/scratch.js";

const type = (name, more) => ({ "content-type": name, ...more });
const JSON_TYPE = type("application/json");
const FORM = type("application/x-www-form-urlencoded");
const percent = (bytes) => Buffer.from(bytes).toString("hex").replace(/../g, "%$&");

async function start(settings = "", rules = CAPTURE) {
  const port = await freePort();
  const router = await startRouter(
    `<source>\n@type http\nbind 127.0.0.1\nport ${port}\n${settings}\n</source>\n${rules}`,
  );
  return Object.assign(router, { post: (...request) => post(port, ...request) });
}

test.each([
  ["a JSON array", '[{"n":1},{"n":200}]', JSON_TYPE],
  ["JSON with a BOM, and a type in another case", '\ufeff[{"n":1},{"n":200}]', type("Application/JSON; charset=utf-8")],
  ["JSON lines with CRLF and blank lines", '{"n":1}\r\n\r\n{"n":200}\r\n', type("application/x-ndjson")],
  ["MessagePack", encode([{ n: 1 }, { n: 200 }]), type("application/msgpack")],
  ["a json field", 'x=1&json=[{"n":+1},%7B"n":200}]', FORM],
  ["a msgpack field", `msgpack=${percent(encode([{ n: 1 }, { n: 200 }]))}`, FORM],
  [
    "multipart",
    '--b\r\nContent-Disposition: form-data; name="ndjson"\r\n\r\n{"n":1}\n{"n":200}\r\n--b--\r\n',
    type("multipart/form-data; boundary=b"),
  ],
  ["gzip", gzipSync('[{"n":1},{"n":200}]'), type("application/json", { "content-encoding": "gzip" })],
])("takes %s", async (_, body, headers) => {
  const router = await start();
  expect((await router.post("/a/b?time=1700000000.5", body, headers)).status).toBe(200);
  expect(router.events).toMatchObject(
    [1, 200].map((n) => ({ tag: "a.b", record: { n }, time: { seconds: 1_700_000_000, nanoseconds: 5e8 } })),
  );
});

test.each([
  ["/a", '[{"n":1},{"n":', JSON_TYPE, 400, "invalid JSON at byte 14"],
  ["/a", "42", JSON_TYPE, 400, "must be a JSON object"],
  ["/a", '{"n":1}\nnope', type("application/x-ndjson"), 400, "line 2"],
  ["/a", Buffer.of(0x92, 0x80), type("application/msgpack"), 400, "ends in the middle"],
  ["/a", '[{"n":1},{"time":"soon"}]', JSON_TYPE, 400, "soon"],
  ["/a?time=abc", "{}", JSON_TYPE, 400, "time parameter"],
  ["/a", "{}", type("text/plain"), 400, "json, ndjson or msgpack field"],
  ["/a", "--b\r\ncut", type("multipart/form-data; boundary=b"), 400, "multipart"],
  [`/${"t".repeat(5000)}`, "{}", JSON_TYPE, 400, "tag is longer"],
  ["/a", "{}".padEnd(2000), JSON_TYPE, 413, "body_size_limit"],
  [
    "/a",
    gzipSync("{}".padEnd(100_000)),
    type("application/json", { "content-encoding": "gzip" }),
    413,
    "decompression_size_limit",
  ],
])("refuses bad request %# with its cause, and takes nothing of it", async (path, body, headers, status, cause) => {
  const router = await start("body_size_limit 1k\ndecompression_size_limit 10k");
  expect(await router.post(path, body, headers)).toMatchObject({ status, body: expect.stringContaining(cause) });
  await router.post("/a", { good: true });
  expect(router.records()).toEqual([{ good: true }]);
});

test("answers a plain GET, but not one that carries events", async () => {
  const router = await start();
  const statusOf = async (path) => (await router.post(path, undefined, {}, "GET")).status;
  expect([await statusOf("/"), await statusOf("/a?json={}")]).toEqual([200, 400]);
});

test("adds the request's details, but never its credentials", async () => {
  const router = await start(
    "add_http_headers\nadd_query_params\nadd_remote_addr\nadd_tag_prefix in\n<auth>\nmethod bearer\ntoken sesame\n</auth>",
  );
  await router.post("/a?my-id=7", {}, { ...JSON_TYPE, "x-id": "9", authorization: "bearer sesame" });
  expect(router.events).toMatchObject([
    { tag: "in.a", record: { HTTP_X_ID: "9", QUERY_MY_ID: "7", REMOTE_ADDR: "127.0.0.1" } },
  ]);
  expect(router.events[0].json).not.toContain("sesame");
});

test("with <auth>, takes only requests with credentials", async () => {
  const router = await start("<auth>\nusername u\npassword p\n</auth>");
  const statuses = [];
  for (const authorization of ["", "Basic dTp4", "Basic dTpw"])
    statuses.push((await router.post("/a", {}, { ...JSON_TYPE, authorization })).status);
  expect({ statuses, events: router.events.length }).toEqual({ statuses: [401, 401, 200], events: 1 });
});

test("lets only the allowed origins post", async () => {
  const router = await start("cors_allow_origins https://*.shop.example\ncors_allow_credentials");
  const from = (origin) => router.post("/a", {}, { ...JSON_TYPE, origin });
  expect((await from("https://eu.shop.example")).headers).toMatchObject({
    "access-control-allow-origin": "https://eu.shop.example",
    "access-control-allow-credentials": "true",
  });
  expect((await from("https://shop.example.evil")).status).toBe(403);
  expect(router.events).toHaveLength(1);
});

test("answers 503 while a buffer is full, before any filter or store has seen the events, and other tags go on", async () => {
  const receiver = await httpReceiver(undefined, { down: true });
  const stuck = `<store>\n@type http\nendpoint ${receiver.url}\n<buffer>\ntotal_limit_size 10\nretry_max_interval 0.02\n</buffer>\n</store>`;
  const router = await start(
    "",
    `<match full>\n@type copy\n<store>\n@type capture\n</store>\n${stuck}\n</match>\n${CAPTURE}`,
  );
  expect((await router.post("/full", { n: 1 })).status).toBe(200);
  expect(await router.post("/full", { n: 2 })).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  expect((await router.post("/other", { n: 3 })).status).toBe(200);
  await receiver.up();
  await eventually(async () => expect((await router.post("/full", { n: 4 })).status).toBe(200));
  expect(router.records()).toEqual([{ n: 1 }, { n: 3 }, { n: 4 }]);
});

test("a form of millions of spaces needs no more heap than its size", async () => {
  const port = await freePort();
  await startCommand(`<source>\n@type http\nbind 127.0.0.1\nport ${port}\n</source>\n<match a>\n@type null\n</match>`, {
    env: { NODE_OPTIONS: "--max-old-space-size=64" },
  });
  expect((await post(port, "/a", `json={"a":"${"x+".repeat(4_000_000)}"}`, FORM)).status).toBe(200);
});

test("a connection that never sends a request is closed after keepalive_timeout", async () => {
  const port = await freePort();
  await startRouter(`<source>\n@type http\nbind 127.0.0.1\nport ${port}\nkeepalive_timeout 0.2\n</source>`);
  const socket = (await connect(port)).resume();
  await eventually(() => expect(socket.destroyed).toBe(true));
});
