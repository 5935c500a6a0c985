// Turns the named groups of a regex into a record.
import { SettingError } from "../config/problems.ts";
import { BadInput } from "../event/bad-input.ts";
import { Finder } from "../lang/regex/finder.ts";
import type { Regex } from "../lang/regex/regex.ts";
import type { Parser } from "../plugin/definitions.ts";
import type { ParserSettings } from "./params.ts";
import { type Column, RecordWriter } from "./record-writer.ts";
import type { FieldType } from "./types.ts";

/** The groups of one name, last first: as in Ruby, the last one that took part gives the value. */
interface Capture {
  readonly column: Column;
  readonly indexes: readonly number[];
}

export class CaptureWriter {
  readonly finder: Finder;
  private readonly captures: readonly Capture[];

  constructor(
    regex: Regex,
    private readonly records: RecordWriter,
    usualTypes?: ReadonlyMap<string, FieldType>,
  ) {
    this.finder = new Finder(regex, records.traits.timeout);
    const names = new Set(regex.groups.flatMap(({ name }) => name ?? []));
    this.captures = Array.from(names, (name) => ({
      column: records.column(name, usualTypes?.get(name)),
      indexes: regex.groups.flatMap((group) => (group.name === name ? group.index : [])).reverse(),
    }));
  }

  /** Those of the records, with the regex's say in whether a watchdog is needed. */
  get traits(): RecordWriter["traits"] {
    const { traits } = this.records;
    return { ...traits, bounded: traits.bounded && this.finder.bounded };
  }

  /** Adds the groups of the finder's last match to the record that has been started. */
  write(): void {
    const { finder, records } = this;
    for (const { column, indexes } of this.captures) {
      let group = indexes[0] as number;
      for (let next = 1; next < indexes.length && finder.start(group) < 0; next++) group = indexes[next] as number;
      if (finder.start(group) >= 0) records.text(column, finder.source, finder.start(group), finder.end(group));
    }
  }
}

export function requireNamedGroups({ groups }: Regex, setting: string): void {
  if (groups.every(({ name }) => name === undefined))
    throw new SettingError(setting, `${setting} has no named group`, "name each field, as in (?<level>\\w+)");
}

/** What a multiline parser tells its input. */
export function joinedFrom(firstLine: Regex | undefined): Pick<Parser, "multiline" | "keepsBlankLines"> {
  return {
    keepsBlankLines: true,
    multiline: firstLine ? { isFirstLine: (line) => firstLine.test(line.toString()) } : {},
  };
}

/** The parser that makes one event of each text's first match. `what` names the format in errors. */
export function regexParser(regex: Regex, settings: ParserSettings, what: string): Parser {
  requireNamedGroups(regex, "expression");
  const records = new RecordWriter(settings);
  const captures = new CaptureWriter(regex, records);
  return {
    ...captures.traits,
    parse(text, events, tag, time) {
      if (!captures.finder.find(text)) throw new BadInput(`the text does not match ${what}`);
      records.start(events);
      captures.write();
      records.finish(tag, time);
    },
  };
}
