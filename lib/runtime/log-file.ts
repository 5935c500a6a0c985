// The router's own log in a file, rotated and named as Fluentd's is.
import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, extname } from "node:path";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { readChoice, readInteger } from "../config/values.ts";
import { timeFromMilliseconds } from "../event/time.ts";
import { strftime } from "../lang/time/strftime.ts";
import { Zone } from "../lang/time/zone.ts";

/** What differs between two moments that are not in one period. */
const PERIODS = { daily: "%F", weekly: "%Y %U", monthly: "%Y %m" } as const;
const USUAL_FILES = 5;
const USUAL_SIZE = 2 ** 20;

export function readRotateAge(text: string): number | keyof typeof PERIODS {
  return /^\d/.test(text) ? readInteger(text, 0, 10_000) : readChoice(text, ["daily", "weekly", "monthly"]);
}

export const logFileParams = {
  path: param.name("A file to log to, in place of standard error.").optional(),
  rotate_age: param
    .custom("integer | daily | weekly | monthly", "How many files to keep (5), or how long each is for.", readRotateAge)
    .optional(),
  rotate_size: param.size("The size at which the file is rotated (1m). With neither, it never is.").optional(),
};

const dateText = (format: string, milliseconds: number) =>
  strftime(format, Zone.local)(timeFromMilliseconds(milliseconds));

function rotate(
  path: string,
  { rotate_age: age = USUAL_FILES, rotate_size = USUAL_SIZE }: Settings<typeof logFileParams>,
) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  if (typeof age === "string") {
    if (dateText(PERIODS[age], stats.mtimeMs) !== dateText(PERIODS[age], Date.now()))
      renameSync(path, `${path}.${dateText("%Y%m%d", stats.mtimeMs)}`);
  } else if (age > 0 && stats.size > rotate_size) {
    for (let older = age - 2; older > 0; older--)
      if (existsSync(`${path}.${older - 1}`)) renameSync(`${path}.${older - 1}`, `${path}.${older}`);
    renameSync(path, `${path}.0`);
  }
}

/**
 * Throws if the file cannot be written. It is opened for each line, so logrotate needs no signal. `worker` is set if
 * there are several, each of which rotates a file of its own.
 */
export function logFile(stated: string, settings: Settings<typeof logFileParams>, worker?: string) {
  const rotates = settings.rotate_age !== undefined || settings.rotate_size !== undefined;
  const ending = extname(stated);
  const path = rotates && worker ? `${stated.slice(0, stated.length - ending.length)}-${worker}${ending}` : stated;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, "");
  return (line: string): void => {
    try {
      if (rotates) rotate(path, settings);
      appendFileSync(path, line);
    } catch {
      // A full disk is just when the log is wanted.
      process.stderr.write(line);
    }
  };
}
