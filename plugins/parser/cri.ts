import {
  BadInput,
  type BatchWriter,
  type Bytes,
  defineParser,
  type EventTime,
  type Parser,
  param,
  parserParams,
  RecordWriter,
  type Settings,
  type Span,
  Text,
  timeReader,
  Writer,
} from "../../lib/index.ts";

const [NEWLINE, SPACE, PARTIAL] = [0x0a, 0x20, 0x50];

const params = {
  parse: param.parser("Reads the message, whose fields then make the record.").optional(),
  merge_cri_fields: param.boolean("Adds `stream` and `logtag` to those fields.").default(true),
  join_partial_lines: param
    .boolean(
      "Joins the pieces of a long line, for each stream, before reading it. For inputs; a filter gets one piece.",
    )
    .default(false),
  ...parserParams({ time_key: "time", time_format: "%Y-%m-%dT%H:%M:%S.%L%z" }),
  keep_time_key: param.boolean("Keeps the time in the record, where there is no inner parser.").default(true),
};

/** Where the parts of `2023-04-05T06:07:08.9Z stdout F message` lie. */
class Line {
  source!: Bytes;
  start = 0;
  timeEnd = 0;
  streamEnd = 0;
  logtagEnd = 0;
  end = 0;

  /** Returns whether the bytes are such a line. */
  load(source: Bytes, start: number, end: number): boolean {
    this.source = source;
    this.start = start;
    this.end = end;
    this.timeEnd = this.find(SPACE, start);
    this.streamEnd = this.find(SPACE, this.timeEnd + 1);
    this.logtagEnd = this.find(SPACE, this.streamEnd + 1);
    return this.streamEnd + 1 < end;
  }

  find(byte: number, start: number): number {
    let at = start;
    while (at < this.end && this.source.view.getUint8(at) !== byte) at++;
    return Math.min(at, this.end);
  }

  get stream(): string {
    return this.source.text(this.timeEnd + 1, this.streamEnd);
  }

  get logtag(): string {
    return this.source.text(this.streamEnd + 1, this.logtagEnd);
  }

  get isPartial(): boolean {
    return this.source.view.getUint8(this.streamEnd + 1) === PARTIAL;
  }

  get messageAt(): number {
    return Math.min(this.logtagEnd + 1, this.end);
  }
}

const notCri = () => new BadInput("the line is not in CRI's format: a time, a stream, P or F, and the message");

/** The lines of a text, or undefined for one that is not CRI's. */
function* linesOf({ source, start, end }: Span): Generator<Line | undefined> {
  const bytes = source.buffer.subarray(0, end);
  for (let at = start; at < end; ) {
    const newline = bytes.indexOf(NEWLINE, at);
    const line = new Line();
    yield line.load(source, at, newline < 0 ? end : newline) ? line : undefined;
    at = line.end + 1;
  }
}

/** The pieces of each message, in the order in which the messages end. Unfinished ones come last. */
function messagesOf(text: Span): Line[][] {
  const finished: Line[][] = [];
  const unfinished = new Map<string, Line[]>();
  for (const line of linesOf(text)) {
    if (!line) throw notCri();
    const pieces = unfinished.get(line.stream) ?? [];
    pieces.push(line);
    unfinished.set(line.stream, pieces);
    if (line.isPartial) continue;
    finished.push(pieces);
    unfinished.delete(line.stream);
  }
  return [...finished, ...unfinished.values()];
}

type MessageWriter = (
  first: Line,
  last: Line,
  message: Text,
  events: BatchWriter,
  tag: string,
  time: EventTime,
) => void;

function messageWriter(stated: Settings<typeof params>): MessageWriter {
  // Runtimes leave out a fraction of zero, and CRI-O writes an offset where containerd writes Z.
  const settings = { ...stated, time_format_fallbacks: stated.time_format_fallbacks ?? ["%iso8601"] };
  const { parse: inner, merge_cri_fields } = settings;
  if (inner) {
    const times = timeReader(settings);
    return (first, last, message, events, tag) => {
      const mark = events.mark();
      inner.parse(message, events, tag, times.read(first.source, first.start, first.timeEnd));
      if (events.count === mark.count) throw new BadInput("the message holds no record");
      if (!merge_cri_fields) return;
      events.edit(mark, (event) => {
        event.set("stream", last.stream);
        event.set("logtag", last.logtag);
      });
    };
  }
  const time_key = settings.time_key || "time";
  const names = ["stream", "logtag", "message", time_key];
  const records = new RecordWriter({ ...settings, time_key });
  const [stream, logtag, text, timeColumn] = records.columns(names);
  return (first, last, message, events, tag, time) => {
    records.start(events);
    if (stream) records.text(stream, last.source, last.timeEnd + 1, last.streamEnd);
    if (logtag) records.text(logtag, last.source, last.streamEnd + 1, last.logtagEnd);
    if (text) records.text(text, message.source, message.start, message.end);
    if (timeColumn) records.text(timeColumn, first.source, first.start, first.timeEnd);
    records.finish(tag, time);
  };
}

export default defineParser({
  type: "cri",
  summary: "Reads the container logs that containerd and CRI-O write.",
  params,
  open(settings) {
    const { join_partial_lines: joins, parse: inner, null_value_pattern, timeout } = settings;
    const write = messageWriter(settings);
    const line = new Line();
    const message = new Text();
    const joined = new Writer();
    // The input holds the pieces until every stream's message is whole, so its position never moves over one.
    const multiline: Parser["multiline"] = {
      isWhole(text) {
        if (!line.load(text.source, text.start, text.end) || !line.isPartial) return true;
        try {
          return messagesOf(text).every((pieces) => !pieces.at(-1)?.isPartial);
        } catch {
          return true;
        }
      },
    };
    return {
      bounded: inner ? inner.bounded : (null_value_pattern?.bounded ?? true),
      timeout: timeout ?? inner?.timeout,
      multiline: joins ? multiline : undefined,
      parse(text, events, tag, time) {
        if (!line.load(text.source, text.start, text.end)) throw notCri();
        if (!joins || !line.isPartial) {
          write(line, line, message.load(text.source, line.messageAt, text.end), events, tag, time);
          return;
        }
        for (const pieces of messagesOf(text)) {
          joined.length = 0;
          for (const piece of pieces) joined.copy(piece.source, piece.messageAt, piece.end);
          write(
            pieces[0] as Line,
            pieces.at(-1) as Line,
            message.load(joined.bytes, 0, joined.length),
            events,
            tag,
            time,
          );
        }
        joined.release();
      },
    };
  },
});
