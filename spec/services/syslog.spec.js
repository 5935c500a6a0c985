import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CAPTURE, startRouter } from "../support/router.js";
import { freePort, HOST } from "../support/scratch.js";
import { socketSource, startListening } from "../support/sockets.js";
import { findProgram, patiently, useServer } from "./support/programs.js";

const body = (protocol) => `tag sys\n<transport ${protocol}>\n</transport>\n<parse>\nmessage_format auto\n</parse>`;
const MESSAGE = "Grüße: 東京 [1]";

const logger = (port, flags) =>
  promisify(execFile)(findProgram("logger", "bsdutils from Debian"), [
    ...`--server ${HOST} --port ${port} --priority local3.warning --tag shop --id=42 ${flags}`.split(" "),
    MESSAGE,
  ]);

const EVENT = { tag: "sys.local3.warn", record: { ident: "shop", pid: "42", message: MESSAGE } };

test.each([
  ["udp", "--rfc3164"],
  ["udp", "--rfc5424"],
  ["tcp", "--rfc3164"],
  ["tcp", "--rfc5424"],
  ["tcp", "--rfc5424 --octet-count"],
])("logger over %s with %s", async (protocol, flags) => {
  const router = await startListening("syslog", body(protocol));
  await logger(router.port, `--${protocol} ${flags}`);
  await patiently(() => expect(router.events).toMatchObject([EVENT]));
});

const RELAYS = [
  { protocol: "udp", more: "", port: await freePort() },
  { protocol: "tcp", more: 'template="RSYSLOG_ForwardFormat"', port: await freePort() },
  {
    protocol: "tcp",
    more: 'template="RSYSLOG_SyslogProtocol23Format" TCP_Framing="octet-counted"',
    port: await freePort(),
  },
];

const rsyslog = await useServer({
  program: "rsyslogd",
  source: "rsyslog from Debian",
  command({ folder, port }) {
    const actions = RELAYS.map(
      (relay) =>
        `action(type="omfwd" target="${HOST}" port="${relay.port}" protocol="${relay.protocol}" ${relay.more})`,
    );
    const ruleset = `ruleset(name="relay") {\n${actions.join("\n")}\n}`;
    const input = `module(load="imtcp")\ninput(type="imtcp" address="${HOST}" port="${port}" ruleset="relay")`;
    writeFileSync(join(folder, "rsyslog.conf"), `${input}\n${ruleset}\n`);
    return { args: ["-n", "-f", join(folder, "rsyslog.conf"), "-i", "NONE"] };
  },
});

test("rsyslog relays in its traditional, its precise and its counted format", async () => {
  const router = await startRouter(
    RELAYS.map(({ protocol, port }) => socketSource("syslog", port, body(protocol))).join("") + CAPTURE,
  );
  await logger(rsyslog.port, "--tcp --rfc3164");
  await patiently(() => expect(router.events).toHaveLength(RELAYS.length));
  for (const { tag, record } of router.events)
    expect({ tag, record: { ...record, message: record.message.trimStart() } }).toMatchObject(EVENT);
});
