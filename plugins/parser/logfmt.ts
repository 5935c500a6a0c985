import { BadInput, Bytes, defineParser, PairWriter, parserParams, RecordWriter } from "../../lib/index.ts";

const [SPACE, QUOTE, EQUALS, BACKSLASH] = [0x20, 0x22, 0x3d, 0x5c];

/** Those of JSON, and the `\xNN` that Go's `%q` adds. Any other backslash stays, as in a Windows path. */
const ESCAPE = /(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\["\\/bfnrt]/g;

function unescaped(source: Bytes, start: number, end: number): Bytes {
  const text = source.buffer.toString("latin1", start, end).replace(ESCAPE, (sequence) => {
    if (sequence[1] === "x") return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
    return Buffer.from(JSON.parse(`"${sequence}"`)).toString("latin1");
  });
  return new Bytes(Buffer.from(text, "latin1"));
}

/** Adds the value at `start`, and returns where it ends. */
function addValue(pairs: PairWriter, source: Bytes, start: number, end: number): number {
  const { view } = source;
  let at = start;
  if (at === end || view.getUint8(at) !== QUOTE) {
    while (at < end && view.getUint8(at) > SPACE) at++;
    pairs.text(source, start, at);
    return at;
  }
  let hasEscapes = false;
  for (at++; at < end && view.getUint8(at) !== QUOTE; at++) {
    if (view.getUint8(at) !== BACKSLASH) continue;
    hasEscapes = true;
    at++;
  }
  if (at >= end) throw new BadInput("a logfmt value has no closing quote");
  const value = hasEscapes && unescaped(source, start + 1, at);
  if (value) pairs.text(value, 0, value.buffer.length);
  else pairs.text(source, start + 1, at);
  return at + 1;
}

export default defineParser({
  type: "logfmt",
  summary: 'Reads pairs such as `level=info msg="two words"`. Values are text, and a key by itself is true.',
  params: parserParams({ time_key: "time" }),
  open(settings) {
    const records = new RecordWriter(settings);
    const pairs = new PairWriter(records);
    return {
      ...records.traits,
      parse({ source, start, end }, events, tag, time) {
        const { view } = source;
        let hasValue = false;
        pairs.start();
        for (let at = start; at < end; ) {
          const keyAt = at;
          while (at < end && view.getUint8(at) > SPACE && view.getUint8(at) !== EQUALS) at++;
          const assigns = at < end && view.getUint8(at) === EQUALS;
          if (at === keyAt && assigns) throw new BadInput("a logfmt value has no key");
          if (at > keyAt) pairs.key(source, keyAt, at);
          if (at > keyAt && !assigns) pairs.flag();
          at = assigns ? addValue(pairs, source, at + 1, end) : at + 1;
          hasValue ||= assigns;
        }
        if (!hasValue) throw new BadInput("the text has no pair such as key=value");
        pairs.finish(events, tag, time);
      },
    };
  },
});
