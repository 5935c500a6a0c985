import fc from "fast-check";
import { expect, test } from "vitest";
import { BatchWriter, Bytes, Event, Field, Packed, timeFromEpoch, toJson } from "../../../lib/index.ts";
import { record, value } from "../../support/arbitraries.js";
import { T0 } from "../../support/router.js";

const key = fc.constantFrom("a", "b", "c", "user_1_name", "user_2_name");
const path = fc.array(key, { minLength: 1, maxLength: 3 });
const isMap = (item) => typeof item === "object" && item !== null && !Array.isArray(item);
const lookUp = (root, steps) => steps.reduce((item, step) => (isMap(item) ? item[step] : undefined), root);

/** Each edit, done to an event and to a plain object. */
const edit = fc.oneof(
  fc.tuple(path, value).map(([steps, item]) => (event, model) => {
    event.set(Field.of(...steps), item);
    let parent = model.now;
    for (const step of steps.slice(0, -1))
      parent = isMap(parent[step]) ? parent[step] : Object.assign(parent, { [step]: {} })[step];
    parent[steps.at(-1)] = structuredClone(item);
  }),
  path.map((steps) => (event, model) => {
    expect(event.delete(Field.of(...steps))).toBe(lookUp(model.now, steps) !== undefined);
    if (lookUp(model.now, steps) !== undefined) delete lookUp(model.now, steps.slice(0, -1))[steps.at(-1)];
  }),
  fc.tuple(key, path).map(([to, from]) => (event, model) => {
    event.set(to, event.getPacked(Field.of(...from)));
    model.now[to] = structuredClone(lookUp(model.now, from) ?? null);
  }),
  fc.tuple(record, fc.boolean()).map(([other, whole]) => (event, model) => {
    event[whole ? "replace" : "merge"](other);
    model.now = { ...(whole ? {} : model.now), ...structuredClone(other) };
  }),
  fc.constant((event, model) => {
    event.checkpoint();
    model.saved = structuredClone(model.now);
  }),
  fc.constant((event, model) => {
    event.rollback();
    model.now = structuredClone(model.saved);
  }),
);

test("any edits leave the record as they leave a plain object", () => {
  fc.assert(
    fc.property(record, fc.array(edit, { maxLength: 12 }), (original, edits) => {
      const event = Event.of("app", T0, original);
      const model = { now: structuredClone(original), saved: structuredClone(original) };
      event.checkpoint();
      for (const apply of edits) apply(event, model);
      const out = new BatchWriter();
      out.addEvent(event);
      out.drain(([batch]) => batch.forEach((written) => expect(written.toObject()).toEqual(model.now)));
      expect(event.keys().sort()).toEqual(Object.keys(model.now).sort());
    }),
  );
});

test("a key that is set keeps its place, and arrays are reached by index", () => {
  const event = Event.of("app", T0, { a: 1, list: [1, 2, 3], z: 1 });
  event.set("a", 2);
  event.set(Field.parse("$.list[-1]"), "last");
  event.set(Field.parse("$.list[4]"), 5);
  event.delete(Field.parse("$['list'][0]"));
  expect(toJson(event.packed)).toBe('{"a":2,"list":[2,"last",null,5],"z":1}');
  expect(() => Field.parse("$.a[x]")).toThrow("is not a record accessor");
});

test("bytes that are not UTF-8 outlast edits beside them", () => {
  const event = Event.of("app", T0, { inner: { raw: new Packed(new Bytes(Buffer.of(0xa2, 0xff, 0xc3)), 0, 3) } });
  event.set(Field.parse("$.inner.other"), 1);
  const { source, start, end } = event.getBytes(Field.parse("$.inner.raw"));
  expect([...source.buffer.subarray(start, end)]).toEqual([0xff, 0xc3]);
});

test("a batch writer keeps order across tags, and edits or forgets its latest events", () => {
  const out = new BatchWriter();
  out.add("a", T0, { n: 0 });
  const mark = out.mark();
  for (const [n, tag] of ["a", "b", "b"].entries()) out.add(tag, T0, { n: n + 1 });
  out.edit(mark, (event) => event.get("n") === 2 && Object.assign(event, { tag: "a" }).set("moved", true));
  const later = out.mark();
  out.add("c", T0, { n: 9 });
  out.rewind(later);
  expect(out.drain((batches) => batches.map(({ tag, count }) => [tag, count]))).toEqual([
    ["a", 3],
    ["b", 1],
  ]);
});

test.each([
  ["1700000000.001", 1_000_000],
  [1_700_000_000.001, 1_000_000],
  [1_700_000_000_123_456, 123_456_000],
  [1_700_000_000_123_456_789n, 123_456_789],
])("%s is read as a time", (count, nanoseconds) => {
  expect(timeFromEpoch(count)).toEqual({ seconds: 1_700_000_000, nanoseconds });
});
