// The clock, the machine, the log, and assertions.
import { hostname } from "node:os";
import type { LogLevel } from "../../../base/log.ts";
import { BadInput } from "../../../event/bad-input.ts";
import { now } from "../../../event/time.ts";
import { arg, define, type Functions, type Site } from "../signature.ts";
import { Timestamp } from "../timestamp.ts";
import { BOOLEAN, display, identical, NULL, STRING, TIMESTAMP } from "../value.ts";
import { lossyText } from "./json.ts";

const LEVELS: Readonly<Record<string, LogLevel>> = {
  trace: "trace",
  debug: "debug",
  info: "info",
  warn: "warn",
  error: "error",
};

/** For each call of `log`: until when it keeps quiet, and how many messages it has held back. */
const pauses = new WeakMap<Site, { until: number; suppressed: number }>();

const message = arg.text("message").optional();

export default {
  now: define([], TIMESTAMP, () => Timestamp.of(now())),
  get_hostname: define([], STRING, hostname),

  get_env_var: define([arg.text("name")], STRING, (name) => {
    if (!Object.hasOwn(process.env, name)) throw new BadInput("environment variable not found");
    return process.env[name] as string;
  }),

  log: define(
    [arg.any(), arg.choice("level", LEVELS).default("info"), arg.count("rate_limit_secs").default(1), arg.site],
    NULL,
    (value, level, seconds, site) => {
      const pause = pauses.get(site);
      if (pause && performance.now() < pause.until) {
        pause.suppressed++;
        return null;
      }
      pauses.set(site, { until: performance.now() + seconds * 1000, suppressed: 0 });
      site.environment.log.write(level, "the program says", {
        message: lossyText(value),
        suppressed: pause?.suppressed || undefined,
      });
      return null;
    },
  ),

  assert: define([arg.boolean("condition"), message, arg.site], BOOLEAN, (holds, complaint, { firstArgument }) => {
    if (!holds) throw new BadInput(complaint ?? `assertion failed: ${firstArgument}`);
    return true;
  }),

  assert_eq: define([arg.any("left"), arg.any("right"), message], BOOLEAN, (left, right, complaint) => {
    if (!identical(left, right))
      throw new BadInput(complaint ?? `assertion failed: ${display(left)} == ${display(right)}`);
    return true;
  }),
} satisfies Functions;
