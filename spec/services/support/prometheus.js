import { spawnSync } from "node:child_process";
import { HOST, writeFiles } from "../../support/scratch.js";
import { findProgram, useServer } from "./programs.js";

const SOURCE = "prometheus from Debian";

/** A Prometheus that scrapes one port every second. `more` is added to its configuration. */
export function usePrometheus(scraped, more = {}) {
  return useServer({
    program: "prometheus",
    source: SOURCE,
    command({ folder, port }) {
      const job = { job_name: "router", scrape_interval: "1s", static_configs: [{ targets: [`${HOST}:${scraped}`] }] };
      writeFiles(folder, { "prometheus.yml": JSON.stringify({ scrape_configs: [job], ...more }) });
      return {
        args: ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${HOST}:${port}`],
      };
    },
  });
}

export function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync(findProgram("promtool", SOURCE), args, { input, encoding: "utf8" });
  return { status, output: stdout + stderr };
}
