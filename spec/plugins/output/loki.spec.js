import { describe, expect, test } from "vitest";
import { postToExample } from "../../support/examples.js";
import { lokiServer } from "../../support/loki-server.js";
import { outputContract } from "../../support/output-contract.js";
import { PROBE, startRouter, T0 } from "../../support/router.js";
import { eventually, HOST, writeFiles } from "../../support/scratch.js";

async function start(settings, { keys = "", files } = {}) {
  const server = await lokiServer();
  const buffer = `<buffer ${keys}>\nflush_mode immediate\nretry_wait 0.01\n</buffer>`;
  const router = await startRouter(
    `${PROBE}<match **>\n@type loki\nurl ${server.url}/\n${settings}\n${buffer}\n</match>`,
    { files },
  );
  const settled = (count) =>
    eventually(() => expect(server.entries().length + router.deadLetters().length).toBe(count));
  return { server, router, settled };
}

async function send(settings, records, options) {
  const { server, router, settled } = await start(settings, options);
  await router.emit("app", records);
  await settled(records.length);
  return { server, entries: server.entries(), reasons: router.deadLetters().map(({ reason }) => reason) };
}

outputContract(
  "loki",
  async () => {
    const server = await lokiServer();
    return {
      port: server.port,
      section: (port) => `@type loki\nurl http://${HOST}:${port}\nline_format json\nrequest_timeout 0.5`,
      stored: () => server.entries().map(({ line }) => JSON.parse(line)),
    };
  },
  { exactlyOnce: true, poison: { long: "x".repeat(300_000) } },
);

test("conf/loki.conf works", async () => {
  const server = await lokiServer();
  await postToExample("loki.conf", { "http://localhost:3100": server.url }, { level: "info", message: "hello" });
  await eventually(() =>
    expect(server.entries()).toMatchObject([{ labels: { job: "app", level: "info" }, line: '{"message":"hello"}' }]),
  );
});

test.each([
  ["", { a: 1, b: "two words", c: null, d: { e: [1] }, f: "é" }, 'a=1 b="two words" c= d="{\\"e\\":[1]}" f=é'],
  ["", { "a b=": 'x"\nadmin=true', path: "C:\\logs" }, 'a_b_="x\\"\nadmin=true" path=C:\\logs'],
  ["line_format json\nremove_keys a, $.b.c", { a: 1, b: { c: 2, d: 2n ** 63n } }, '{"b":{"d":9223372036854775808}}'],
  ["drop_single_key true\nremove_keys a", { a: 1, log: 'say "hi"' }, 'say "hi"'],
  ["drop_single_key true", { log: { a: 1 } }, '{"a":1}'],
  ["drop_single_key true", { a: 1, b: 2 }, "a=1 b=2"],
])("with %j, record %# is its line", async (settings, record, line) => {
  const { entries } = await send(settings, [record]);
  expect(entries).toEqual([{ labels: { job: "router" }, time: "1700000000000000000", line }]);
});

test("labels come from the record, from Kubernetes and from the settings, in rising rank", async () => {
  const settings = `extra_labels {"env":"prod"}\nextract_kubernetes_labels true\nremove_keys kubernetes
    <label>\nhttp.status $.http.status\nenv\n</label>\n<label>\nlevel\n</label>`;
  const kubernetes = { labels: { "app.kubernetes.io/name": "web", "9lives": "yes" } };
  const { entries } = await send(settings, [
    { http: { status: 200 }, level: 'a"b', env: "test", kubernetes },
    { level: "", n: 2 },
  ]);
  expect(entries.map(({ labels, line }) => [labels, line])).toEqual([
    [{ http_status: "200", level: 'a"b', env: "prod", app_kubernetes_io_name: "web", _9lives: "yes" }, "http={}"],
    [{ env: "prod" }, "n=2"],
  ]);
});

test("a stream is sent in the order of time, and a repeated line survives both Loki and a retry", async () => {
  const { server, router, settled } = await start("compress gzip");
  server.interfere = () => (server.requests.length === 1 ? 429 : undefined);
  const late = { ...T0, nanoseconds: 999_999_999 };
  for (const [time, a] of [
    [late, 1],
    [T0, 2],
    [late, 3],
    [late, 1],
  ])
    router.probe.events.add("app", time, { a });
  await router.probe.submit();
  await settled(4);
  expect(server.entries().map(({ time, line }) => `${time} ${line}`)).toEqual([
    "1700000000000000000 a=2",
    "1700000000999999999 a=1",
    "1700000000999999999 a=3",
    "1700000001000000002 a=1",
  ]);
  expect(server.requests[1].body).toBe(server.requests[0].body);
});

describe("failures", () => {
  test("one bad record among 10,000 is a dead letter with Loki's reason", async () => {
    const records = Array.from({ length: 10_000 }, (_, n) => (n === 6543 ? { n, text: "x".repeat(300_000) } : { n }));
    const { entries, reasons } = await send("", records);
    expect(new Set(entries.map(({ line }) => line)).size).toBe(9999);
    expect(reasons).toEqual([expect.stringContaining("Max entry size")]);
  });

  test("a request that is too large for Loki's insides is split", async () => {
    const { server, router, settled } = await start("");
    const body = "rpc error: code = ResourceExhausted desc = grpc: received message larger than max (5 vs. 4)";
    server.interfere = (request) => (request.body.length > 150 ? { status: 500, body } : undefined);
    await router.emit(
      "app",
      Array.from({ length: 8 }, (_, n) => ({ n })),
    );
    await settled(8);
    expect(router.deadLetters()).toEqual([]);
  });
});

describe("headers", () => {
  test("the tenant may come from the record, but only if Loki allows its name", async () => {
    const { entries, reasons } = await send("tenant ${team}", [{ team: "a" }, { team: "a|b" }, { team: "c" }], {
      keys: "team",
    });
    expect(entries.map(({ tenant }) => tenant)).toEqual(["a", "c"]);
    expect(reasons).toEqual([expect.stringContaining('the tenant "a|b"')]);
  });

  test("hold a user and custom ones", async () => {
    const { server } = await send('username me\npassword pw\ncustom_headers {"X-A":"b"}', [{ a: 1 }]);
    expect(server.requests[0].headers).toMatchObject({ authorization: "Basic bWU6cHc=", "x-a": "b" });
  });

  test("follow the token's file, however it was saved", async () => {
    const { server, router, settled } = await start("bearer_token_file %DIR%/token", {
      files: { token: "\ufeffone\r\n" },
    });
    await router.emit("app", { n: 1 });
    await settled(1);
    writeFiles(router.folder, { token: "two" });
    await router.emit("app", { n: 2 });
    await settled(2);
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer one", "Bearer two"]);
  });

  test("an empty token file stops the start", async () => {
    await expect(start("bearer_token_file %DIR%/token", { files: { token: "\n" } })).rejects.toThrow(
      "must hold one token",
    );
  });
});
