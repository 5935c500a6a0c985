import fc from "fast-check";
import { expect, test } from "vitest";
import { Diagnostic } from "../../../../lib/lang/vrl/syntax.ts";
import { cases, compile, remapped, resultOf } from "./support.js";

test.each(cases`
  1 + 2 * 3 - 4                                     ==> 3
  [6 / 3, 2 * 1.5, 0 * -1, 1_000.5]                 ==> [2.0,3.0,0,1000.5]
  9007199254740991 + 2                              ==> 9007199254740993
  9223372036854775807 * 2                           ==> -2
  ["ab" * 2, "a" + null, null + "b"]                ==> ["abab","a","b"]
  [1 == 1.0, [1] == [1.0], {"a": [1]} == {"a": [1]}, "1" == 1] ==> [true,false,true,false]
  ["a" < "b", 2 >= 2.5, t'2020-01-01T01:00:00+01:00' <= t'2020-01-01T00:00:00Z'] ==> [true,false,true]
  [null || 0, false || "x", null && true, true || false && false] ==> [0,"x",false,false]
  {"a": 1, "b": {"c": 1}} | {"b": {"d": 2}}         ==> {"a":1,"b":{"d":2}}
  to_int("x") ?? to_int("y") ?? 7                   ==> 7
  n, err = to_int("x"); [n, is_string(err)]         ==> [0,true]
  s, err = upcase("x"); [s, err]                    ==> ["X",null]
  v, _ = parse_json("{"); v                         ==> null
  if (n = 2; n > 2) { "big" } else if n > 1 { "two" } else { "small" } ==> "two"
  if false { 1 }                                    ==> null
  who = "you"; "hi {{ who }}, \{{ who \}}\u{21}\t"  ==> "hi you, {{ who }}!\t"
  s'a\n"b"'                                         ==> "a\\n\"b\""
  a = [1]; b = a; b[2] = 3; b[-5] = 0; [a, b]       ==> [[1],[0,null,1,null,3]]
  a.b."c d"[1] = true; a                            ==> {"b":{"c d":[null,true]}}
  x = 1; { x = 2; y = 3; x = x + y }; x             ==> 5
  k = "outer"; for_each({"a": 1}) -> |k, _| { k = "inner" }; k ==> "outer"
  map_values([1, 2]) -> |n| { if n > 1 { return "many" }; "one" } ==> ["one","many"]
  if true { return 1 }; 2                           ==> 1
  _ = { return 1 }; 2                               ==> 1
  %seen.by = "me"; [%, %tag, %time]                 ==> [{"seen":{"by":"me"}},"app","2023-11-14T22:13:20Z"]
  [[1, 2][-1], {"a": {"b": 3}}.a.b, split("x y", " ")[1], .missing.deep[0]] ==> [2,3,"y",null]
  replace(with: "b", "aa", pattern: "a", count: 1)  ==> "ba"
`)("%s", async (source, expected) => {
  expect(await resultOf(source)).toBe(expected);
});

test("reads comments, CRLF, trailing commas and an else on its own line", async () => {
  const source = 'x = [ # one\r\n 1,\r\n]\r\nif x == [] { "a" }\r\n# or\r\nelse { "b \\\r\n   c" }\r\n';
  expect(await resultOf(source)).toBe('"b c"');
});

test.each(cases`
  .a = 1 +                        ==> syntax error at the end of the program
  .a = 'x'                        ==> syntax error at '
  if true { 1                     ==> never closed
  "a\d"                           ==> invalid escape character: \d
  1 < 2 < 3                       ==> can't be chained
  9223372036854775808             ==> does not fit
  r'(?=a)'                        ==> no look-around
  t'2021-02-30T00:00:00Z'         ==> invalid timestamp
  object = 1                      ==> reserved keyword
  { a = 1 }; a                    ==> undefined variable a
  constructor()                   ==> undefined function constructor
  upcase()                        ==> missing function argument value
  upcase("a", "b")                ==> too many function arguments
  upcase(text: "a")               ==> unknown function argument keyword text
  n = 1; upcase(n)                ==> invalid argument type
  sha2(.a, "MD5")                 ==> variant must be one of
  format_timestamp(now(), "%J")   ==> %J is no directive
  parse_groks(.a, ["%{nope}"])    ==> no grok pattern called
  for_each(.) -> |a| { a }        ==> a closure with 2 variables
  del("a")                        ==> needs a path
  if "yes" { 1 }                  ==> non-boolean predicate
`)("refuses %s", async (source, message) => {
  await expect(compile(source)).rejects.toThrow(message);
});

test.each(cases`
  1 / 0                 ==> can't divide by zero
  .a + 1                ==> can't add type integer to null
  upcase(.a)            ==> function call error for "upcase" at (0:10): expected string, got null
  if .a { 1 }           ==> expected boolean, got null
  "x" * 99999999999     ==> would be over
  set({}, [99999999], 1) ==> too far outside
  %time = 1             ==> expected timestamp
`)("%s fails when it runs", async (source, message) => {
  await compile(source);
  await expect(resultOf(source)).rejects.toThrow(message);
});

test("refuses deep nesting rather than overflow the stack", async () => {
  for (const opening of ["(", "[", "!", "a = "])
    await expect(compile(opening.repeat(50_000))).rejects.toThrow("nested more than");
});

test("any text either compiles or is refused with a span inside it", async () => {
  const piece = fc.constantFrom(
    ...`. % a _ = |= , ( ) [ ] { } " ' r' s' \\ ? ?? ! | -> : ; 1 - if else abort del( for_each(`.split(" "),
    " ",
    "\n",
  );
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
    const source = pieces.join("");
    await compile(source).catch((error) => {
      expect(error).toBeInstanceOf(Diagnostic);
      expect(error.span.end).toBeLessThanOrEqual(source.length);
    });
  });
  await fc.assert(property, { seed: 7, numRuns: 2000 });
});

test("keeps the order, the large integers and the floats of fields", async () => {
  const record = '{"2":1.0,"1":18446744073709551615,"k":{"z":1,"a":2}}';
  expect(await remapped('.new = [1]; .last = .k.z; .k.m = "x"', record)).toBe(
    '{"2":1.0,"1":18446744073709551615,"k":{"z":1,"a":2,"m":"x"},"new":[1],"last":1}',
  );
});

test("JSON that goes straight into the record is read and refused like any other", async () => {
  const message = (text) => JSON.stringify({ message: text });
  expect(await remapped(". = parse_json!(.message)", message('{"a":1,"b":1.0,"a":2}'))).toBe('{"a":2,"b":1.0}');
  expect(await remapped(". = parse_json!(.message)", message("7"))).toBe('{"message":7}');
  await expect(remapped(". = parse_json!(.message)", message("{} x"))).rejects.toThrow(
    /"parse_json" at .4:25.: unable/,
  );
  await expect(remapped(". |= object!(parse_json!(.message))", message("[]"))).rejects.toThrow("expected object");
});

test("a timestamp stays one until the program ends", async () => {
  expect(await remapped(". |= {\"at\": t'2020-01-01T00:00:00.5Z'}; .s = to_unix_timestamp(.at); .deep.at = .at")).toBe(
    '{"at":"2020-01-01T00:00:00.500Z","s":1577836800,"deep":{"at":"2020-01-01T00:00:00.500Z"}}',
  );
});

test("edits to the event, in bytes or held back, agree with the same edits to a variable", async () => {
  const path = fc.constantFrom("@.a", "@.b", "@.a.b", "@.a.b.c", "@.a[1]", "@.b[-1]", "@.b[0].c");
  const value = fc.oneof(path, fc.constantFrom("1", '"s"', "null", "1.0", "[1, 2]", '{"b": {}}', "@", "%time"));
  const statement = fc.oneof(
    fc.tuple(path, value).map(([to, from]) => `${to} = ${from}`),
    fc.tuple(path, path).map(([to, from]) => `${to} = del(${from})`),
    fc.tuple(path, fc.boolean()).map(([at, compact]) => `del(${at}, ${compact})`),
    value.map((from) => `@ |= {"a": ${from}}`),
    fc.constantFrom(`@ = parse_json!(s'{"a":[1.0]}')`, `@ |= object!(parse_json!(s'{"a":{"b":2},"c":3}'))`),
    value.map((from) => `@ = {"b": ${from}}`),
    path.map((at) => `@.found = [exists(${at}), is_timestamp(${at})]`),
  );
  const record = '{"a":{"b":{"c":1},"d":2},"b":[{"c":3},4]}';
  const property = fc.asyncProperty(fc.array(statement, { maxLength: 6 }), async (statements) => {
    const source = statements.join("\n");
    const expected = await resultOf(`v = .\n${source.replaceAll("@", "v")}\nv`, record);
    expect(JSON.parse(await remapped(source.replace(/@\.?/g, "."), record))).toEqual(JSON.parse(expected));
  });
  await fc.assert(property, { seed: 7, numRuns: 600 });
});
