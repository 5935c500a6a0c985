import { expect, test } from "vitest";
import { Pattern } from "../../../../lib/lang/vrl/pattern.ts";

const { raw } = String;

test.each([
  ["^b$", "a\nb", []],
  ["a$", "a\n", []],
  ["(?m)^.$", "a\nb", ["a", "b"]],
  ["a.b", "a\nb a\rb", ["a\rb"]],
  ["(?s)a.b", "a\nb", ["a\nb"]],
  [raw`\w+`, "naïve 日本_1!", ["naïve", "日本_1"]],
  [raw`[\d.]+`, "1.٣", ["1.٣"]],
  [raw`[^\W\d]+`, "ab1é", ["ab", "é"]],
  [raw`[\W_]+`, "a_ é", ["_ "]],
  [raw`[^\S\n]+|[^\w\s]`, "a \n!", [" ", "!"]],
  [raw`[\w-]+@[\w-.]+`, "a-b@c.d-e", ["a-b@c.d-e"]],
  [raw`(?-u)\w+`, "naïve", ["na", "ve"]],
  [raw`\bé\b`, "café é", ["é"]],
  [raw`\<a|b\>`, "ab ba", ["a", "b"]],
  ["[[:alpha:]]+", "naïve", ["na", "ve"]],
  ["[[:punct:]]+", "a[`{~b", ["[`{~"]],
  [raw`\pL\p{Greek}`, "aβ ab", ["aβ"]],
  ["[a-z&&[^aeiou]]+", "strength", ["str", "ngth"]],
  ["[a-f--cd]+", "abcdef", ["ab", "ef"]],
  ["[]^-]+", "a]^-b", ["]^-"]],
  ["(?i)straße", "STRAßE", ["STRAßE"]],
  ["a(?i)b|c", "aB AB C", ["aB", "C"]],
  ["(?i:[a-b]+)c", "ABc ABC", ["ABc"]],
  ["(?x) a \\  b # note\n [c d]", "a bd", ["a bd"]],
  ["(?U)a+", "aa", ["a", "a"]],
  ["ba{2}?", "b baa", ["baa"]],
  [raw`\xe9\u{1F600}\/\-`, "é😀/-", ["é😀/-"]],
  ["a*", "baa😀", ["", "aa", ""]],
])("%s in %j finds %j", (source, text, expected) => {
  expect(new Pattern(source).matches(text).map(([found]) => found)).toEqual(expected);
});

test("plain groups capture beside named ones", () => {
  const pattern = new Pattern("(a)(?P<x.y>b)(?:c)(?<z>d)");
  const [match] = pattern.matches("abcd");
  expect(pattern.groups.map(({ name, index }) => [name, match[index]])).toEqual([
    [undefined, "a"],
    ["x.y", "b"],
    ["z", "d"],
  ]);
});

test.each(["(a", "a)", "[a", "[a-f~~c-z]", "a\\", raw`(a)\1`, "(?<!a)b", "(?P<a>.)(?P<a>.)", raw`\p{Nope}`, "*"])(
  "refuses %s",
  (source) => {
    expect(() => new Pattern(source)).toThrow("invalid regular expression");
  },
);
