import {
  BadInput,
  cellMender,
  defineFormatter,
  type Field,
  lineEnding,
  lineParams,
  type Packed,
  pack,
  param,
  runsInto,
  unpack,
  type Writer,
  writeText,
} from "../../lib/index.ts";

const QUOTE = 0x22;
const FORMULA = /^(?:[\t\r]|\s*[-=+@＝＋－＠])/;
/** A signed number, and the dash that stands for no value in access logs. */
const HARMLESS = /^(?:[-+]\d+(?:\.\d*)?(?:e[-+]?\d+)?|[-+]\.\d+|-)$/i;

/** Spreadsheets take a cell that starts with an apostrophe for text. */
function disarm({ source, start, end }: Packed, out: Writer): void {
  const textAt = unpack.contentAt(source.view, start);
  if (textAt === end || !unpack.isText(source.view.getUint8(start))) return;
  const first = source.view.getUint8(textAt);
  const startsPlainly = (first >= 0x2e && first <= 0x39) || (first >= 0x41 && first < 0x80);
  if (startsPlainly) return;
  const text = source.text(textAt, end);
  if (FORMULA.test(text) && !HARMLESS.test(text)) out.text("'");
}

/** In place, from the back. JSON cells are full of quotes, and would otherwise each be decoded and encoded again. */
function doubleQuotes(out: Writer, start: number): void {
  const end = out.length;
  let quotes = 0;
  for (let at = start, { view } = out.bytes; at < end; at++) if (view.getUint8(at) === QUOTE) quotes++;
  const view = out.reserve(quotes);
  out.length += quotes;
  for (let at = end - 1; quotes > 0; at--) {
    const byte = view.getUint8(at);
    view.setUint8(at + quotes, byte);
    if (byte === QUOTE) view.setUint8(at + --quotes, QUOTE);
  }
}

function someFields(fields: Field[]): Field[] {
  const named = fields.filter(({ name }) => name !== "");
  if (named.length === 0) throw new BadInput("it must name at least one field");
  return named;
}

function readDelimiter(text: string): string {
  if (/["\r\n]/.test(text)) throw new BadInput("it must hold no quote and no line break");
  return text === "TAB" || text === "\\t" ? "\t" : text;
}

export default defineFormatter({
  type: "csv",
  summary: "Writes chosen fields as comma-separated values. Maps and arrays are JSON.",
  params: {
    fields: param.fields("The fields, in order.").map(someFields),
    delimiter: param.name("Between the values. TAB stands for a tab.").map(readDelimiter).default(","),
    force_quotes: param.boolean("Quotes every value, and not only those that need it.").default(true),
    escape_formulas: param
      .boolean("Puts an apostrophe before text that a spreadsheet would run as a formula.")
      .default(true),
    ...lineParams,
  },
  open(settings) {
    const { fields, delimiter, force_quotes, escape_formulas } = settings;
    const quoteIfNeeded = (text: string) => (/["\r\n]/.test(text) || runsInto(text, delimiter) ? `"${text}"` : text);
    const mend = force_quotes ? cellMender("", (text) => text) : cellMender(`"${delimiter}`, quoteIfNeeded);
    const ending = lineEnding(settings);

    function writeCell(value: Packed, out: Writer): void {
      const start = out.length;
      if (escape_formulas) disarm(value, out);
      writeText(value.source, value.start, out);
      doubleQuotes(out, start);
      if (out.length > start) mend(out, start);
      // Quotes tell an empty text from no value.
      else if (!force_quotes && value.source.view.getUint8(value.start) !== pack.NIL) out.text('""');
    }

    return {
      contentType: "text/csv",
      format(event, out) {
        fields.forEach((field, column) => {
          if (column > 0) out.text(delimiter);
          const value = event.getPacked(field);
          if (force_quotes) out.byte(QUOTE);
          if (value) writeCell(value, out);
          if (force_quotes) out.byte(QUOTE);
        });
        out.text(ending);
      },
    };
  },
});
