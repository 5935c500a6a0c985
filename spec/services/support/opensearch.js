import { chmodSync, cpSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, HOST } from "../../support/scratch.js";
import { findProgram } from "./programs.js";

const NOBODY = 65_534;

export const OPENSEARCH = {
  program: "opensearch",
  source: "opensearch from conda-forge",
  async command({ program, folder, port }) {
    const config = join(folder, "config");
    cpSync(join(realpathSync(program), "../../config"), config, { recursive: true });
    // The stock options log garbage collection into the installation, which is not ours to write in.
    const options = join(config, "jvm.options");
    writeFileSync(options, readFileSync(options, "utf8").replaceAll(/^.*gc\.log.*$/gm, ""));
    mkdirSync(join(folder, "tmp"));
    for (const path of [folder, config, join(folder, "tmp")]) chmodSync(path, 0o777);
    const settings = {
      "discovery.type": "single-node",
      "network.host": HOST,
      "http.port": port,
      "transport.port": await freePort(),
      "path.data": join(folder, "data"),
      "path.logs": join(folder, "logs"),
      "cluster.routing.allocation.disk.threshold_enabled": false,
    };
    return {
      args: Object.entries(settings).map(([name, value]) => `-E${name}=${value}`),
      env: {
        OPENSEARCH_PATH_CONF: config,
        OPENSEARCH_TMPDIR: join(folder, "tmp"),
        OPENSEARCH_JAVA_HOME: join(realpathSync(findProgram("java", "openjdk from conda-forge")), "../.."),
        // The quick compiler alone: a short-lived server never earns back what the other one costs.
        OPENSEARCH_JAVA_OPTS: "-XX:TieredStopAtLevel=1",
      },
      // OpenSearch refuses to run as root.
      ...(process.getuid() === 0 && { uid: NOBODY, gid: NOBODY }),
    };
  },
  async ready({ url }) {
    const reply = await fetch(`${url}/_cluster/health?wait_for_status=yellow&timeout=1s`);
    if (!reply.ok) throw new Error(await reply.text());
  },
};
