// The `<system>` section.
import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { LOG_LEVELS } from "../base/log.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { logFileParams } from "./log-file.ts";
import { DEFAULT_LOG_STYLE } from "./logger.ts";

const RUBY_ONLY = "It is about Ruby.";
const ALREADY_RARE = "A message that can repeat is written at most once in ten seconds.";

function readEndpoint(text: string): { bind: string; port: number } {
  const [, inBrackets, host, port] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(text.trim()) ?? [];
  if (!port) throw new Error("it must be an address and a port, such as 127.0.0.1:24444");
  return { bind: inBrackets ?? host ?? "", port: Number(port) };
}

export const systemParams = {
  root_dir: param.name("The folder for buffers, positions and dead letters.").optional(),
  workers: param.integer("How many processes share the work.", 1, 1024).default(1),
  restart_worker_interval: param.duration("How long to wait before replacing a worker that has crashed.").default(0.5),
  rpc_endpoint: param.custom("host:port", "Where to take requests to reload, flush and stop.", readEndpoint).optional(),
  log_level: param.choice("The least important level that is logged.", LOG_LEVELS).default("info"),
  shutdown_timeout: param.duration("How long a stop may spend on flushing.").default(8),
  process_name: param.string("The process's title.").optional(),
  without_source: param.boolean("Starts no input, so that buffers only drain.").default(false),
  file_permission: param.mode("The mode of files that outputs make.").optional(),
  dir_permission: param.mode("The mode of folders that outputs make.").optional(),
  config_include_dir: param
    .string("A folder whose files are read after this one: by default conf.d, for a file in /etc/fluent.")
    .optional(),
  log: param.section("The router's own log.", {
    format: param
      .choice("Fluentd's line format, or a JSON object on each line.", ["text", "json"])
      .default(DEFAULT_LOG_STYLE.format),
    time_format: param.string("A strftime pattern.").default(DEFAULT_LOG_STYLE.time_format),
    ...logFileParams,
  }),
  dead_letters: param.section("Limits on the events that are kept because they could not go on.", {
    total_limit_size: param
      .size("The quota for acknowledged events. At the quota, routes that make more push back.")
      .default("1g"),
    evict_oldest: param.boolean("Discards the oldest at the quota instead.").default(false),
    unparsed_limit_size: param
      .size("The cap on unparsable input that was never acknowledged. The newest is kept.")
      .default("64m"),
  }),

  suppress_config_dump: param.ignored("The configuration is never written to the log."),
  suppress_repeated_stacktrace: param.ignored(RUBY_ONLY),
  enable_msgpack_time_support: param.ignored(RUBY_ONLY),
  log_event_verbose: param.ignored("Only lines that are logged while the router runs become events."),
  enable_jit: param.ignored(RUBY_ONLY),
  emit_error_log_interval: param.ignored(ALREADY_RARE),
  ignore_repeated_log_interval: param.ignored(ALREADY_RARE),
  ignore_same_log_interval: param.ignored(ALREADY_RARE),
  strict_config_value: param.ignored("Values are always checked."),
  enable_input_metrics: param.ignored("Inputs are always counted."),
  enable_size_metrics: param.ignored("Sizes are always counted."),
};

export type SystemSettings = Settings<typeof systemParams>;

/** Each configuration path gets a folder of its own, so that two routers on one machine stay apart unasked. */
export function rootFolder(system: SystemSettings, configLocation: string): string {
  const stated = system.root_dir ?? process.env.ROUTER_ROOT_DIR;
  if (stated) return resolve(stated);
  const name = `${basename(configLocation).replace(/[^\w.-]/g, "_")}-${createHash("sha256").update(configLocation).digest("hex").slice(0, 12)}`;
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "router", name);
}
