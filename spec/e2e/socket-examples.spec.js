import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { encode } from "@msgpack/msgpack";
import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { eventually, freePort } from "../support/scratch.js";
import { sendDatagrams, sendStream, tcpReceiver } from "../support/sockets.js";

test("conf/syslog.conf writes a file for each host and day", async () => {
  const port = await freePort();
  const router = await startCommand(example("syslog.conf", { 5140: port }));
  await sendDatagrams(port, "<14>1 2023-11-14T12:00:00Z web shop - - - by UDP");
  await sendStream(port, "<38>1 2023-11-14T12:00:01Z ../db sshd - - - by TCP\n");
  expect(await router.stop()).toBe(0);
  const logs = join(router.folder, "logs");
  expect(readdirSync(logs).sort()).toEqual(["__", "web"]);
  expect(readFileSync(join(logs, "web/syslog.20231114.log"), "utf8")).toMatch(/\tsystem.user.info\t.*by UDP/);
  expect(readFileSync(join(logs, "__/db/syslog.20231114.log"), "utf8")).toMatch(/\tsystem.auth.info\t.*by TCP/);
});

test("conf/graphite.conf relays metrics", async () => {
  const [port, carbon] = [await freePort(), await tcpReceiver()];
  const router = await startCommand(
    example("graphite.conf", { "port 2013": `port ${port}`, "port 2003\n": `port ${carbon.port}\n` }),
  );
  await sendStream(port, "web.requests 42 1700000000\n");
  expect(await router.stop()).toBe(0);
  expect(carbon.received).toEqual(["relayed.web.requests 42.0 1700000000\n"]);
});

test("conf/codecs.conf prints EDN, MessagePack and forward messages", async () => {
  const ports = { 5171: await freePort(), 5172: await freePort(), 5173: await freePort() };
  const lines = Object.entries(ports).map(([stated, port]) => [`port ${stated}`, `port ${port}`]);
  const router = await startCommand(example("codecs.conf", Object.fromEntries(lines)));
  await sendStream(ports[5171], '{:from "edn"}\n');
  await sendDatagrams(ports[5172], encode({ from: "msgpack" }));
  await sendStream(ports[5173], encode(["app.own", 1, { from: "fluent" }]));
  const expected = ['"from" => "edn"', '"from" => "msgpack"', '"from" => "fluent"', '"tag" => "app.own"'];
  await eventually(() => expect(expected.filter((text) => !router.stdout.includes(text))).toEqual([]));
});

test.each([
  ["log4j.conf", 4560, sendStream, '{"loggerName":"shop","message":"hello"}', '"logger_name":"shop"'],
  ["collectd.conf", 25826, sendDatagrams, Buffer.from("\x01\0\0\x0ahello\0", "latin1"), '"message":"hello"'],
])("conf/%s prints an event", async (name, stated, send, message, printed) => {
  const port = await freePort();
  const router = await startCommand(example(name, { [stated]: port }));
  await send(port, message);
  await eventually(() => expect(router.stdout).toContain(printed));
});
