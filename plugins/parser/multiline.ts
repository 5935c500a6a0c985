import {
  BadInput,
  type BatchWriter,
  CaptureWriter,
  defineParser,
  type EventTime,
  joinedFrom,
  type Parser,
  type ParserSettings,
  param,
  parserParams,
  RecordWriter,
  Regex,
  requireNamedGroups,
  SettingError,
  type Span,
} from "../../lib/index.ts";

const [NEWLINE, SPACE] = [0x0a, 0x20];
const MOST_FORMATS = 20;
const LEFTOVER_KEY = "unmatched_line";

function betweenSlashes(text: string): string {
  const source = /^\/(.*)\/$/s.exec(text)?.[1];
  if (source === undefined) throw new BadInput("it must be a regular expression between slashes, with no flags");
  return source;
}

const formatParam = (description: string) => param.custom("regexp", description, betweenSlashes);
const laterFormat = formatParam("Goes on from the format before.").optional();
const LATER_NAMES = Array.from({ length: MOST_FORMATS - 1 }, (_, index) => `format${index + 2}` as const);
const laterFormats: Record<`format${number}`, typeof laterFormat> = Object.fromEntries(
  LATER_NAMES.map((name) => [name, laterFormat]),
);

interface MultilineSettings extends ParserSettings {
  readonly format_firstline: Regex | undefined;
  readonly unmatched_lines?: boolean;
}

/** Makes an event of each match. Text between one match and the next is never dropped. */
export function multilineParser(regex: Regex, settings: MultilineSettings): Parser {
  requireNamedGroups(regex, "format1");
  const records = new RecordWriter(settings);
  const captures = new CaptureWriter(regex, records);
  const leftoverColumn = records.column(LEFTOVER_KEY);
  const leftoverApart = settings.unmatched_lines || regex.groups.some(({ name }) => name === LEFTOVER_KEY);
  const { finder } = captures;
  const addApart = ({ source, start, end }: Span, events: BatchWriter, tag: string, time: EventTime) => {
    records.start(events);
    records.text(leftoverColumn, source, start, end);
    records.finish(tag, time);
  };
  return {
    ...captures.traits,
    ...joinedFrom(settings.format_firstline),
    // The first line's regex runs under the same watchdog, and each match is a search of its own.
    bounded: false,
    parse(text, events, tag, time) {
      const { source } = text;
      let found = finder.find(text);
      if (!found && !settings.unmatched_lines) throw new BadInput("the lines do not match the multiline formats");
      if (!found) addApart(text, events, tag, time);
      while (found) {
        records.start(events);
        captures.write();
        const skipped = finder.end(0) < text.end && source.view.getUint8(finder.end(0)) === NEWLINE ? 1 : 0;
        const start = finder.end(0) + skipped;
        found = start < text.end && finder.findNext(text, skipped) && finder.end(0) > finder.start(0);
        let end = found ? finder.start(0) : text.end;
        while (end > start && source.view.getUint8(end - 1) <= SPACE) end--;
        if (end > start && !leftoverApart) records.text(leftoverColumn, source, start, end);
        records.finish(tag, time);
        if (end > start && leftoverApart) addApart({ source, start, end }, events, tag, time);
      }
    },
  };
}

export default defineParser({
  type: "multiline",
  summary: "Joins lines, and makes a field of each named group of the formats.",
  params: {
    format_firstline: param
      .regex("Matches the line that starts an event. Without it, lines are joined until the formats match.")
      .optional(),
    format1: formatParam("A regular expression, in which the dot matches newlines."),
    ...laterFormats,
    unmatched_lines: param
      .boolean("Text that the formats do not match becomes an event of its own, as `unmatched_line`.")
      .default(false),
    ...parserParams({ time_key: "time" }),
  },
  open(settings) {
    const later = LATER_NAMES.map((name) => (settings as Record<string, unknown>)[name]);
    const gap = later.indexOf(undefined);
    const stray =
      gap < 0 ? undefined : LATER_NAMES[later.findIndex((format, index) => index > gap && format !== undefined)];
    if (stray) throw new SettingError(stray, `there is a ${stray}, but no ${LATER_NAMES[gap]}`, "number them from 1");
    return multilineParser(new Regex([settings.format1, ...later].join(""), "m"), settings);
  },
});
