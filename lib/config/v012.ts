// The spellings of Fluentd v0.12, which had flat parameters where v1 has sections. No plugin knows of them.
import type { Params } from "./param.ts";
import { SettingError } from "./problems.ts";
import { Section, type Setting } from "./tree.ts";
import { readBoolean } from "./values.ts";

/** What the mapping needs of a plugin's declaration. */
interface Declared {
  readonly kind: string;
  readonly type: string;
  readonly params: Params;
  readonly buffer?: Readonly<Record<string, string>>;
}

/** From a flat name to the name inside the section. */
type Names = Readonly<Record<string, string>>;

const same = (names: string): Names => Object.fromEntries(names.split(/\s+/).map((name) => [name, name]));

const BUFFER: Names = {
  ...same("flush_interval flush_at_shutdown retry_wait"),
  buffer_type: "@type",
  buffer_path: "path",
  num_threads: "flush_thread_count",
  try_flush_interval: "flush_thread_interval",
  queued_chunk_flush_interval: "flush_thread_burst_interval",
  disable_retry_limit: "retry_forever",
  retry_limit: "retry_max_times",
  max_retry_wait: "retry_max_interval",
  buffer_chunk_limit: "chunk_limit_size",
  buffer_queue_limit: "queue_limit_length",
  buffer_queue_full_action: "overflow_action",
  time_slice_wait: "timekey_wait",
  timezone: "timekey_zone",
};
const PARSE: Names = {
  format: "@type",
  ...same(`keys time_key time_format localtime utc delimiter keep_time_key null_empty_string null_value_pattern types
    json_parser label_delimiter format_firstline message_key with_priority message_format rfc5424_time_format
    grok_pattern custom_pattern_path grok_failure_key multiline_start_regexp`),
  ...same(Array.from({ length: 20 }, (_, index) => `format${index + 1}`).join(" ")),
};
const FORMAT: Names = {
  format: "@type",
  ...same(`delimiter force_quotes keys fields json_parser label_delimiter output_time output_tag localtime utc timezone
    message_key add_newline output_type`),
};
const TAG_AND_TIME = same("tag_key time_key time_format timezone localtime utc");

/** `exec_filter` writes to its command (`in_`) and reads from it (`out_`). */
const keysFor = (side: string): Names => ({
  [`${side}_tag_key`]: "tag_key",
  [`${side}_time_key`]: "time_key",
  [`${side}_time_format`]: "time_format",
  ...same("tag_key time_key time_format localtime utc"),
});
const EXEC_FILTER: Readonly<Record<string, Names>> = {
  inject: keysFor("in"),
  format: { in_format: "@type", in_keys: "keys" },
  parse: { out_format: "@type", out_keys: "keys", out_stream_buffer_size: "stream_buffer_size" },
  extract: keysFor("out"),
};

/** These outputs are buffered only by a real `<buffer>`. */
const UNBUFFERED = ["stdout", "null"];
const SLICE_SECONDS: Names = { "%S": "1", "%M": "60", "%H": "3600", "%d": "86400" };

const reworded = (setting: Setting, text: string): Setting => ({ ...setting, text });

/** A copy of a plugin's section in v1 spelling. Flat parameters count only where their section is absent. */
export function withV1Spellings(section: Section, declared: Declared): Section {
  return new Upgrade(section.withDefaults({}), declared).run();
}

/** A copy of a `<parse>` section, in which a regular expression in place of a type has become the `regexp` parser. */
export function withRegexpType(section: Section): Section {
  const type = section.settings.get("@type");
  if (!type?.text || !/^\/.*\/[imx]*$/s.test(type.text)) return section;
  const copy = section.withDefaults({});
  copy.settings.set("@type", reworded(type, "regexp")).set("expression", type);
  return copy;
}

class Upgrade {
  /** The flat names that the plugin reads for itself. */
  private readonly own: ReadonlySet<string>;

  constructor(
    private readonly section: Section,
    private readonly declared: Declared,
  ) {
    const flat = Object.entries(declared.params).filter(([, { info }]) => !info.section);
    this.own = new Set(flat.flatMap(([name, { info }]) => [name, ...(info.aliases ?? [])]));
  }

  run(): Section {
    const { kind, type, buffer } = this.declared;
    const buffered = buffer !== undefined && this.section.name !== "secondary";
    if (buffered && !UNBUFFERED.includes(type)) this.buffer();
    if (type === "exec_filter") {
      for (const [name, names] of Object.entries(EXEC_FILTER)) this.add(this.gather(name, names));
      return this.section;
    }
    if (this.takes("parse")) this.parse();
    if (this.takes("format")) this.format();
    if (this.takes("extract")) this.extract();
    if (this.takes("inject") || (kind === "output" && buffered)) this.inject();
    for (const name of ["regexp", "exclude"]) if (this.takes(name)) this.grepRules(name);
    if (type === "rewrite_tag_filter") this.rewriteRules();
    return this.section;
  }

  private takes(name: string): boolean {
    return this.declared.params[name]?.info.section !== undefined;
  }

  /** A flat setting, which from now on is not reported as unused. */
  private use(name: string): Setting | undefined {
    const setting = this.section.settings.get(name);
    if (!setting) return undefined;
    const used = { ...setting, mayBeUnused: true };
    this.section.settings.set(name, used);
    return used;
  }

  /** A flat switch, if it is on. */
  private useIfOn(name: string): Setting | undefined {
    const setting = this.own.has(name) ? undefined : this.use(name);
    return setting && this.isOn(name) ? setting : undefined;
  }

  private isOn(name: string): boolean {
    try {
      return readBoolean(this.section.text(name) ?? "false");
    } catch {
      throw new SettingError(name, `${name} must be true or false`);
    }
  }

  /** The section that flat settings stand for, which may be empty. Undefined if the real one is there. */
  private gather(name: string, names: Names): Section | undefined {
    if (this.section.named(name).length > 0) return undefined;
    const gathered = new Section(name, "", this.section.position);
    for (const [flat, inner] of Object.entries(names)) {
      const setting = this.own.has(flat) ? undefined : this.use(flat);
      if (setting) gathered.settings.set(inner, setting);
    }
    return gathered;
  }

  private add(gathered: Section | undefined): void {
    if (gathered?.settings.size) this.section.sections.push(gathered);
  }

  private buffer(): void {
    const { section, declared } = this;
    let buffer = this.gather("buffer", BUFFER);
    const action = buffer?.settings.get("overflow_action");
    if (action?.text === "exception") buffer?.settings.set("overflow_action", reworded(action, "throw_exception"));
    const slice = buffer && this.use("time_slice_format");
    if (buffer && slice) buffer = buffer.withDefaults(this.timeSlice(slice.text ?? ""), "time");
    else if (buffer?.settings.size && declared.type === "exec") buffer = buffer.withDefaults({ timekey: "1d" }, "time");
    this.add(buffer);
    // Even beside a real <buffer>, a flat flush_interval decides the mode.
    const index = section.sections.findIndex(({ name }) => name === "buffer");
    const stated = section.sections[index];
    if (stated && section.settings.has("flush_interval") && !declared.buffer?.flush_mode)
      section.sections[index] = stated.withDefaults({ flush_mode: "interval" });
  }

  private timeSlice(format: string): Names {
    const timekey = Object.entries(SLICE_SECONDS).find(([directive]) => format.includes(directive))?.[1];
    if (!timekey)
      throw new SettingError("time_slice_format", "a time slice cannot be longer than a day", "add %d to the format");
    if (this.use("utc")) return { timekey, timekey_use_utc: String(this.isOn("utc")) };
    return this.use("localtime") ? { timekey, timekey_use_utc: String(!this.isOn("localtime")) } : { timekey };
  }

  private parse(): void {
    const format = this.section.text("format");
    const hasUsualType = this.declared.params.parse?.info.section?.params["@type"]?.info.default !== undefined;
    if (format === "default") this.use("format");
    if (format === "default" || (format === undefined && !hasUsualType)) return;
    const parse = this.gather("parse", PARSE);
    const types = parse?.settings.get("types");
    if (parse && types?.text && !types.text.startsWith("{")) {
      const between = this.use("types_label_delimiter")?.text ?? ":";
      const pairs = types.text.split(this.use("types_delimiter")?.text ?? ",").map((pair) => {
        const [key = "", ...type] = pair.trim().split(between);
        return [key, type.join(":")];
      });
      parse.settings.set("types", reworded(types, JSON.stringify(Object.fromEntries(pairs))));
    }
    this.add(parse);
  }

  private format(): void {
    const format = this.gather("format", FORMAT);
    const epoch = format && this.useIfOn("time_as_epoch");
    if (epoch) format.settings.set("time_type", reworded(epoch, "unixtime"));
    this.add(format);
  }

  private extract(): void {
    const extract = this.gather("extract", TAG_AND_TIME);
    if (!extract) return;
    if (this.useIfOn("time_as_epoch")) this.add(extract.withDefaults({ time_key: "time", time_type: "unixtime" }));
    else if (this.section.text("format")?.startsWith("/"))
      this.add(extract.withDefaults({ time_key: "time", time_type: "string" }));
    else this.add(extract);
  }

  private inject(): void {
    const inject = this.gather("inject", TAG_AND_TIME);
    if (!inject) return;
    const complete = inject.withDefaults({
      ...(this.useIfOn("include_tag_key") && { tag_key: "tag" }),
      ...(this.useIfOn("include_time_key") && { time_key: "time", time_type: "string" }),
      ...(this.useIfOn("time_as_epoch") && { time_key: "time", time_type: "unixtime" }),
    });
    if (complete.settings.has("tag_key") || complete.settings.has("time_key")) this.add(complete);
  }

  /** Makes a section of each of `prefix1`, `prefix2` and so on, in the order of their numbers. */
  private numbered(prefix: string, name: string, form: string, read: (text: string) => Names | undefined): void {
    const number = (flat: string) => Number(flat.slice(prefix.length));
    const flats = [...this.section.settings.keys()].filter((flat) => new RegExp(`^${prefix}\\d+$`).test(flat));
    for (const flat of flats.sort((one, other) => number(one) - number(other))) {
      const { text, position } = this.use(flat) as Setting;
      const settings = read(text ?? "");
      if (!settings) throw new SettingError(flat, `${flat} lacks a part`, `write it as: ${flat} ${form}`);
      this.add(new Section(name, "", position).withDefaults(settings));
    }
  }

  private grepRules(name: string): void {
    this.numbered(name, name, "KEY PATTERN", (text) => {
      const [, key, pattern] = /^(\S+) +(.+)$/s.exec(text) ?? [];
      return key ? { key, pattern: `/${pattern}/` } : undefined;
    });
  }

  private rewriteRules(): void {
    this.numbered("rewriterule", "rule", "KEY PATTERN TAG", (text) => {
      const [, key, , not, pattern, tag = ""] = /^(\S+)\s+("?)(!?)(.+?)\2\s+(\S+)$/s.exec(text) ?? [];
      return key ? { key, pattern: `/${pattern}/`, invert: String(not === "!"), tag } : undefined;
    });
  }
}
