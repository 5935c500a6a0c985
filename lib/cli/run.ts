// `router -c FILE`: runs a configuration until a signal stops it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { LOG_LEVELS } from "../base/log.ts";
import { ignore } from "../base/waiting.ts";
import { readInteger, readMode, readSize } from "../config/values.ts";
import { messageOf } from "../event/bad-input.ts";
import { logFile, readRotateAge } from "../runtime/log-file.ts";
import type { Router } from "../runtime/router.ts";
import { loadForProcess, serve } from "../runtime/serve.ts";
import { WORKER_ID } from "../runtime/supervisor.ts";
import { checked } from "./checked.ts";
import { acceptIdleFlags } from "./fluentd-flags.ts";
import { changeIdentity, detach, type ProcessFlags } from "./process-flags.ts";

interface RunFlags extends ProcessFlags {
  readonly config: string;
  readonly inlineConfig?: string;
  readonly configFileType?: string;
  readonly plugin?: string[];
  readonly dryRun?: boolean;
  readonly workers?: number;
  readonly withoutSource?: boolean;
  readonly log?: string;
  readonly logRotateAge?: ReturnType<typeof readRotateAge>;
  readonly logRotateSize?: number;
  readonly verbose: number;
  readonly quiet: number;
}

const count = (_: unknown, soFar: number) => soFar + 1;
const collect = (text: string, soFar: string[] = []) => [...soFar, text];

/** Fluentd reads `FLUENT_CONF`, and its images read `FLUENTD_CONF`, a name in their own folder. */
function usualConfig({ FLUENT_CONF, FLUENTD_CONF } = process.env): string {
  return FLUENT_CONF || (FLUENTD_CONF ? resolve("/fluentd/etc", FLUENTD_CONF) : "/etc/fluent/fluent.conf");
}

export function declareRun(program: Command): void {
  program
    .option("-c, --config <file>", "the configuration to run; YAML if its name ends in .yaml or .yml", usualConfig())
    .option("-i, --inline-config <text>", "directives to add to the file's, or - for standard input")
    .addOption(new Option("--config-file-type <type>", "the file's form").choices(["yaml", "yml", "guess"]))
    .addOption(new Option("--conf-encoding <name>").choices(["utf-8", "UTF-8"]).hideHelp())
    .option("-p, --plugin <folder>", "a folder of your own plugins; may be repeated", collect)
    .option("--dry-run", "check the configuration and exit, opening no socket and writing no file")
    .option(
      "--workers <count>",
      "how many processes share the work",
      checked((text) => readInteger(text, 1, 1024)),
    )
    .option("--without-source", "start no input, so that buffers only drain")
    .option("-o, --log <file>", "log to this file, in place of standard error")
    .option("--log-rotate-age <age>", "how many log files to keep, or daily, weekly or monthly", checked(readRotateAge))
    .option("--log-rotate-size <size>", "the size at which the log is rotated", checked(readSize))
    .option("-v, --verbose", "log more: -v for debug, -vv for trace", count, 0)
    .option("-q, --quiet", "log less: -q for warnings, -qq for errors", count, 0)
    .option("-d, --daemon <pid-file>", "go on in the background")
    .option("--user <name>", "become this user")
    .option("--group <name>", "become this group")
    .option("--umask <mask>", "the permissions that new files lack", checked(readMode));
  const notes = acceptIdleFlags(program);
  program.action((flags: RunFlags) => run(flags, notes));
}

function inlineText(stated: string | undefined): string | undefined {
  if (stated !== "-") return stated?.replaceAll("\\n", "\n");
  // Through the environment, as workers cannot read it again.
  process.env.ROUTER_INLINE_CONFIG ??= readFileSync(0, "utf8");
  return process.env.ROUTER_INLINE_CONFIG;
}

const toStandardError = (line: string) => void process.stderr.write(line);

/** A flag overrules `<system>`. */
function logWriter(flags: RunFlags, { services: { system, workerCount } }: Router): (line: string) => void {
  const {
    log: path = system.log.path,
    logRotateAge = system.log.rotate_age,
    logRotateSize = system.log.rotate_size,
  } = flags;
  if (!path || flags.dryRun) return toStandardError;
  const worker = workerCount > 1 ? (process.env[WORKER_ID] ?? "supervisor-0") : undefined;
  try {
    return logFile(path, { path, rotate_age: logRotateAge, rotate_size: logRotateSize }, worker);
  } catch (error) {
    throw new Error(`cannot log to ${path}`, { cause: error });
  }
}

async function run(flags: RunFlags, notes: ReadonlySet<string>): Promise<void> {
  const { verbose, quiet, plugin: pluginFolders = [] } = flags;
  // A closed pipe fails the write that meets it, and need not end the process as well.
  process.stdout.on("error", ignore);
  process.stderr.on("error", ignore);
  changeIdentity(flags);
  // Where the log goes is known only once the configuration is read.
  const early: string[] = [];
  let write = (line: string): void => void early.push(line);
  const level = Math.min(Math.max(LOG_LEVELS.indexOf("info") - verbose + quiet, 0), LOG_LEVELS.length - 1);
  const options = {
    configPath: flags.config,
    inlineConfig: inlineText(flags.inlineConfig),
    yaml: flags.configFileType?.startsWith("y"),
    pluginFolders: pluginFolders.map((folder) => resolve(folder)),
    workers: flags.workers,
    withoutSource: flags.withoutSource,
    logLevel: verbose || quiet ? LOG_LEVELS[level] : undefined,
    writeLog: (line: string) => write(line),
  };
  const router = await loadForProcess(options).catch((error: unknown) => {
    early.forEach(toStandardError);
    throw error;
  });
  write = logWriter(flags, router);
  if (flags.daemon && !flags.dryRun && (await detach(flags.daemon))) return;
  for (const line of early.splice(0)) write(line);
  if (!(WORKER_ID in process.env)) for (const note of notes) router.log.info(note);
  for (const folder of pluginFolders.filter((folder) => existsSync(folder)))
    if (readdirSync(folder).some((name) => name.endsWith(".rb")))
      router.log.warn("plugins that are written in Ruby cannot run here", { folder });
  if (flags.dryRun) return router.log.info("the configuration is sound");
  const { process_name } = router.services.system;
  if (process_name) process.title = process_name;
  await serve(router, options).catch((error: unknown) => {
    if (write !== toStandardError) router.log.error("the router could not run", { error: messageOf(error) });
    throw error;
  });
}
