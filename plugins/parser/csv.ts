import {
  BadInput,
  type Bytes,
  type Column,
  type Delimiter,
  defineParser,
  delimiterParam,
  param,
  parserParams,
  RecordWriter,
  Writer,
} from "../../lib/index.ts";

const [NEWLINE, RETURN, QUOTE] = [0x0a, 0x0d, 0x22];

const endsRow = (byte: number) => byte === NEWLINE || byte === RETURN;

/** Each method adds the cell at `start`, if it has a column, and returns where it ends. */
class CellReader {
  private readonly unquoted = new Writer();

  constructor(
    private readonly records: RecordWriter,
    private readonly delimiter: Delimiter,
    private readonly allowsStrayQuotes: boolean,
  ) {}

  read(column: Column | undefined, source: Bytes, start: number, end: number): number {
    const isQuoted = start < end && source.view.getUint8(start) === QUOTE;
    return isQuoted ? this.quoted(column, source, start, end) : this.bare(column, source, start, end);
  }

  private bare(column: Column | undefined, source: Bytes, start: number, end: number): number {
    const { view } = source;
    const { delimiter } = this;
    let at = start;
    for (; at < end; at++) {
      const byte = view.getUint8(at);
      if (endsRow(byte) || (byte === delimiter.first && delimiter.isAt(view, at, end))) break;
      if (byte === QUOTE && !this.allowsStrayQuotes)
        throw new BadInput("a CSV value with a quote in it must be quoted; parser_engine fast allows it");
    }
    if (column && at === start) this.records.value(column, null);
    else if (column) this.records.text(column, source, start, at);
    return at;
  }

  private quoted(column: Column | undefined, source: Bytes, start: number, end: number): number {
    const { view } = source;
    const { unquoted } = this;
    unquoted.length = 0;
    let from = start + 1;
    let at = from;
    for (; ; at++) {
      if (at >= end) throw new BadInput("a CSV value has no closing quote");
      if (view.getUint8(at) !== QUOTE) continue;
      unquoted.copy(source, from, at);
      from = ++at;
      if (at >= end || view.getUint8(at) !== QUOTE) break;
    }
    if (at < end && !endsRow(view.getUint8(at)) && !this.delimiter.isAt(view, at, end))
      throw new BadInput(`a quoted CSV value must be followed by the delimiter ${JSON.stringify(this.delimiter.text)}`);
    if (column) this.records.text(column, unquoted.bytes, 0, unquoted.length);
    return at;
  }
}

export default defineParser({
  type: "csv",
  summary: "Reads comma-separated values. An empty or missing one is null, and those beyond the keys are left out.",
  params: {
    keys: param.list("The fields' keys, in order."),
    delimiter: delimiterParam("What stands between values.").default(","),
    parser_engine: param
      .choice("`fast` allows a quote inside a value that is not quoted.", ["normal", "fast"])
      .default("normal")
      .alias("parser_type"),
    ...parserParams(),
  },
  open(settings) {
    const { delimiter } = settings;
    const records = new RecordWriter(settings);
    const columns = records.columns(settings.keys);
    const cells = new CellReader(records, delimiter, settings.parser_engine === "fast");
    return {
      ...records.traits,
      parse({ source, start, end }, events, tag, time) {
        const { view } = source;
        if (delimiter.find(view, start, end) === end) delimiter.refuseAnother(source.text(start, end), columns.length);
        for (let at = start; at < end; at++) {
          if (endsRow(view.getUint8(at))) continue;
          records.start(events);
          at = cells.read(columns[0], source, at, end);
          let index = 1;
          while (delimiter.isAt(view, at, end)) at = cells.read(columns[index++], source, at + delimiter.size, end);
          for (; index < columns.length; index++) cells.read(columns[index], source, end, end);
          records.finish(tag, time);
        }
      },
    };
  },
});
