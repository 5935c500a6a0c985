import { SettingError } from "../config/problems.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Text } from "../event/text.ts";
import type { Regex } from "../lang/regex/regex.ts";
import type { Parser } from "../plugin/definitions.ts";
import { type Encoding, encodingNamed } from "./encoding.ts";
import type { FeedOptions } from "./feed.ts";
import type { JoinRule } from "./joiner.ts";
import type { LineInputSettings } from "./params.ts";

function encodingOf({ encoding, from_encoding }: LineInputSettings): Encoding | undefined {
  const name = from_encoding ?? encoding;
  const setting = from_encoding ? "from_encoding" : "encoding";
  try {
    return name === undefined ? undefined : encodingNamed(name);
  } catch (error) {
    throw new SettingError(setting, `${setting} cannot be ${JSON.stringify(name)}: ${messageOf(error)}`);
  }
}

async function compileGrok(pattern: string): Promise<Regex> {
  const { Grok } = await import("../lang/grok/grok.ts");
  try {
    return new Grok().compile(pattern).regex;
  } catch (error) {
    throw new SettingError("grok_pattern", messageOf(error));
  }
}

async function joinRuleOf({ multiline, multiline_flush_interval }: LineInputSettings): Promise<JoinRule | undefined> {
  if (!multiline) return undefined;
  const { pattern, grok_pattern, negate, match, timeout, max_lines, multiline_tag } = multiline;
  const regex = grok_pattern === undefined ? pattern : await compileGrok(grok_pattern);
  if (!regex || (pattern && grok_pattern))
    throw new SettingError("multiline", "<multiline> needs either pattern or grok_pattern");
  if (pattern && /%\{[A-Z]/.test(pattern.source))
    throw new SettingError("pattern", "pattern is a regular expression, and this is grok", "call it grok_pattern");
  const standsAlone = (line: Text) => regex.test(line.toString()) === negate;
  return {
    ...(match === "after" ? { starts: standsAlone } : { ends: standsAlone }),
    bounded: regex.bounded,
    mostLines: max_lines,
    waitSeconds: timeout ?? multiline_flush_interval,
    mark: multiline_tag,
  };
}

/** What `lineInputParams` and a `<parse>` section ask of a `LineFeed`. */
export async function feedOptions(settings: LineInputSettings & { readonly parse: Parser }): Promise<FeedOptions> {
  if (settings.max_line_size < 2) throw new SettingError("max_line_size", "max_line_size leaves no room for a line");
  return {
    parser: settings.parse,
    encoding: encodingOf(settings),
    limit: settings.max_line_size - 1,
    limitSetting: "max_line_size",
    emitUnmatched: settings.emit_unmatched_lines,
    join: await joinRuleOf(settings),
    waitSeconds: settings.multiline_flush_interval,
  };
}
