// Which files a source names, and how a rotated file's name relates to the original's.
import { readdirSync, statSync } from "node:fs";
import { globSync } from "tinyglobby";
import { type EventTime, now, SettingError, strftime, Zone } from "../../../lib/index.ts";
import type { TailSettings } from "./params.ts";

const PATTERN_SIGNS = { backward_compatible: /\*/, extended: /[*?]|\[.*\]/, always: /[*?]|\[.*\]|\{.*,.*\}/ };

/** A link's target can appear without a change to any folder that was searched. */
const LONGEST_REUSE_MS = 60_000;
/** Folder times are coarse, so a folder that changed this lately can change again and keep its time. */
const UNSETTLED_MS = 2000;

const changeTime = (folder: string) => statSync(folder, { throwIfNoEntry: false })?.ctimeMs;

export interface Matches {
  readonly paths: ReadonlySet<string>;
  /** The paths that are spelled out in full, whether or not they exist. */
  readonly plain: ReadonlySet<string>;
  /** The folders in which a new file could match. */
  readonly folders: readonly string[];
  readonly excluded: ReadonlySet<string>;
}

export class Paths {
  /** Whether the paths change with the time. */
  readonly dated: boolean;
  private readonly included: ((time: EventTime) => string)[];
  private readonly excluded: ((time: EventTime) => string)[];
  private readonly patternSign: RegExp;
  private last: { matches: Matches; key: string; until: number } | undefined;
  /** The folders of the last search, with when each had changed. */
  private readonly searched = new Map<string, number | undefined>();

  constructor({ path, path_delimiter, glob_policy, exclude_path, path_timezone = Zone.local }: TailSettings) {
    if (path_delimiter === "," && (glob_policy === "always" || /\{[^}]*,[^}]*\}/.test(path)))
      throw new SettingError(
        glob_policy === "always" ? "glob_policy" : "path",
        "a comma cannot both separate paths and stand in {a,b}",
        "set path_delimiter to something else, such as |",
      );
    const paths = path.split(path_delimiter).flatMap((one) => one.trim() || []);
    if (paths.length === 0) throw new SettingError("path", "path names no file");
    this.dated = path.includes("%");
    this.included = paths.map((one) => strftime(one, path_timezone));
    this.excluded = exclude_path.map((one) => strftime(one, path_timezone));
    this.patternSign = PATTERN_SIGNS[glob_policy];
  }

  /** Gives the same object again while none of the folders has changed. */
  find(): Matches {
    const time = now();
    const stated = this.included.map((write) => write(time));
    const unwanted = this.excluded.map((write) => write(time));
    const key = JSON.stringify([stated, unwanted]);
    const { last, searched } = this;
    if (last?.key === key && performance.now() < last.until)
      if ([...searched].every(([folder, changed]) => !Number.isNaN(changed) && changeTime(folder) === changed))
        return last.matches;
    searched.clear();
    this.last = undefined;
    const excluded = new Set(unwanted.flatMap((path) => this.expand(path)));
    const wanted = (path: string) => !excluded.has(path);
    const matches = {
      paths: new Set(stated.flatMap((path) => this.expand(path)).filter(wanted)),
      plain: new Set(stated.filter((path) => !this.patternSign.test(path) && wanted(path))),
      folders: [...searched.keys(), ...stated.map((path) => fixedFolder(path) || ".")],
      excluded,
    };
    this.last = { matches, key, until: performance.now() + LONGEST_REUSE_MS };
    return matches;
  }

  private readFolder(folder: string, options: never) {
    // Noted first, so that a folder that cannot be examined is searched again.
    this.searched.set(folder, Number.NaN);
    const changed = changeTime(folder);
    if (changed === undefined || Date.now() > changed + UNSETTLED_MS) this.searched.set(folder, changed);
    return readdirSync(folder, options);
  }

  private expand(path: string): string[] {
    if (!this.patternSign.test(path)) return [path];
    const folder = fixedFolder(path);
    const pattern = path
      .slice(folder.length)
      // These mean something to the library, and nothing to Ruby.
      .replace(/\\.|[()|+@]|(?<!\[)!/g, (sign) => (sign.length > 1 ? sign : `\\${sign}`))
      .replace(/\*\*$/, "*");
    const fs = {
      readdirSync: ((inside: string, options: never) => this.readFolder(inside, options)) as typeof readdirSync,
    };
    const names = globSync(pattern, { cwd: folder || ".", expandDirectories: false, fs });
    return names.sort().map((name) => folder + name);
  }
}

/** The path up to the last slash before any wildcard. */
function fixedFolder(path: string): string {
  const fixed = path.split(/[*?[{\\]/, 1)[0] as string;
  return fixed.slice(0, fixed.lastIndexOf("/") + 1);
}

const NUMBERED = /(?:\.\d+|[._-]\d{4}-?\d\d-?\d\d[\d._:T-]*)$/;
const DATED_STEM = /[._-]\d{4}-?\d\d-?\d\d[\d._:T-]*(?=\.[A-Za-z]+$)/;

export const isArchive = (path: string): boolean => path.endsWith(".gz");

/** `app.log` for `app.log.1`, `app.log-20240131`, `app-2024-01-31.log` and `app.log.2.gz`. */
export function unrotated(path: string): string {
  const plain = isArchive(path) ? path.slice(0, -3) : path;
  const shorter = plain.replace(NUMBERED, "");
  return shorter === plain ? plain.replace(DATED_STEM, "") : shorter;
}

/** The same, and for `app.log.old` and `app.log.bak`. */
export function familyOf(path: string): string {
  return unrotated(path.replace(/\.(?:old|bak)$/, ""));
}

/** A `*` in the tag becomes the path, as in `var.log.app.log`. */
export function tagFor(tag: string, path: string): string {
  const [prefix, suffix] = tag.split("*");
  return suffix === undefined ? tag : prefix + path.replace(/[/.]+/g, ".").replace(/^\./, "") + suffix;
}
