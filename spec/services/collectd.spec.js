import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { CAPTURE, startRouter } from "../support/router.js";
import { freePort, HOST } from "../support/scratch.js";
import { socketSource } from "../support/sockets.js";
import { patiently, useServer } from "./support/programs.js";

const PORTS = { None: await freePort(), Sign: await freePort(), Encrypt: await freePort() };

await useServer({
  program: "collectd",
  source: "collectd-core from Debian",
  ready() {},
  command({ folder }) {
    const servers = Object.entries(PORTS).map(
      ([level, port]) =>
        `<Server "${HOST}" "${port}">\nSecurityLevel ${level}\nUsername ann\nPassword secret\n</Server>`,
    );
    const plugins = ["load", "memory", "network"].map((name) => `LoadPlugin ${name}`);
    const lines = ['Hostname "web"', "FQDNLookup false", `BaseDir "${folder}"`, "Interval 0.1", ...plugins];
    writeFileSync(
      join(folder, "collectd.conf"),
      `${[...lines, "<Plugin network>", ...servers, "</Plugin>"].join("\n")}\n`,
    );
    return { args: ["-f", "-C", "collectd.conf"] };
  },
});

test("conf/collectd.conf prints live measurements", async () => {
  const router = await startCommand(example("collectd.conf", { 25826: PORTS.None }));
  await patiently(() =>
    expect(router.stdout).toMatch(/{"host":"web".*"shortterm":[\d.]+,"midterm":[\d.]+,"longterm":[\d.]+}/),
  );
  expect(router.deadLetters()).toEqual([]);
});

test.each(["Sign", "Encrypt"])("reads collectd with SecurityLevel %s", async (level) => {
  const parse = `<parse>\n@type collectd\nsecurity_level ${level}\nauthfile %DIR%/auth\n</parse>`;
  const router = await startRouter(socketSource("udp", PORTS[level], `tag a\n${parse}`) + CAPTURE, {
    files: { auth: "ann: secret\n" },
  });
  const used = {
    host: "web",
    plugin: "memory",
    collectd_type: "memory",
    type_instance: "used",
    value: expect.any(Number),
  };
  await patiently(() => expect(router.records()).toContainEqual(used));
  expect(router.deadLetters()).toEqual([]);
});
