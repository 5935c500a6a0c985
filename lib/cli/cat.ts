// `router cat TAG`: sends standard input to a `forward` input, with the flags of `fluent-cat`.
import { type Command, Option } from "commander";
import { readInteger } from "../config/values.ts";
import { readTime } from "../lang/time/time-reader.ts";
import type { CatFlags } from "./cat-sender.ts";
import { checked } from "./checked.ts";

const FORMATS = ["json", "msgpack", "none"];

export function declareCat(program: Command): void {
  const cat = program
    .command("cat")
    .description("send records from standard input to a forward input, and wait until it has them")
    .argument("<tag>", "the events' tag")
    .helpOption("--help")
    .option("-h, --host <host>", "where to send", "127.0.0.1")
    .option(
      "-p, --port <port>",
      "its port",
      checked((text) => readInteger(text, 1, 65_535)),
      24_224,
    )
    .option("-u, --unix", "send to a unix input instead")
    .option("-s, --socket <path>", "its socket", process.env.FLUENT_SOCKET || "/var/run/fluent/fluent.sock")
    .addOption(
      new Option("-f, --format <format>", "what the input is; none is plain lines").choices(FORMATS).default("json"),
    )
    .option("--message-key <key>", "the key for a plain line", "message")
    .option("--event-time <time>", "the events' time, in place of the present", checked(readTime))
    .option("--time-as-integer", "send whole seconds, for Fluentd v0.12")
    .option(
      "--retry-limit <count>",
      "how often to try again",
      checked((text) => readInteger(text, 0)),
      5,
    )
    .action(async (tag: string, flags: CatFlags) => (await import("./cat-sender.ts")).cat(tag, flags));
  for (const format of FORMATS)
    cat.addOption(new Option(`--${format}`, `the same as -f ${format}`).implies({ format }));
}
