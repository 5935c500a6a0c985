import { decodeMulti, ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { BatchWriter } from "../../../lib/event/batch-writer.ts";
import { Bytes, MessagePackScanner, readEntries, spanOf, toJson } from "../../../lib/index.ts";
import { mangled, record, value } from "../../support/arbitraries.js";

const eventTime = (seconds, nanoseconds) =>
  new ExtData(0, Buffer.from(new Uint32Array([seconds, nanoseconds]).buffer).swap32());
const entriesOf = (records, time = eventTime(1_700_000_000, 5)) =>
  Buffer.concat(records.map((each) => encode([time, each])));

function read(bytes) {
  const rejected = [];
  const events = [];
  const span = spanOf(bytes);
  const inPlace = readEntries(
    span,
    "app",
    (_, reason) => rejected.push(reason),
    (batch) => {
      batch.forEach((event) => events.push({ time: event.time, record: event.toObject(), json: toJson(event.packed) }));
      expect([...decodeMulti(batch.entries, { rawStrings: true, mapKeyConverter: () => "" })].length).toBe(batch.count);
      return batch.source === span.source;
    },
  );
  return { events, rejected, inPlace };
}

test("sound entries are passed on where they lie", () => {
  fc.assert(
    fc.property(fc.array(record, { maxLength: 4 }), (records) => {
      const { events, rejected, inPlace } = read(entriesOf(records));
      expect({ records: events.map((event) => event.record), rejected, inPlace }).toEqual({
        records,
        rejected: [],
        inPlace: true,
      });
    }),
  );
});

test("damaged entries never crash, and what passes can be read", () => {
  fc.assert(
    fc.property(
      mangled(fc.array(record, { minLength: 1, maxLength: 3 }).map((records) => entriesOf(records))),
      (bytes) => {
        const { events, rejected } = read(bytes);
        for (const { json } of events) expect(JSON.parse(json)).toBeTypeOf("object");
        expect(events.length + rejected.length > 0).toBe(bytes.length > 0);
      },
    ),
    { numRuns: 500 },
  );
});

test.each([
  ["whole seconds", 1_700_000_000, 0],
  ["a float", 1_700_000_000.25, 250_000_000],
  ["milliseconds", 1_700_000_000_123, 123_000_000],
  ["Fluent Bit's time with metadata", [eventTime(1_700_000_000, 7), {}], 7],
])("a time may be %s", (_, time, nanoseconds) => {
  expect(read(entriesOf([{ n: 1 }], time)).events).toMatchObject([
    { time: { seconds: 1_700_000_000, nanoseconds }, record: { n: 1 } },
  ]);
});

test("an entry that is no event costs only itself", () => {
  const deep = JSON.parse(`${'{"a":'.repeat(129)}1${"}".repeat(129)}`);
  const bad = [encode([1, "text"]), encode("text"), encode([-5, {}]), encode([1, deep], { maxDepth: 200 })];
  const { events, rejected } = read(Buffer.concat(bad.flatMap((entry, n) => [entry, entriesOf([{ n }])])));
  expect(events.map((event) => event.record.n)).toEqual([0, 1, 2, 3]);
  expect(rejected).toEqual(
    [/must be a map/, /array of a time and a record/, /time must be/, /nested more than 128/].map((reason) =>
      expect.stringMatching(reason),
    ),
  );
});

test("repeated keys are merged, and keys that are not strings become strings", () => {
  // {"a": 1, 7: 2, bin "a": 3, "m": {"x": 1, "x": 2}}
  const packed = Buffer.from("92d7006553f1000000000084a161010702c4016103a16d82a17801a17802", "hex");
  expect(read(packed).events[0].json).toBe('{"a":3,"7":2,"m":{"x":2}}');
});

test("the scanner finds a value's end however its bytes arrive", () => {
  fc.assert(
    fc.property(value, fc.integer({ min: 1, max: 9 }), (original, step) => {
      const packed = encode(original);
      const { view } = Bytes.of(Buffer.concat([packed, Buffer.alloc(10)]));
      const scanner = new MessagePackScanner();
      let size = -1;
      for (let limit = step; size < 0; limit += step) size = scanner.measure(view, 0, limit);
      expect(size).toBe(packed.length);
    }),
  );
});

test("after 100,000 bad entries, the rest of a message is rejected as one", () => {
  const { rejected } = read(Buffer.alloc(300_000, 1));
  expect(rejected.length).toBe(100_001);
  expect(rejected.at(-1)).toContain("the rest of a message");
});

test("edited events are put back run by run, with their tags and counts", () => {
  const events = new BatchWriter();
  const mark = events.mark();
  for (const tag of "aaabbc") events.add(tag, { seconds: 1, nanoseconds: 0 }, {});
  const addEntries = vi.spyOn(events, "addEntries");
  events.edit(mark, (event) => event.set("k", 1));
  expect(addEntries).toHaveBeenCalledTimes(3);
  expect(events.drain((batches) => batches.map(({ tag, count, size }) => `${tag} ${count} ${size}`))).toEqual([
    "a 3 45",
    "b 2 30",
    "c 1 15",
  ]);
});
