import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  CaptureWriter,
  type Context,
  defineParser,
  type Grok,
  loadGrok,
  messageOf,
  type Parser,
  type ParserSettings,
  param,
  parserParams,
  RecordWriter,
  readType,
  SettingError,
  type Settings,
} from "../../lib/index.ts";

const shared = parserParams({ time_key: "time" });

export const grokParams = {
  grok_pattern: param.name("The pattern, such as `%{IP:client} %{INT:status:integer}`.").optional(),
  grok: param
    .section("Patterns to try in order, in place of `grok_pattern`.", {
      name: param.string("What `grok_name_key` calls it. By default its place, from 0.").optional(),
      pattern: param.name("The pattern."),
      time_key: shared.time_key,
      keep_time_key: shared.keep_time_key,
      time_format: shared.time_format,
      timezone: shared.timezone,
    })
    .many(),
  custom_pattern_path: param
    .name("A file of more patterns, one `NAME pattern` a line, or a folder of them.")
    .optional(),
  grok_pattern_series: param
    .choice("The field names in the standard patterns.", ["legacy", "ecs-v1"])
    .default("legacy"),
  grok_name_key: param.name("The key for the name of the pattern that matched.").optional(),
  grok_failure_key: param.name("The key that says that none did. The text is then kept as `message`.").optional(),
  multiline: param.boolean("The dot matches newlines.").default(false),
  ...shared,
};

type GrokSettings = Settings<typeof grokParams>;

interface Choice {
  readonly name: string | number;
  readonly pattern: string;
  readonly settings: ParserSettings;
}

function choicesOf(settings: GrokSettings): Choice[] {
  if (settings.grok_pattern) return [{ name: "grok_pattern", pattern: settings.grok_pattern, settings }];
  return settings.grok.map((own, index) => ({
    name: own.name ?? index,
    pattern: own.pattern,
    settings: {
      ...settings,
      time_key: own.time_key,
      keep_time_key: own.keep_time_key || settings.keep_time_key,
      time_format: own.time_format ?? settings.time_format,
      timezone: own.timezone ?? settings.timezone,
    },
  }));
}

function addCustomPatterns(grok: Grok, path: string, context: Context): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) {
    context.log.warn("custom_pattern_path does not exist, so only the standard patterns are known", { path });
    return;
  }
  // A mounted ConfigMap keeps hidden folders beside its files.
  const names = stats.isDirectory() ? readdirSync(path).filter((name) => !name.startsWith(".")) : [""];
  for (const file of names.sort().map((name) => join(path, name))) {
    try {
      if (statSync(file).isFile()) grok.defineAll(context.readText(file));
    } catch (error) {
      throw new SettingError("custom_pattern_path", `${file}: ${messageOf(error)}`);
    }
  }
}

function compile(grok: Grok, { name, pattern, settings }: Choice, multiline: boolean) {
  try {
    const [, source = pattern, flags = ""] = /^\/(.*)\/([imx]*)$/s.exec(pattern) ?? [];
    const { regex, types } = grok.compile(source, multiline && !flags.includes("m") ? `${flags}m` : flags);
    const records = new RecordWriter(settings);
    // Logstash spells it `int`.
    const usualTypes = new Map(
      Array.from(types, ([field, type]) => [field, readType(type.replace(/^int$/, "integer"))]),
    );
    return { name, regex, records, captures: new CaptureWriter(regex, records, usualTypes) };
  } catch (error) {
    throw new SettingError(name === "grok_pattern" ? name : "grok", messageOf(error));
  }
}

export async function grokParser(settings: GrokSettings, context: Context): Promise<Parser> {
  const { custom_pattern_path, grok_name_key, grok_failure_key } = settings;
  const grok = new (await loadGrok()).Grok(settings.grok_pattern_series);
  if (custom_pattern_path) addCustomPatterns(grok, custom_pattern_path, context);
  // A pattern that names no field would match, and leave nothing of the text.
  const choices = choicesOf(settings)
    .map((choice) => compile(grok, choice, settings.multiline))
    .filter(({ regex }) => regex.groups.some(({ name }) => name !== undefined));
  if (choices.length === 0)
    throw new SettingError("grok_pattern", "a grok_pattern or a <grok> section must name a field, as in %{IP:client}");
  if (grok_failure_key === "message") throw new SettingError("grok_failure_key", "the text itself is kept as message");
  if (grok_name_key && choices.some(({ regex }) => regex.groups.some(({ name }) => name === grok_name_key)))
    throw new SettingError("grok_name_key", `a pattern has a field called ${grok_name_key} too`, "rename one of them");
  const unmatched = new RecordWriter({ ...settings, time_key: undefined, types: undefined });
  const [message, nameColumn, failureColumn] = [
    unmatched.column("message"),
    grok_name_key && unmatched.column(grok_name_key),
    grok_failure_key && unmatched.column(grok_failure_key),
  ] as const;
  return {
    ...unmatched.traits,
    bounded: choices.every(({ captures }) => captures.traits.bounded),
    parse(text, events, tag, time) {
      for (const { name, records, captures } of choices) {
        if (!captures.finder.find(text)) continue;
        records.start(events);
        captures.write();
        if (nameColumn) records.value(nameColumn, name);
        records.finish(tag, time);
        return;
      }
      unmatched.start(events);
      unmatched.text(message, text.source, text.start, text.end);
      if (failureColumn) unmatched.value(failureColumn, "No grok pattern matched");
      unmatched.finish(tag, time);
    },
  };
}

export default defineParser({
  type: "grok",
  summary: "Matches grok patterns. Text that matches none is kept as `message`.",
  params: grokParams,
  open: grokParser,
});
