// Turning what a command prints into events, for the `exec` input and the `exec_filter` output.
import type { Settings } from "../config/param.ts";
import { SettingError } from "../config/problems.ts";
import { BadInput } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import type { Encoding } from "../lines/encoding.ts";
import { LineFeed } from "../lines/feed.ts";
import { jsonValues } from "../lines/json-values.ts";
import { extractor, extractSection } from "../parse/extract.ts";
import { parseThenEdit } from "../parse/then-edit.ts";
import type { Context } from "../plugin/context.ts";
import { hostOf, param } from "../plugin/params.ts";

/** These find their time whatever `time_key` says. */
const OWN_TIME = ["syslog", "apache2"];
const typeParam = param.name("The parser.").default("tsv");

export const commandOutputParams = {
  tag: param.name("The tag of the events that the command prints, unless `<extract>` finds one.").optional(),
  parse: param.customSection(
    "How the command's output becomes records. Unlike elsewhere, `time_key` has no default.",
    { "@type": typeParam },
    async (reader) => {
      const type = reader.section.text("@type") ?? reader.section.text("type") ?? "tsv";
      const defaults = { "@type": type, ...(!OWN_TIME.includes(type) && { time_key: "" }) };
      const section = reader.nested(reader.section.withDefaults(defaults), Object.keys(defaults));
      return { type, parser: await hostOf(reader).openHelper("parser", section) };
    },
  ),
  extract: extractSection,
  read_block_size: param.ignored("Whatever has been printed is read."),
};

interface Extras {
  readonly encoding?: Encoding | undefined;
  /** Goes before each extracted tag. */
  readonly add_prefix?: string | undefined;
}

export function commandFeed(settings: Settings<typeof commandOutputParams> & Extras, context: Context): LineFeed {
  const { tag, parse, encoding, add_prefix } = settings;
  const tagKey = settings.extract?.tag_key;
  if (!tag && !tagKey) throw new SettingError("tag", "the events need a tag", "set tag, or tag_key in <extract>");
  const extract = extractor(settings.extract);
  const edit = (event: Event) => {
    const hasTag = tagKey !== undefined && (event.get(tagKey) ?? null) !== null;
    if (!hasTag && !tag) throw new BadInput(`the record has no ${tagKey} to take its tag from`);
    extract?.(event);
    if (hasTag && add_prefix) event.tag = `${add_prefix}.${event.tag}`;
  };
  return new LineFeed(context, {
    parser: parse.parser,
    parse: parseThenEdit(parse.parser, extract && edit),
    encoding,
    framing: parse.type === "json" && !encoding ? jsonValues() : undefined,
  });
}
