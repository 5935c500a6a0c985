import { describe, expect, test } from "vitest";
import { outputContract } from "../../support/output-contract.js";
import { httpReceiver } from "../../support/peers.js";
import { PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

outputContract(
  "http",
  async () => {
    const receiver = await httpReceiver(({ body }) => (body.includes("poison") ? 400 : 200));
    return {
      port: receiver.port,
      section: (port) => `@type http\nendpoint http://127.0.0.1:${port}/\nread_timeout 0.5`,
      stored: receiver.records,
    };
  },
  { poison: { poison: true } },
);

const config = (endpoint, more = "", keys = "") =>
  `${PROBE}<match **>\n@type http\nendpoint ${endpoint}\n${more}\n<buffer ${keys}>\nflush_mode immediate\nretry_wait 0.01\n</buffer>\n</match>`;

async function firstRequest(path, more, { keys, tag = "app", records = [{ n: 1 }, { n: 2 }] } = {}) {
  const receiver = await httpReceiver();
  await (await startRouter(config(receiver.url + path, more, keys))).emit(tag, records);
  await eventually(() => expect(receiver.requests).not.toEqual([]));
  return receiver.requests[0];
}

test("sends JSON lines by default", async () => {
  expect(await firstRequest("/in?a=1")).toMatchObject({
    method: "POST",
    url: "/in?a=1",
    body: '{"n":1}\n{"n":2}\n',
    headers: { "content-type": "application/x-ndjson" },
  });
});

test("sends a gzipped array with headers and credentials", async () => {
  const request = await firstRequest(
    "/",
    'json_array true\ncompress gzip\nhttp_method put\nheaders {"X-A":"b"}\n<auth>\nusername u\npassword p\n</auth>',
  );
  expect(JSON.parse(request.body)).toEqual([{ n: 1 }, { n: 2 }]);
  expect(request).toMatchObject({
    method: "PUT",
    headers: {
      "content-type": "application/json",
      "content-encoding": "gzip",
      "x-a": "b",
      authorization: "Basic dTpw",
    },
  });
});

test("goes through a proxy", async () => {
  const proxy = await httpReceiver();
  await (await startRouter(config("http://127.0.0.1:9/in", `proxy ${proxy.url}`))).emit("app", { n: 1 });
  await eventually(() => expect(proxy.requests).toMatchObject([{ url: "http://127.0.0.1:9/in", body: '{"n":1}\n' }]));
});

test("names the setting when it times out", async () => {
  const receiver = await httpReceiver(() => new Promise(() => {}));
  const router = await startRouter(config(receiver.url, "read_timeout 0.05"));
  await router.emit("app", { n: 1 });
  await eventually(() => expect(router.log.join()).toMatch(/timed out after 0.05 s waiting for .*read_timeout/));
});

test("with retryable_response_codes, another status makes dead letters", async () => {
  const receiver = await httpReceiver(() => 404);
  const router = await startRouter(config(receiver.url, "retryable_response_codes 503"));
  await router.emit("app", [{ n: 1 }, { n: 2 }]);
  await eventually(() =>
    expect(router.deadLetters()).toMatchObject([{ reason: "the server answered 404" }, { record: { n: 2 } }]),
  );
});

describe("a sender's text in a placeholder", () => {
  test("stays inside its part of the URL and its header", async () => {
    const records = [{ who: "a/b?c=@evil#\r\nX-Evil: 1" }];
    const request = await firstRequest("/${who}/x", 'headers_from_placeholders {"X-Who":"${who}"}', {
      keys: "who",
      records,
    });
    expect(request.url).toBe("/a%2Fb%3Fc%3D%40evil%23%0D%0AX-Evil%3A%201/x");
    expect(request.headers["x-who"]).toBe("a/b?c=@evil#%0D%0AX-Evil: 1");
    expect(request.headers["x-evil"]).toBeUndefined();
  });

  test("cannot climb the path", async () => {
    const receiver = await httpReceiver();
    const router = await startRouter(config(`${receiver.url}/tenants/\${who}/in`, "", "who"));
    await router.emit("app", { who: ".." });
    await eventually(() => expect(router.deadLetters()).toMatchObject([{ record: { who: ".." } }]));
    expect(receiver.requests).toEqual([]);
  });

  test("chooses a host only among allowed_hosts", async () => {
    expect(await refusalOf(config("http://${tag}/", "", "tag"))).toContain("allowed_hosts");
    const receiver = await httpReceiver();
    const router = await startRouter(config(`http://\${tag}:${receiver.port}/`, "allowed_hosts 127.0.0.1", "tag"));
    await router.emit("127.0.0.1", { n: 1 });
    await router.emit("127.0.0.2", { n: 2 });
    await eventually(() =>
      expect(router.deadLetters()).toMatchObject([
        { record: { n: 2 }, reason: expect.stringContaining("not in allowed_hosts") },
      ]),
    );
    await eventually(() => expect(receiver.records()).toEqual([{ n: 1 }]));
  });

  test("needs its chunk key", async () => {
    expect(await refusalOf(config("http://127.0.0.1/${level}"))).toContain("<buffer level>");
  });
});
