// Turns the named groups of a regex into a record.
import { SettingError } from "../config/problems.ts";
import { BadInput } from "../event/bad-input.ts";
import { Bytes } from "../event/bytes.ts";
import { Text } from "../event/text.ts";
import { decodeRaw, encodeRaw, hasStandIns } from "../lang/regex/raw-bytes.ts";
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
  private text = new Text();
  private subject = "";
  /** Each character of the subject is one byte of the text. */
  private isBytewise = true;
  /** Groups mostly come in order, so the next one is looked for after the last. */
  private searchFrom = 0;

  constructor(
    regex: Regex,
    private readonly records: RecordWriter,
    usualTypes?: ReadonlyMap<string, FieldType>,
  ) {
    const names = new Set(regex.groups.flatMap(({ name }) => name ?? []));
    this.captures = Array.from(names, (name) => ({
      column: records.column(name, usualTypes?.get(name)),
      indexes: regex.groups.flatMap((group) => (group.name === name ? group.index : [])).reverse(),
    }));
  }

  /** The string to match in place of `text`. It keeps invalid bytes, for `add` to write back. */
  subjectOf(text: Text): string {
    const subject = decodeRaw(text);
    this.text = text;
    this.subject = subject;
    this.searchFrom = 0;
    this.isBytewise = subject.length === text.end - text.start;
    return subject;
  }

  /** Adds the groups of a match to the record that has been started. */
  write(match: RegExpExecArray): void {
    for (const { column, indexes } of this.captures) {
      let value = match[indexes[0] as number];
      for (let next = 1; value === undefined && next < indexes.length; next++) value = match[indexes[next] as number];
      if (value !== undefined) this.add(column, value);
    }
  }

  /** Adds a piece of the latest subject. */
  add(column: Column, piece: string): void {
    if (this.isBytewise) {
      // V8 is slow to say where a group is, but any place with the same characters has the same bytes.
      const { subject, text } = this;
      let at = subject.indexOf(piece, this.searchFrom);
      if (at < 0) at = subject.indexOf(piece);
      this.searchFrom = at + piece.length;
      this.records.text(column, text.source, text.start + at, text.start + this.searchFrom);
    } else if (hasStandIns(piece)) {
      const bytes = encodeRaw(piece);
      this.records.text(column, new Bytes(bytes), 0, bytes.length);
    } else {
      this.records.value(column, piece);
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
    ...records.traits,
    bounded: regex.bounded && records.traits.bounded,
    parse(text, events, tag, time) {
      const match = regex.exec(captures.subjectOf(text));
      if (!match) throw new BadInput(`the text does not match ${what}`);
      records.start(events);
      captures.write(match);
      records.finish(tag, time);
    },
  };
}
