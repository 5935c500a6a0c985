import dgram from "node:dgram";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { forwardReceiver } from "../../support/peers.js";
import { PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually, HOST, writeFiles } from "../../support/scratch.js";

const discovering = (body) =>
  `${PROBE}<match **>\n@type forward\n<service_discovery>\n${body}\n</service_discovery>\n<buffer>\nflush_mode immediate\nretry_wait 0.05\n</buffer>\n</match>`;

const reaches = (router, receiver) =>
  eventually(async () => {
    await router.emit("app", { n: 1 });
    expect(receiver.records()).not.toEqual([]);
  });

const words = (...numbers) => Buffer.from(Uint16Array.from(numbers).buffer).swap16();
const TARGET = Buffer.from("\x04node\x04test\0");

/** Answers every SRV question with `node.test` and the port of the moment, and every other with loopback. */
async function dnsServer(portOf) {
  const socket = dgram.createSocket("udp4").on("message", (query, { port, address }) => {
    const end = query.indexOf(0, 12) + 5;
    const type = query.readUInt16BE(end - 4);
    const data =
      type === 33 ? Buffer.concat([words(1, 0, portOf()), TARGET]) : Buffer.from(HOST.split(".").map(Number));
    const header = words(query.readUInt16BE(0), 0x8180, 1, 1, 0, 0);
    const answer = [header, query.subarray(12, end), words(0xc00c, type, 1, 0, 0, data.length), data];
    socket.send(Buffer.concat(answer), port, address);
  });
  await once(socket.bind(0, HOST), "listening");
  onTestFinished(() => socket.close());
  return `${HOST}:${socket.address().port}`;
}

test("static services are servers", async () => {
  const receiver = await forwardReceiver();
  const service = `<service>\nhost ${HOST}\nport ${receiver.port}\n</service>`;
  await reaches(await startRouter(discovering(`@type static\n${service}`)), receiver);
});

test("follows a file, in YAML or JSON", async () => {
  const [first, second] = [await forwardReceiver(), await forwardReceiver()];
  const files = { "sd.yaml": `\ufeff- host: ${HOST}\r\n  port: ${first.port}\r\n` };
  const router = await startRouter(discovering("@type file\npath %DIR%/sd.yaml"), { files });
  await reaches(router, first);
  writeFiles(router.folder, {
    "sd.yaml": JSON.stringify([{ host: HOST, port: second.port, weight: null, standby: false }]),
  });
  await reaches(router, second);
});

test("follows SRV records", async () => {
  const receivers = [await forwardReceiver(), await forwardReceiver()];
  const dns = await dnsServer(() => receivers[0].port);
  const srv = `@type srv\nservice logs\nhostname example.test\ndns_server_host ${dns}\ninterval 0.05`;
  const router = await startRouter(discovering(srv));
  await reaches(router, receivers[0]);
  receivers.shift();
  await reaches(router, receivers[0]);
});

test("a bad file is refused without quoting it", async () => {
  const refusal = (text) => refusalOf(discovering("@type file\npath %DIR%/sd.yaml"), { files: { "sd.yaml": text } });
  expect(await refusal("- port: 1")).toContain("a server has no host");
  const broken = await refusal('- password: "hush\n  host: [');
  expect(broken).toMatch(/cannot be read: line \d/);
  expect(broken).not.toContain("hush");
});
