// Turns the named groups of a regex into a record.
import { SettingError } from "../config/problems.ts";
import { BadInput } from "../event/bad-input.ts";
import { Bytes } from "../event/bytes.ts";
import type { Text } from "../event/text.ts";
import { decodeRaw, encodeRaw } from "../lang/regex/raw-bytes.ts";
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
  private readonly captures: readonly Capture[];
  private subject = "";
  private hasStandIns = false;

  constructor(
    private readonly regex: Regex,
    private readonly records: RecordWriter,
    usualTypes?: ReadonlyMap<string, FieldType>,
  ) {
    const names = new Set(regex.groups.flatMap(({ name }) => name ?? []));
    this.captures = Array.from(names, (name) => ({
      column: records.column(name, usualTypes?.get(name)),
      indexes: regex.groups.flatMap((group) => (group.name === name ? group.index : [])).reverse(),
    }));
  }

  match(text: Text): RegExpExecArray | null {
    this.subject = decodeRaw(text);
    this.hasStandIns = this.subject !== text.toString();
    return this.regex.exec(this.subject);
  }

  /** How many bytes of the text that was last matched come before the character at `index`. */
  bytesBefore(index: number): number {
    const before = this.subject.slice(0, index);
    return this.hasStandIns ? encodeRaw(before).length : Buffer.byteLength(before);
  }

  /** Adds the groups of the last match to the record that has been started. */
  write(match: RegExpExecArray): void {
    const { records } = this;
    for (const { column, indexes } of this.captures) {
      let value = match[indexes[0] as number];
      for (let next = 1; value === undefined && next < indexes.length; next++) value = match[indexes[next] as number];
      if (value === undefined) continue;
      if (this.hasStandIns) {
        const bytes = encodeRaw(value);
        records.text(column, new Bytes(bytes), 0, bytes.length);
      } else {
        records.value(column, value);
      }
    }
  }
}

/** The parser that makes one event of each text's first match. `what` names the format in errors. */
export function regexParser(regex: Regex, settings: ParserSettings, what: string): Parser {
  if (!regex.groups.some(({ name }) => name !== undefined))
    throw new SettingError("expression", `${what} has no named group`, "name each field, as in (?<level>\\w+)");
  const records = new RecordWriter(settings);
  const captures = new CaptureWriter(regex, records);
  return {
    ...records.traits,
    bounded: regex.bounded && records.traits.bounded,
    parse(text, events, tag, time) {
      const match = captures.match(text);
      if (!match) throw new BadInput(`the text does not match ${what}`);
      records.start(events);
      captures.write(match);
      records.finish(tag, time);
    },
  };
}
