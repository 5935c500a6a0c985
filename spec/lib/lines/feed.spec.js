import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { BadInput, BatchWriter, Bytes, spanOf } from "../../../lib/index.ts";
import { encodingNamed, LineFeed, octetCounted } from "../../../lib/lines/index.ts";

const asText = {
  keepsBlankLines: true,
  bounded: true,
  parse: (text, out, tag, time) => out.add(tag, time, { text: `${text}` }),
};

/** Feeds `content` to a stream, cut at `cuts`. */
function feed(content, options = {}, cuts = []) {
  const bytes = Buffer.from(content);
  const events = new BatchWriter();
  const rejected = [];
  const context = {
    router: { events },
    log: { warnRarely() {} },
    rejectUnparsed: (_, { source, start, end }, reason) => rejected.push({ text: source.text(start, end), reason }),
  };
  const decorate = (event, { offset }) => event.set("offset", offset);
  const stream = new LineFeed(context, { parser: asText, ...options }).stream({ tag: "t", decorate });
  const unread = { source: new Bytes(bytes), start: 0, end: 0, ended: false };
  const settled = [];
  let mostKept = 0;
  for (const end of cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b)) {
    stream.take(Object.assign(unread, { end }));
    settled.push({ offset: stream.settled, count: events.count });
    mostKept = Math.max(mostKept, unread.end - unread.start);
  }
  stream.take(Object.assign(unread, { end: bytes.length, ended: true }));
  const records = [];
  events.drain((batches) => batches.forEach((batch) => batch.forEach((event) => records.push(event.toObject()))));
  return { records, texts: records.map(({ text }) => text), rejected, settled, mostKept };
}

const cuts = fc.array(fc.nat());
const line = fc.string({ unit: fc.constantFrom("a", " ", "é", "한", "日", "😀", "\u0a00", "\u010a"), minLength: 1 });
const lines = fc.array(line);

describe("however the bytes arrive", () => {
  test("lines as people have them read like clean ones", () => {
    const before = fc.constantFrom("", "\ufeff", "\0\0\0\0\0\0\0");
    const untidy = fc.array(fc.tuple(before, line, fc.constantFrom("\n", "\r\n")));
    const encodings = fc.constantFrom("UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "GB18030");
    fc.assert(
      fc.property(untidy, encodings, cuts, (parts, name, at) => {
        const { texts } = feed(iconv.encode(parts.flat().join(""), name), { encoding: encodingNamed(name) }, at);
        expect(texts).toEqual(parts.map(([, text]) => text));
      }),
    );
  });

  test("a long delimiter is found, and a line over the limit costs only itself and no memory", () => {
    fc.assert(
      fc.property(lines, fc.constantFrom("\n", "||", "<END>"), cuts, (all, delimiter, at) => {
        const { texts, rejected, mostKept } = feed(all.join(delimiter), { delimiter, limit: 8 }, at);
        expect(texts).toEqual(all.filter((text) => Buffer.byteLength(text) <= 8));
        expect(rejected.length).toBe(all.length - texts.length);
        expect(mostKept).toBeLessThanOrEqual(8 + delimiter.length);
      }),
    );
  });

  test("counted messages may hold newlines", () => {
    fc.assert(
      fc.property(lines, cuts, (all, at) => {
        const messages = all.map((text) => `${text}\n.`);
        const content = messages.map((text) => `${Buffer.byteLength(text)} ${text}`).join("");
        const { texts } = feed(content, { framing: octetCounted, limit: 12 }, at);
        expect(texts).toEqual(messages.filter((text) => Buffer.byteLength(text) <= 12));
      }),
    );
  });

  test("a binary parser gets whole MessagePack values", () => {
    const parser = {
      binary: true,
      bounded: true,
      parse: (text, out, tag, time) => out.add(tag, time, { size: text.end - text.start }),
    };
    fc.assert(
      fc.property(fc.array(fc.jsonValue({ maxDepth: 2 })), cuts, (values, at) => {
        const packed = values.map((value) => encode(value));
        const { records } = feed(Buffer.concat(packed), { parser }, at);
        expect(records.map(({ size }) => size)).toEqual(packed.map(({ length }) => length));
      }),
    );
  });

  test("lines join alike, and a new stream at the settled place gives exactly the events still to come", () => {
    const standsAlone = (text) => !`${text}`.startsWith(" ");
    const rules = fc.constantFrom({ starts: standsAlone }, { ends: standsAlone });
    fc.assert(
      fc.property(lines, rules, cuts, (all, rule, at) => {
        const options = { join: { ...rule, mostLines: 3, bounded: true } };
        const content = Buffer.from(all.map((text) => `${text}\n`).join(""));
        const { records, texts, settled } = feed(content, options, at);
        expect(records).toEqual(feed(content, options).records);
        expect(texts.join("\n")).toBe(all.join("\n"));
        for (const { offset, count } of settled)
          expect(feed(content.subarray(offset), options).texts).toEqual(texts.slice(count));
      }),
    );
  });

  test("any bytes end in events or a BadInput", () => {
    const options = fc.constantFrom({}, { framing: octetCounted }, { parser: { ...asText, binary: true } });
    fc.assert(
      fc.property(fc.uint8Array({ size: "medium" }), options, cuts, (bytes, given, at) => {
        try {
          expect(feed(bytes, { ...given, limit: 20 }, at).records.length).toBeLessThanOrEqual(bytes.length);
        } catch (error) {
          expect(error).toBeInstanceOf(BadInput);
        }
      }),
    );
  });
});

test("each line of a large block gets its own text, invalid bytes or not", () => {
  const all = Array.from({ length: 5000 }, (_, i) =>
    Buffer.from(`${"x".repeat(i % 90)}${["", "\xff", "\xc3\xa9"][i % 7] ?? ""}${i}`, "latin1"),
  );
  expect(feed(Buffer.concat(all.flatMap((bytes) => [bytes, Buffer.of(10)]))).texts).toEqual(all.map(String));
});

const picky = {
  parse(text, out, tag, time) {
    out.add(tag, time, { text: `${text}` });
    if (!/^(?:\w+\s?)+;$/.test(`${text}`)) throw new BadInput("no semicolon");
  },
  timeout: 0.05,
};

test("a line that fails leaves no event behind, and blank lines are skipped", () => {
  const { texts, rejected } = feed("a;\n\n \t\nb\nc;", { parser: picky });
  expect(texts).toEqual(["a;", "c;"]);
  expect(rejected).toEqual([{ text: "b", reason: "no semicolon" }]);
  expect(feed("a;\nb\n", { parser: picky, emitUnmatched: true }).records).toEqual([
    { text: "a;", offset: 0 },
    { unmatched_line: "b", offset: 3 },
  ]);
});

test.each([undefined, {}])("a line on which the parser runs away costs only itself (multiline: %j)", (multiline) => {
  const { texts, rejected } = feed(`a;\n${"x".repeat(60)}\nc;\n`, { parser: { ...picky, multiline } });
  expect(texts).toEqual(["a;", "c;"]);
  expect(rejected).toEqual([{ text: "x".repeat(60), reason: expect.stringContaining("took more than") }]);
});

test("without a first line to go by, lines are joined until they parse", () => {
  expect(feed("a\nb;\nc;\n", { parser: { ...picky, multiline: {} } }, [3]).texts).toEqual(["a\nb;", "c;"]);
});

test("a stream that loses its framing keeps the messages before that", () => {
  const events = new BatchWriter();
  const context = { router: { events }, rejectUnparsed() {} };
  const stream = new LineFeed(context, { parser: asText, framing: octetCounted }).stream({ tag: "t" });
  expect(() => stream.take({ ...spanOf("1 aoops"), ended: false })).toThrow("its length");
  expect(events.count).toBe(1);
});
