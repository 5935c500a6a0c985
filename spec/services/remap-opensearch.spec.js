import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { HOST } from "../support/scratch.js";
import { OPENSEARCH } from "./support/opensearch.js";
import { patiently, useServer } from "./support/programs.js";

const server = await useServer(OPENSEARCH);

const line = (request, status) =>
  `192.0.2.77 - - [31/Jan/2024:23:30:00 -0100] "${request}" ${status} 12 "-" "curl/8"\n`;

test("conf/remap-opensearch.conf indexes the requests of an access log", async () => {
  const files = {
    "access.log": `${line("GET /healthz HTTP/1.1", 200)}no request\n${line("POST /pay?card=1 HTTP/1.1", 502)}`,
  };
  const replacements = { "/var/log/nginx": "%DIR%", "localhost:9200": `${HOST}:${server.port}` };
  const router = await startCommand(example("remap-opensearch.conf", replacements), { files });
  await patiently(async () => {
    const { hits } = await (await fetch(`${server.url}/access-2024.02.01/_search`)).json();
    expect(hits.hits.map(({ _source }) => _source)).toEqual([
      {
        "@timestamp": expect.stringMatching(/^2024-02-01T00:30:00/),
        client: "192.0.2.0",
        method: "POST",
        path: "/pay",
        status: 502,
        size: 12,
        referer: "-",
        agent: "curl/8",
        outcome: "failure",
      },
    ]);
  });
  expect(await router.stop()).toBe(0);
  expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining("failed parsing log line") }]);
});
