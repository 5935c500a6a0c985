import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { eventually, HOST } from "../support/scratch.js";
import { useServer } from "./support/programs.js";

const nginx = await useServer({
  program: "nginx",
  source: "nginx-light from Debian",
  command({ folder, port }) {
    // The lines that the example's own comment asks for.
    const logging = example("nginx-json.conf", { "/var/log/nginx": folder }).match(/(?<=^# {3}).*/gm);
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
    const server = `server {
      listen ${HOST}:${port};
      location /direct { return 200 "hello"; }
      location /proxied { proxy_pass http://${HOST}:${port}/direct; }
    }`;
    const http = [...logging, ...temporary, server].join("\n");
    writeFileSync(
      join(folder, "nginx.conf"),
      `daemon off; master_process off; pid nginx.pid; events {} http { ${http} }`,
    );
    return { args: ["-p", folder, "-c", "nginx.conf", "-e", "stderr"] };
  },
});

beforeAll(async () => {
  const headers = { "user-agent": 'a "quoted" agent', "x-forwarded-for": "192.0.2.1, 192.0.2.2" };
  await (await fetch(`${nginx.url}/proxied`, { headers })).text();
});

const follow = (replacements) =>
  startCommand(example("nginx-json.conf", { "/var/log/nginx": nginx.folder, ...replacements }));

test("conf/nginx-json.conf reads requests with and without an upstream", async () => {
  const router = await follow();
  const request = {
    client: { ip: HOST, forwarded_for: ["192.0.2.1", "192.0.2.2"] },
    method: "get",
    status: 200,
    size: 5,
    responsetime: expect.any(Number),
    agent: 'a "quoted" agent',
  };
  await eventually(() =>
    expect(router.stdout.match(/{.*}/g).map((json) => JSON.parse(json))).toEqual([
      { ...request, url: "/direct", upstreamtime: null },
      { ...request, url: "/proxied", upstreamtime: expect.any(Number) },
    ]),
  );
  expect(router.deadLetters()).toEqual([]);
});

test("without dash_as_null, the dead letter names it", async () => {
  const router = await follow({ "dash_as_null true": "" });
  await eventually(() =>
    expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining("dash_as_null") }]),
  );
});
