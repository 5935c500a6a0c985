import fc from "fast-check";
import { expect, test } from "vitest";
import { Regex } from "../../../../lib/index.ts";
import { decodeRaw, encodeRaw, rawLength } from "../../../../lib/lang/regex/raw-bytes.ts";
import { textOf } from "../../../support/parsers.js";
import { RUBY_MATCHES } from "./ruby-matches.js";

test.each(RUBY_MATCHES)("/%s/ on %j gives %j", (source, text, expected) => {
  const regex = new Regex(source);
  const match = regex.exec(text);
  expect(match && [match[0], ...regex.groups.map(({ index }) => match[index] ?? null)]).toEqual(expected);
  expect(regex.test(text)).toBe(expected !== null);
});

test.each(["(", "a)", "[a", "*a", "\\", "(?<n>a)\\k<m>", "(?<n>a)\\1", "(a)?(?(1)b|c)"])(
  "/%s/ is refused",
  (source) => {
    expect(() => new Regex(source)).toThrow("is not a regular expression");
  },
);

test("any pattern is either translated or refused with a reason", () => {
  const piece = fc.constantFrom(
    ..."()[]{}|*+?^$.-a\\#",
    "(?i)",
    "(?x)",
    "(?<n>",
    "(?:",
    "&&",
    "\\W",
    "[:alpha:]",
    "{2}",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
      try {
        new Regex(pieces.join("")).exec("aa-\n");
      } catch (error) {
        expect(error.message).toContain("is not a regular expression");
      }
    }),
    { numRuns: 1000 },
  );
});

test("any bytes come back from the string that a regex sees", () => {
  const piece = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.constantFrom("é", "注", "🚀", "\ufffd", "\u{100ff}"));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const bytes = Buffer.concat(pieces.map((each) => Buffer.from(each)));
      const subject = decodeRaw(textOf(bytes));
      expect(encodeRaw(subject)).toEqual(bytes);
      expect(rawLength(subject)).toBe(bytes.length);
    }),
  );
});
