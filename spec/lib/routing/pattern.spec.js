import { expect, test } from "vitest";
import { tagMatcher } from "../../../lib/index.ts";

test.each([
  ["a.b", "a.b", "a a.b.c aXb"],
  ["a.*", "a.b a.", "a a.b.c ab.c"],
  ["*.w*b", "x.web x.wb", "x.w.b web"],
  ["a.**", "a a.b a.b.c", "ab b.a"],
  ["**.z", "z a.z a.b.z", "az z.a"],
  ["a.**.z", "a.z a.b.z a.b.c.z", "a.bz ab.z a"],
  ["k.**_sys_**", "k.v.x_sys_y.log k._sys_", "k.sys o._sys_"],
  ["{a,b.{c,d}.**}.x", "a.x b.c.x b.d.e.f.x", "b.x b.e.x"],
  ["a  b.*", "a b.c", "b a.c"],
  ["/a|b/", "a b", "ax xb"],
  [String.raw`a\*`, "a*", "ab"],
  ["", "a a.b", ""],
])("%j matches %s and not %s", (pattern, hits, misses) => {
  const tags = `${hits} ${misses}`.trim().split(" ");
  expect(tags.filter(tagMatcher(pattern))).toEqual(hits.split(" "));
});

test("no tag can make a pattern run for ever", () => {
  expect(tagMatcher("/(a+)+/")(`${"a".repeat(100)}!`)).toBe(false);
  expect(tagMatcher("**a**a**a**a**a**a**b")("a".repeat(4000))).toBe(false);
});
