// `router -c FILE`: runs a configuration until a signal stops it.
import type { Command } from "commander";
import { LOG_LEVELS } from "../base/log.ts";
import { ignore } from "../base/waiting.ts";
import { readInteger } from "../config/values.ts";
import { loadForProcess, serve } from "../runtime/serve.ts";

interface RunFlags {
  readonly config: string;
  readonly dryRun?: boolean;
  readonly workers?: number;
  readonly verbose: number;
  readonly quiet: number;
}

const count = (_: unknown, soFar: number) => soFar + 1;

export function declareRun(program: Command): void {
  program
    .option("-c, --config <file>", "the configuration to run", "/etc/fluent/fluent.conf")
    .option("--dry-run", "check the configuration and exit, opening no socket and writing no file")
    .option("--workers <count>", "how many processes share the work", (text) => readInteger(text, 1, 1024))
    .option("-v, --verbose", "log more: -v for debug, -vv for trace", count, 0)
    .option("-q, --quiet", "log less: -q for warnings, -qq for errors", count, 0)
    .action(run);
}

async function run({ config, dryRun, verbose, quiet, workers }: RunFlags): Promise<void> {
  // A closed pipe fails the write that meets it, and need not end the process as well.
  process.stdout.on("error", ignore);
  process.stderr.on("error", ignore);
  const level = Math.min(Math.max(LOG_LEVELS.indexOf("info") - verbose + quiet, 0), LOG_LEVELS.length - 1);
  const options = { configPath: config, logLevel: verbose || quiet ? LOG_LEVELS[level] : undefined, workers };
  const router = await loadForProcess(options);
  if (dryRun) {
    router.log.info("the configuration is sound");
    return;
  }
  const { process_name } = router.services.system;
  if (process_name) process.title = process_name;
  await serve(router, options);
}
