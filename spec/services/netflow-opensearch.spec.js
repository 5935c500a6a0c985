import { expect, test } from "vitest";
import { PROJECT, startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { EXPORTED, ipfix, set, u16, u32, u64, v5 } from "../support/netflow.js";
import { freePort, HOST } from "../support/scratch.js";
import { sendDatagrams } from "../support/sockets.js";
import { OPENSEARCH } from "./support/opensearch.js";
import { patiently, useServer } from "./support/programs.js";

const server = await useServer(OPENSEARCH);

const ask = async (path) => (await fetch(`${server.url}/netflow-2023.11.14/${path}`)).json();

test("the template of conf/netflow.conf types addresses and times, and lets a huge counter in", async () => {
  const port = await freePort();
  await startCommand(
    example("netflow.conf", { 2055: port, "localhost:9200": `${HOST}:${server.port}`, "conf/": `${PROJECT}/conf/` }),
  );
  const record = set(256, u32(0x20010db8, 0, 0, 1), u64(EXPORTED * 1000, 2n ** 64n - 1n), "eth0");
  await sendDatagrams(port, v5(1000), ipfix([set(2, u16(256, 4, 27, 16, 152, 8, 1, 8, 82, 4)), record]));
  await patiently(async () => expect((await ask("_count")).count).toBe(2));
  expect((await ask("_mapping"))["netflow-2023.11.14"].mappings.properties.netflow.properties).toMatchObject({
    ipv4_src_addr: { type: "ip" },
    sourceIPv6Address: { type: "ip" },
    first_switched: { type: "date" },
    flowStartMilliseconds: { type: "date" },
    in_bytes: { type: "long" },
    interfaceName: { type: "keyword" },
  });
});
