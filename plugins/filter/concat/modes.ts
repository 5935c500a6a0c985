// The ways of telling which lines belong together.
import { type Event, SettingError, toText } from "../../../lib/index.ts";
import type { ConcatSettings } from "./params.ts";

/**
 * A line's part in its stream's group. `first` and `only` end the group before them, `last` and `only` end their own,
 * and `outside` ends the group and passes by itself.
 */
export type Role = "first" | "middle" | "last" | "only" | "outside";

export interface Mode {
  /** `held` is how many lines the stream's group has. */
  roleOf(event: Event, held: number): Role;
  /** Events without this key pass untouched. */
  readonly needs?: string;
  /** A key that tells streams apart. */
  readonly stream?: string;
  /** A key that numbers the parts, which may arrive in any order. */
  readonly ordinal?: string;
  /** A key whose last value is kept, where for all others it is the first. */
  readonly marker?: string;
  readonly removed?: readonly string[];
}

function byRegex(settings: ConcatSettings): Mode {
  const { key, multiline_start_regexp: start, multiline_end_regexp: end, continuous_line_regexp: goesOn } = settings;
  return {
    roleOf(event, held) {
      const line = toText(event.get(key));
      if (start?.test(line)) return end?.test(line) ? "only" : "first";
      if (end?.test(line)) return "last";
      return (held === 0 ? !start : (goesOn?.test(line) ?? true)) ? "middle" : "outside";
    },
  };
}

function byPartialKey(marker: string, { partial_value, keep_partial_key }: ConcatSettings): Mode {
  if (partial_value === undefined) throw new SettingError("partial_key", "partial_key needs partial_value");
  return {
    roleOf: (event) => (toText(event.get(marker)) === partial_value ? "middle" : "last"),
    needs: marker,
    marker,
    removed: keep_partial_key ? [] : [marker],
  };
}

function byDockerMetadata({ partial_metadata_format: format, keep_partial_metadata }: ConcatSettings): Mode {
  const nameOf = (field: string) => {
    const name = format === "docker-fluentd" ? `partial_${field}` : `container_partial_${field}`;
    return format === "docker-journald" ? name.toUpperCase() : name;
  };
  const last = nameOf("last");
  return {
    roleOf: (event) => (toText(event.get(last)) === "true" ? "last" : "middle"),
    // The journald driver leaves the message field out of the last part.
    needs: nameOf(format === "docker-fluentd" ? "message" : "id"),
    stream: nameOf("id"),
    ordinal: nameOf("ordinal"),
    removed: keep_partial_metadata ? [] : ["message", "id", "ordinal", "last"].map(nameOf),
  };
}

function byCriTag({ partial_cri_logtag_key: marker, partial_cri_stream_key, keep_partial_key }: ConcatSettings): Mode {
  return {
    roleOf: (event) => (/^F(?::|$)/.test(toText(event.get(marker))) ? "last" : "middle"),
    needs: marker,
    stream: partial_cri_stream_key,
    marker,
    removed: keep_partial_key ? [] : [marker],
  };
}

export function modeOf(settings: ConcatSettings): Mode {
  const { n_lines, partial_key, multiline_start_regexp, multiline_end_regexp } = settings;
  const ways: Record<string, Mode | false | undefined> = {
    n_lines: n_lines !== undefined && { roleOf: (_, held) => (held + 1 >= n_lines ? "last" : "middle") },
    [multiline_start_regexp ? "multiline_start_regexp" : "multiline_end_regexp"]:
      (multiline_start_regexp ?? multiline_end_regexp) && byRegex(settings),
    partial_key: partial_key !== undefined && byPartialKey(partial_key, settings),
    use_partial_metadata: settings.use_partial_metadata && byDockerMetadata(settings),
    use_partial_cri_logtag: settings.use_partial_cri_logtag && byCriTag(settings),
  };
  const [name = "", other] = Object.keys(ways).filter((way) => ways[way]);
  if (other) throw new SettingError(other, `${name} and ${other} are two ways to join lines`, "keep one of them");
  const mode = ways[name];
  if (mode) return mode;
  throw new SettingError(
    "key",
    "concat needs a way to tell which lines belong together",
    `set multiline_start_regexp, or one of ${Object.keys(ways).join(", ")}`,
  );
}
