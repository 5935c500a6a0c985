import { decode, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeJson } from "../../../lib/event/json-writer.ts";
import {
  BadInput,
  Bytes,
  JsonReader,
  JsonScanner,
  pack,
  parseJson,
  toJson,
  toPlain,
  Writer,
} from "../../../lib/index.ts";
import { mangled, record, value } from "../../support/arbitraries.js";

function transcode(json) {
  const source = Bytes.of(json);
  const out = new Writer();
  const reader = new JsonReader().open(source, 0, source.buffer.length);
  reader.read(out);
  reader.expectEnd();
  return out.finish();
}

function jsonOf(packed) {
  const out = new Writer();
  expect(writeJson(Bytes.of(packed), 0, out)).toBe(packed.length);
  return out.finish();
}

const hasHugeInteger = (json) => /\d{16,}/.test(json);
const escapeAll = (json) =>
  json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

test("JSON becomes the MessagePack that the library would write", () => {
  fc.assert(
    fc.property(value, fc.constantFrom(undefined, 1, "\t"), fc.boolean(), (original, indent, escaped) => {
      const json = JSON.stringify(original, null, indent);
      fc.pre(!hasHugeInteger(json));
      expect(transcode(escaped ? escapeAll(json) : json)).toEqual(Buffer.from(encode(original)));
    }),
  );
});

test("MessagePack becomes JSON that reads back the same", () => {
  fc.assert(fc.property(value, (original) => void expect(JSON.parse(jsonOf(encode(original)))).toEqual(original)));
});

test("any bytes in a string become what a UTF-8 decoder makes of them", () => {
  const bytes = fc.array(fc.oneof(fc.nat(255), fc.constantFrom(0x61, 0x80, 0xbf, 0xe0, 0xed, 0xf0, 0xf4, 0xa0)), {
    maxLength: 20,
  });
  fc.assert(
    fc.property(bytes, (list) => {
      const raw = Buffer.from(list);
      expect(jsonOf(encode(raw))).toEqual(Buffer.from(JSON.stringify(raw.toString())));
    }),
    { numRuns: 2000 },
  );
});

test("damaged JSON is read whenever JSON.parse reads it, and else refused cleanly", () => {
  fc.assert(
    fc.property(mangled(record.map((original) => Buffer.from(JSON.stringify(original)))), (bytes) => {
      let valid = true;
      try {
        JSON.parse(bytes);
      } catch {
        valid = false;
      }
      try {
        JSON.parse(jsonOf(transcode(bytes)));
        // Raw control characters in strings are the one thing that is let through.
        expect(valid || bytes.some((byte) => byte < 0x20)).toBe(true);
      } catch (error) {
        if (valid || !(error instanceof BadInput)) throw error;
      }
    }),
    { numRuns: 500 },
  );
});

test.each([
  '{"b":1.0,"10":9007199254740993,"2":-9223372036854775808,"max":18446744073709551615,"__proto__":{"x":1}}',
  "[0.1,100.0,-0.0,1.0e+16,1.5e-07,123456.789012345,0.0001]",
  '[[],{},[{}],"",null,true,false]',
])("%s comes back as it was", (json) => {
  expect(toJson(parseJson(json))).toBe(json);
});

test("of repeated keys the last wins, in the place of the first, at any depth", () => {
  expect(toJson(parseJson('{"a":1,"b":[{"x":1,"x":2}],"\\u0061":3}'))).toBe('{"a":3,"b":[{"x":2}]}');
  const wide = Array.from({ length: 70_000 }, (_, i) => `"k${i % 69_999}":${i}`);
  expect(decode(transcode(`{${wide}}`)).k0).toBe(69_999);
});

test("an integer past 64 bits keeps its digits, and a lone surrogate becomes U+FFFD", () => {
  expect(toPlain(parseJson('[123456789012345678901234567890,"\\ud83dx\\ud83d\\u0041"]'))).toEqual([
    "123456789012345678901234567890",
    "\ufffdx\ufffdA",
  ]);
});

test("an error says where and what", () => {
  expect(() => parseJson('{"a":1,}')).toThrow('invalid JSON at byte 7: expected a key in double quotes, found "}"');
  expect(() => parseJson("[".repeat(100_000))).toThrow("nested more than 128 deep");
  expect(() => pack.prepack(JSON.parse(`${"[".repeat(200)}${"]".repeat(200)}`))).toThrow("nested more than 128 deep");
});

test("the scanner finds a value's end however its bytes arrive", () => {
  fc.assert(
    fc.property(record, fc.integer({ min: 1, max: 9 }), (original, step) => {
      const json = Buffer.from(JSON.stringify([original]));
      const { view } = Bytes.of(Buffer.concat([json, Buffer.from("[[[[[[[[[[")]));
      const scanner = new JsonScanner();
      let size = -1;
      for (let limit = step; size < 0; limit += step) size = scanner.measure(view, 0, limit);
      expect(size).toBe(json.length);
    }),
  );
});
