import {
  BadInput,
  type Bytes,
  type Column,
  defineParser,
  type Parser,
  param,
  parserParams,
  RecordWriter,
  type Settings,
} from "../../lib/index.ts";

const [NEWLINE, SPACE, QUOTE, DASH, COLON, LESS, GREATER] = [0x0a, 0x20, 0x22, 0x2d, 0x3a, 0x3c, 0x3e];
const [OPEN, BACKSLASH, CLOSE] = [0x5b, 0x5c, 0x5d];
const BOM = 0xefbbbf;
const RFC3164_TIME = "%b %d %H:%M:%S";

const params = {
  message_format: param
    .choice("The protocol. `auto` tells them apart.", ["rfc3164", "rfc5424", "auto"])
    .default("rfc3164"),
  with_priority: param.boolean("Each message starts with a priority such as `<13>`.").default(false),
  rfc5424_time_format: param.string("The time's format in RFC 5424 messages.").default("%Y-%m-%dT%H:%M:%S.%L%z"),
  support_colonless_ident: param.boolean("The word after the host is the ident even without a colon.").default(true),
  parser_engine: param
    .choice("`string` follows Fluentd's other engine: the fields' order, and any text as a pid.", ["regexp", "string"])
    .default("regexp")
    .alias("parser_type"),
  ...parserParams(),
};

type SyslogSettings = Settings<typeof params>;

const FIELDS = ["pri", "time", "host", "ident", "pid", "msgid", "extradata", "message"] as const;

const isDigit = (byte: number) => byte >= 0x30 && byte <= 0x39;

/** One protocol's way of writing the time, and its records. */
class Dialect {
  readonly records: RecordWriter;
  readonly columns: Readonly<Record<(typeof FIELDS)[number], Column>>;
  readonly timeWords: number;

  constructor(settings: SyslogSettings, format: string) {
    const time_format_fallbacks = [...(settings.time_format_fallbacks ?? []), "%iso8601"];
    const records = new RecordWriter({ ...settings, time_key: "time", time_format: format, time_format_fallbacks });
    this.records = records;
    this.columns = Object.fromEntries(FIELDS.map((name) => [name, records.column(name)])) as Dialect["columns"];
    this.timeWords = format.trim().split(/ +/).length;
  }
}

class SyslogReader {
  readonly rfc3164: Dialect;
  private readonly rfc5424: Dialect;
  /** Fluentd's string engine writes the priority after the header, and the time last. */
  private readonly stringEngine: boolean;
  private dialect: Dialect;
  private source!: Bytes;
  private at = 0;
  private end = 0;
  private priority = -1;

  constructor(private readonly settings: SyslogSettings) {
    const { time_format, rfc5424_time_format, message_format } = settings;
    this.rfc3164 = new Dialect(settings, time_format ?? RFC3164_TIME);
    this.rfc5424 = new Dialect(settings, (message_format === "rfc5424" && time_format) || rfc5424_time_format);
    this.dialect = this.rfc3164;
    this.stringEngine = settings.parser_engine === "string";
  }

  readonly parse: Parser["parse"] = ({ source, start, end }, events, tag, time) => {
    const { message_format, with_priority } = this.settings;
    this.source = source;
    this.at = start;
    this.end = end > start && source.view.getUint8(end - 1) === NEWLINE ? end - 1 : end;
    if (with_priority) this.readPriority();
    else if (this.byteAt(start) === LESS)
      throw new BadInput("the message starts with a priority; set with_priority true");
    const versioned = message_format !== "rfc3164" && this.skipVersion();
    const modern = versioned || message_format === "rfc5424";
    if (modern && with_priority && !versioned)
      throw new BadInput("an RFC 5424 message needs a version after its priority");
    this.dialect = modern ? this.rfc5424 : this.rfc3164;
    const { records } = this.dialect;
    records.start(events);
    const timeAt = this.skipSpaces(this.at);
    const timeEnd = this.endOfTime(timeAt);
    this.at = timeEnd + 1;
    if (!this.stringEngine) {
      this.addPriority();
      this.addTime(timeAt, timeEnd);
    }
    if (modern) this.readRfc5424();
    else this.readRfc3164();
    if (this.stringEngine) this.addTime(timeAt, timeEnd);
    records.finish(tag, time);
  };

  private byteAt(at: number): number {
    return at < this.end ? this.source.view.getUint8(at) : -1;
  }

  private skipSpaces(start: number): number {
    let at = start;
    while (this.byteAt(at) === SPACE) at++;
    return at;
  }

  private skipDigits(start: number): number {
    let at = start;
    while (isDigit(this.byteAt(at))) at++;
    return at;
  }

  /** Where the next space, `first` or `second` is, or else the end. */
  private endOfWord(start: number, first = SPACE, second = SPACE): number {
    const { view } = this.source;
    let at = start;
    for (; at < this.end; at++) {
      const byte = view.getUint8(at);
      if (byte === SPACE || byte === first || byte === second) break;
    }
    return at;
  }

  private readPriority(): void {
    const start = this.at + 1;
    const end = this.skipDigits(start);
    if (this.byteAt(this.at) !== LESS || end === start || end > start + 3 || this.byteAt(end) !== GREATER)
      throw new BadInput("the message does not start with a priority such as <13>");
    this.priority = 0;
    for (let at = start; at < end; at++) this.priority = this.priority * 10 + this.byteAt(at) - 0x30;
    this.at = end + 1;
  }

  private skipVersion(): boolean {
    const end = this.skipDigits(this.at);
    const found = end > this.at && end <= this.at + 3 && this.byteAt(end) === SPACE;
    // A day of the month is followed by the month's name.
    if (!found || (this.settings.message_format === "auto" && this.byteAt(end + 1) > COLON)) return false;
    this.at = end + 1;
    return true;
  }

  private endOfTime(start: number): number {
    let end = this.endOfWord(start);
    // rsyslog also writes RFC 3164 messages with an ISO 8601 time, which is one word.
    if (end - start >= 19 && this.byteAt(start + 4) === DASH && this.byteAt(start + 10) === 0x54) return end;
    for (let words = this.dialect.timeWords; words > 1; words--) end = this.endOfWord(this.skipSpaces(end));
    return end;
  }

  private add(column: Column, start: number, end: number): void {
    this.dialect.records.text(column, this.source, start, end);
  }

  private addPriority(): void {
    if (this.priority >= 0) this.dialect.records.value(this.dialect.columns.pri, this.priority);
  }

  private addTime(start: number, end: number): void {
    const { records, columns } = this.dialect;
    if (this.dialect === this.rfc5424 && end === start + 1 && this.byteAt(start) === DASH) return;
    if (this.settings.keep_time_key && !this.stringEngine)
      records.value(columns.time, this.source.text(start, end).replace(/ +/g, " "));
    else this.add(columns.time, start, end);
  }

  /** Adds the next word, which a space must follow. */
  private addWord(column: Column): void {
    const end = this.endOfWord(this.at);
    if (end >= this.end) throw new BadInput(`the syslog message ends at its ${column.key.name}`);
    this.add(column, this.at, end);
    this.at = end + 1;
  }

  private readRfc3164(): void {
    const { columns } = this.dialect;
    this.addWord(columns.host);
    if (this.stringEngine) this.addPriority();
    const identEnd = this.endOfWord(this.at, COLON, OPEN);
    const tagEnd = this.endOfWord(identEnd, COLON);
    const colonAt = this.skipSpaces(tagEnd);
    const hasColon = this.byteAt(colonAt) === COLON;
    if (hasColon || (this.settings.support_colonless_ident && !(this.stringEngine && tagEnd === this.end))) {
      this.add(columns.ident, this.at, identEnd);
      const pidEnd = this.stringEngine ? this.endOfWord(identEnd + 1, CLOSE) : this.skipDigits(identEnd + 1);
      const hasPid = this.byteAt(identEnd) === OPEN && pidEnd > identEnd + 1 && this.byteAt(pidEnd) === CLOSE;
      if (hasPid) this.add(columns.pid, identEnd + 1, pidEnd);
      const headerEnd = hasColon ? colonAt + 1 : hasPid ? pidEnd + 1 : identEnd;
      this.at = Math.min(this.skipSpaces(headerEnd), this.stringEngine ? headerEnd + 1 : this.end);
    }
    this.add(columns.message, this.at, this.end);
  }

  private readRfc5424(): void {
    const { columns } = this.dialect;
    this.addWord(columns.host);
    this.addWord(columns.ident);
    this.addWord(columns.pid);
    this.addWord(columns.msgid);
    if (this.stringEngine) this.addPriority();
    const dataEnd = this.byteAt(this.at) === DASH ? this.at + 1 : this.endOfStructuredData(this.at);
    if (dataEnd === this.at || (dataEnd < this.end && this.byteAt(dataEnd) !== SPACE))
      throw new BadInput("an RFC 5424 message needs structured data in brackets, or a -, after its msgid");
    this.add(columns.extradata, this.at, dataEnd);
    const start = dataEnd + 1;
    const marked = start + 3 <= this.end && (this.source.view.getUint32(dataEnd) & 0xffffff) === BOM;
    if (start < this.end) this.add(columns.message, marked ? start + 3 : start, this.end);
  }

  /** Senders often fail to escape a bracket inside quotes, so one there ends nothing. */
  private endOfStructuredData(start: number): number {
    let end = start;
    let quoted = false;
    for (let at = start; at < this.end && this.byteAt(end) === OPEN; at++) {
      const byte = this.byteAt(at);
      if (byte === BACKSLASH) at++;
      else if (byte === QUOTE) quoted = !quoted;
      else if (byte === CLOSE && !quoted) end = at + 1;
    }
    return end;
  }
}

export default defineParser({
  type: "syslog",
  summary: "Reads syslog messages, as RFC 3164 or RFC 5424 has them.",
  params,
  open(settings) {
    const reader = new SyslogReader(settings);
    return { ...reader.rfc3164.records.traits, parse: reader.parse };
  },
});
