import { expect, test } from "vitest";
import { forwardSender, httpReceiver, post } from "../../support/peers.js";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST, writeFiles } from "../../support/scratch.js";

const source = (type, port, more = "") => `<source>\n@type ${type}\nbind ${HOST}\nport ${port}\n${more}\n</source>\n`;
const marking = (version) =>
  `<filter **>\n@type record_transformer\n<record>\nversion ${version}\n</record>\n</filter>\n`;
const http = (url, buffer = "") =>
  `<match **>\n@type http\nendpoint ${url}\n<buffer>\n${buffer}\n</buffer>\n</match>\n`;

function reload(router, config) {
  router.write(config);
  return router.router.reload();
}

test("an unchanged source keeps its connections, and a changed filter takes effect", async () => {
  const port = await freePort();
  const router = await startRouter(source("forward", port) + marking("old") + CAPTURE);
  const sender = await forwardSender(port);
  await sender.send(["app", 1, {}, { chunk: "a" }]);
  await reload(router, source("forward", port) + marking("new") + CAPTURE);
  expect(await sender.send(["app", 1, {}, { chunk: "b" }])).toEqual({ ack: "b" });
  expect(router.records()).toEqual([{ version: "old" }, { version: "new" }]);
});

test("under load, changing both the source and the output refuses no request and loses no event", async () => {
  const [port, receiver] = [await freePort(), await httpReceiver()];
  const config = (n) =>
    source("http", port, `body_size_limit ${n + 1}m`) + http(receiver.url, `flush_interval 0.0${n + 1}`);
  const router = await startRouter(config(0));
  let reloading = true;
  let sent = 0;
  const load = async () => {
    while (reloading) expect((await post(port, "/app", { n: sent++ })).status).toBe(200);
  };
  const senders = [load(), load(), load()];
  for (let n = 1; n < 6; n++) await reload(router, config(n));
  reloading = false;
  await Promise.all(senders);
  await eventually(() =>
    expect(
      receiver
        .records()
        .map(({ n }) => n)
        .sort((a, b) => a - b),
    ).toEqual([...Array(sent).keys()]),
  );
});

test.each(["", "@type memory"])("a changed output takes over the backlog (%j)", async (type) => {
  const [wrong, right] = [await httpReceiver(undefined, { down: true }), await httpReceiver()];
  const router = await startRouter(PROBE + http(wrong.url, type));
  await router.emit("app", { n: 1 });
  await reload(router, PROBE + http(right.url, type));
  await eventually(() => expect(right.records()).toEqual([{ n: 1 }]));
});

test.each([
  ["remap", "@type remap\nfile %DIR%/code.mjs", (version) => `.version = "${version}"`],
  [
    "script",
    "@type script\nfile %DIR%/code.mjs",
    (version) => `export default (event) => event.set("version", "${version}")`,
  ],
  [
    "grok",
    "@type parser\nkey_name text\n<parse>\n@type grok\ngrok_pattern %{MINE:version}\ncustom_pattern_path %DIR%/code.mjs\n</parse>",
    (version) => `MINE ${version}`,
  ],
])("an edit of the file that %s reads takes effect, though its section is unchanged", async (_, body, code) => {
  const router = await startRouter(`${PROBE}<filter **>\n${body}\n</filter>\n${CAPTURE}`, {
    files: { "code.mjs": code("old") },
  });
  await router.emit("app", { text: "old new" });
  writeFiles(router.folder, { "code.mjs": code("new") });
  await router.router.reload();
  await router.emit("app", { text: "old new" });
  expect(router.records()).toMatchObject([{ version: "old" }, { version: "new" }]);
});

test("an output that is removed is flushed first", async () => {
  const receiver = await httpReceiver();
  const router = await startRouter(PROBE + http(receiver.url));
  await router.emit("app", { n: 1 });
  await reload(router, PROBE + CAPTURE);
  expect(receiver.records()).toEqual([{ n: 1 }]);
});

test.each([
  ["a mistake", () => "<match a>\n@type nothing\n</match>\n", "no output plugin called nothing"],
  ["a port that is taken", (taken) => source("http", taken), "EADDRINUSE"],
  [
    "a buffer that cannot be made",
    () => http("http://127.0.0.1:9", "path %DIR%/test.conf/buffer"),
    "cannot keep a buffer",
  ],
])("a file with %s leaves the old one in force, and says why", async (_, fault, why) => {
  const [port, receiver] = [await freePort(), await httpReceiver()];
  const router = await startRouter(PROBE + source("http", port) + marking("old") + CAPTURE);
  await expect(reload(router, PROBE + marking("new") + fault(receiver.port))).rejects.toThrow(why);
  await router.emit("app", {});
  await post(port, "/app", {});
  expect(router.records()).toEqual([{ version: "old" }, { version: "old" }]);
  expect(router.log.join()).toMatch(new RegExp(`old one stays in force.*${why}`));
});
