import fc from "fast-check";
import { expect, test } from "vitest";
import { Regex } from "../../../../lib/index.ts";
import { byteMatcher } from "../../../../lib/lang/regex/byte-matcher.ts";
import { Finder } from "../../../../lib/lang/regex/finder.ts";
import { decodeRaw, encodeRaw } from "../../../../lib/lang/regex/raw-bytes.ts";
import { textOf } from "../../../support/parsers.js";

const r = String.raw;
const joined = (part, between, maxLength) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(between));
const concatenated = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));

const character = fc.constantFrom("a", "b", " ", ".", r`\n`, "[^ ]", "[^a]", "[ab]", r`\S`, r`\w`, r`[\s\S]`);
const anchor = fc.constantFrom("^", "$", r`\A`, r`\z`, r`\Z`, "(?<=a)", "(?<![^ ])");
const repeat = fc.constantFrom("", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{2,}?");

function patternOf(depth) {
  const atoms = [concatenated(character, repeat), concatenated(character, repeat), anchor];
  if (depth > 0) {
    const inner = patternOf(depth - 1);
    const groupRepeat = fc.constantFrom(")", ")", ")?", ")*", ")+", ")*?", ")+?");
    atoms.push(
      concatenated(fc.constantFrom("(", "(?:"), inner, groupRepeat),
      concatenated(fc.constant("("), inner, fc.constantFrom(")", ")?")),
    );
    atoms.push(concatenated(fc.constantFrom("(?=", "(?!"), joined(atoms[0], "", 2), fc.constant(")")));
  }
  return joined(joined(fc.oneof(...atoms), "", 3), "|", 2);
}

const stray = fc.constantFrom([0xff], [0x80], [0xe6, 0xb3], [0xed, 0xa0, 0x80], [0xc0, 0x80]);
const bytes = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(..."aaab \né注"), weight: 6 }, stray), { maxLength: 8 })
  .map((pieces) => Buffer.concat(pieces.map((piece) => Buffer.from(piece))));

test("finds in bytes just what V8 finds in the decoded text", () => {
  let onBytes = 0;
  const runs = Number(process.env.RUNS ?? 200);
  fc.assert(
    fc.property(patternOf(2), fc.array(bytes, { minLength: 5, maxLength: 5 }), (source, subjects) => {
      const regex = new Regex(source);
      const finder = new Finder(regex);
      if (byteMatcher(regex.native, new Int32Array(2))) onBytes++;
      for (const text of subjects.map(textOf)) {
        const match = regex.exec(decodeRaw(text));
        const hexOf = ({ buffer }, start, end) => (start < 0 ? undefined : buffer.toString("hex", start, end));
        const found = finder.find(text) && [
          hexOf(text.source, text.start, finder.start(0)),
          hexOf(text.source, finder.start(0), finder.end(0)),
          ...regex.groups.map(({ index }) => hexOf(finder.source, finder.start(index), finder.end(index))),
        ];
        const pieces = match && [
          match.input.slice(0, match.index),
          match[0],
          ...regex.groups.map(({ index }) => match[index]),
        ];
        expect(found || null).toEqual(pieces?.map((piece) => piece && encodeRaw(piece).toString("hex")) ?? null);
      }
    }),
    { numRuns: runs },
  );
  expect(onBytes).toBeGreaterThan(runs / 3);
});

test("a text that needs many steps or turns is matched all the same", () => {
  const finder = new Finder(new Regex("(?<run>(?:ab|c)+)(?<rest>.*)=.*x$"));
  const text = textOf(`${"ab".repeat(5000)}=x`);
  expect([finder.find(text), finder.end(1) - finder.start(1)]).toEqual([true, 10_000]);
});

test("a text on which the regex runs away is refused", () => {
  const finder = new Finder(new Regex("^(?<v>(?:a+)+)$"), 0.02);
  expect(finder.bounded).toBe(true);
  expect(() => finder.find(textOf(`${"a".repeat(60)}!`))).toThrow("took more than 20 ms");
});
