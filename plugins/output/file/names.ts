// How `path` becomes a file's name, by Fluentd's rules.
import { type Context, SettingError, strftime, Template, Zone } from "../../../lib/index.ts";

/** Marks the place of the number that tells a window's files apart. No placeholder's value can hold it. */
export const NUMBER = "\0";

export const COMPRESSED_SUFFIXES = { text: "", gzip: ".gz", zstd: ".zstd" };

const UNITS = [
  { seconds: 1, directive: "%S" },
  { seconds: 60, directive: "%M" },
  { seconds: 3600, directive: "%H" },
  { seconds: 86_400, directive: "%d" },
];

/** The shortest step of time, up to a day, that changes what the text expands to. */
function finestStep(text: string): number | undefined {
  const write = strftime(text, Zone.utc);
  const at = (seconds: number) => write({ seconds, nanoseconds: 0 });
  return UNITS.find(({ seconds }) => at(seconds) !== at(0))?.seconds;
}

/** The directives that tell windows of this length apart. */
function directivesFor(timekey: number): string[] {
  const coarser = UNITS.slice(
    Math.max(
      0,
      UNITS.findLastIndex(({ seconds }) => seconds <= timekey),
    ),
  );
  return ["%Y", "%m", ...coarser.map(({ directive }) => directive).reverse()];
}

export interface Naming {
  readonly path: string;
  readonly numbered: boolean;
  readonly suffix: string;
  readonly timeFormat: string | undefined;
}

/** `path` with the time, the number and the suffix in their places. */
export function fullPath({ path, numbered, suffix, timeFormat }: Naming, timekey: number | undefined): string {
  const number = numbered ? `_${NUMBER}` : "";
  if (timekey === undefined) {
    if (path.includes("*"))
      throw new SettingError(
        "path",
        "a * in path stands for the time",
        "add time to the chunk keys, as in <buffer time>",
      );
    return path + number + suffix;
  }
  const directives = directivesFor(timekey);
  const time = timeFormat ?? directives.join("");
  if (path.includes("*")) return path.replaceAll("*", time + number);
  const missing = directives.filter((directive) => !path.includes(directive));
  if (timeFormat !== undefined || missing.length === directives.length) return `${path}.${time}${number}${suffix}`;
  if (missing.length > 0)
    throw new SettingError(
      "path",
      `path does not tell windows of ${timekey} seconds apart`,
      `add ${missing.join(" and ")}`,
    );
  return path + number + suffix;
}

/** Refuses placeholders that lack their chunk key. */
export function pathTemplate(setting: string, text: string, { chunkKeys }: Context): Template {
  if (!chunkKeys.window && finestStep(text) !== undefined)
    throw new SettingError(setting, `the time in ${setting} needs time among the chunk keys, as in <buffer time>`);
  try {
    return new Template(text, chunkKeys);
  } catch (error) {
    throw new SettingError(setting, (error as Error).message);
  }
}

/** Refuses a path that gives chunks with different keys one name. */
export function checkKeysAreNamed({ text, names, keys }: Template): void {
  const unnamed = [...(keys.byTag ? ["tag"] : []), ...keys.fields.map(({ name }) => name)].find(
    (key) => !names.has(key),
  );
  if (unnamed)
    throw new SettingError("path", `path does not name the chunk key ${unnamed}`, `add \${${unnamed}} to it`);
  if (keys.window && keys.window.seconds < (finestStep(text) ?? Number.POSITIVE_INFINITY))
    throw new SettingError("path", `path does not tell windows of ${keys.window.seconds} seconds apart`);
}
