import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { BadInput, Event, toJson } from "../../../../lib/index.ts";
import { compileTemplate, Program, Refusal } from "../../../../lib/lang/ruby/index.ts";

const TIME = { seconds: 1_700_000_000, nanoseconds: 123_456_789 };
const evaluate = (code, record = {}) => compileTemplate(`\${${code}}`)(Event.of("app.web", TIME, record));

function refusalOf(code) {
  try {
    return evaluate(code);
  } catch ({ errors: [{ at, message }] }) {
    return `${at - "${".length} ${message}`;
  }
}

// Each line has what Ruby 3.4 gives in Tokyo: the value's `inspect`, or ! and the class of the error.
test("expressions give what Ruby gives", () => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  const lines = readFileSync(new URL("expressions.txt", import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
  const ours = lines.map((line) => {
    const [code] = line.split("  #=> ");
    try {
      return `${code}  #=> ${evaluate(`(${code}).inspect`)}`;
    } catch (error) {
      return `${code}  #=> !${error.className}`;
    }
  });
  expect(ours).toEqual(lines);
});

test("integer arithmetic is exact at any size", () => {
  const whole = fc.oneof(fc.bigInt(-99n, 99n), fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(-(2n ** 70n), 2n ** 70n));
  const agrees = fc.property(whole, whole, (a, b) => {
    fc.pre(b !== 0n);
    const rest = ((a % b) + b) % b;
    expect(evaluate(`a = ${a}; b = ${b}; [a + b, a - b, a * b, a / b, a % b].join(",")`)).toBe(
      [a + b, a - b, a * b, (a - rest) / b, rest].join(),
    );
  });
  fc.assert(agrees, { seed: 6, numRuns: 300 });
});

describe("what is outside the subset", () => {
  test.each([
    ['record["a"].upcas', "12 upcas is outside the Ruby that the router supports"],
    ['false && "a".split(1, 2, 3)', "13 split is not supported with 3 arguments and no block"],
    ["message", "0 nothing is called message here"],
    ["1; while true do end", "3 while is outside the Ruby that the router supports"],
    ['s = "a"; s.strip!', "11 strip! works only on an element such as record[key]"],
    ["@count += 1", "0 @count cannot be assigned to here"],
    ["if true then 1", "14 end should come here, not }"],
    ["(".repeat(1000), "100 the code is nested too deeply"],
  ])("%s is refused at its place", (code, refusal) => {
    expect(refusalOf(code)).toBe(refusal);
  });

  test.each([
    "`date`",
    'system("date")',
    'File.read("x")',
    'IO.popen("date")',
    'eval(record["a"])',
    '"".send(record["a"])',
    "record.constructor",
    "record.__proto__",
    '"".toString',
    'Object.const_get("File")',
  ])("%s is refused", (code) => {
    expect(refusalOf(code)).toMatch(/is outside the Ruby|cannot run a command/);
  });

  test("any jumble of tokens is compiled or refused, and fails only as bad input", () => {
    const words =
      'record tag time nil 1 2.5 "a" /a/ :a [] {} .. . & | ( ) [ ] { } , ; ? : = == + * << if end x size map to_s';
    const sound = fc.property(fc.array(fc.constantFrom(...words.split(" "), " "), { maxLength: 7 }), (tokens) => {
      try {
        expect(typeof evaluate(tokens.join(""), { a: 1 })).toBe("string");
      } catch (error) {
        expect(error.errors?.[0] ?? error).toBeInstanceOf(error.errors ? Refusal : BadInput);
      }
    });
    fc.assert(sound, { seed: 6, numRuns: 5000 });
  });
});

describe("events", () => {
  test("their text stays text, and their keys are only keys", () => {
    const record = new Map([
      ["a", "#{1 + 1} ${tag}"],
      ["__proto__", "p"],
    ]);
    expect(evaluate('"<#{record["a"]}>"', record)).toBe("<#{1 + 1} ${tag}>");
    expect(evaluate('[record["__proto__"], record["constructor"], {}["toString"]]', record)).toBe('["p", nil, nil]');
  });

  test("only the fields that are named are decoded", () => {
    const event = Event.of("a", TIME, { pod: { name: "web", labels: { a: 1 } }, other: [1] });
    const [get, toMap] = [vi.spyOn(event, "get"), vi.spyOn(event, "toMap")];
    expect(compileTemplate('${record["pod"]["name"]} ${record.key?("other")}')(event)).toBe("web true");
    expect(get.mock.results.map(({ value }) => value)).toEqual(["web"]);
    expect(toMap).not.toHaveBeenCalled();
  });

  test("a path through nothing fails as in Ruby, unless it is dug", () => {
    expect(() => evaluate('record["a"]["b"]')).toThrow("undefined method '[]' for nil");
    expect(evaluate('record.dig("a", "b").inspect')).toBe("nil");
    expect(evaluate('record["a"]["b"]', { a: "abc" })).toBe("b");
  });

  test("edits reach the record through any name for its parts", () => {
    const program = new Program();
    const code = 'l = record["a"]["l"]; l << 2; record["n"] = h = {}; h["k"] = record["a"]["l"][1]; record.delete("x")';
    const compute = program.template(`\${${code}}`, true);
    const event = Event.of("a", TIME, { x: 0, a: { l: [1] } });
    program.begin(event);
    compute();
    program.record.commit();
    expect(toJson(event.packed)).toBe('{"a":{"l":[1,2]},"n":{"k":2}}');
  });

  test("nothing is carried from one to the next", () => {
    const template = compileTemplate('${x = 1 if record["a"]; record["a"] =~ /(a)/ if x; [x, $1, tag_parts.shift]}');
    expect(template(Event.of("t", TIME, { a: "a" }))).toBe('[1, "a", "t"]');
    expect(template(Event.of("t", TIME, {}))).toBe('[nil, nil, "t"]');
  });
});

describe("limits", () => {
  test.each([
    '"a" * record["n"]',
    '"a".ljust(record["n"]) rescue 1',
    '(1..record["n"]).to_a',
    'a = []; a[record["n"]] = 1',
    's = "ab"; 99.times { s += s }',
    '"%#{record["n"]}d" % 1',
  ])("%s runs out of its allowance", (code) => {
    expect(() => evaluate(code, { n: 1e12 })).toThrow("more than 256 MiB");
  });

  test("looking a large value up, or appending to it, again and again does not count as making it", () => {
    const code = 'h = record["h"]; s = ""; h["l"].each_with_index { |_, i| s += h["l"][i] }; s.size';
    expect(evaluate(code, { h: { l: Array(4000).fill("x".repeat(100)) } })).toBe("400000");
  });

  test("huge integers and cycles are refused", () => {
    expect(() => evaluate('7 ** record["n"]', { n: 1e9 })).toThrow("cannot have more than 65536 bits");
    expect(() => evaluate("a = []; a << a; a.to_json")).toThrow("nested more than");
  });

  test("a runaway is interrupted", () => {
    expect(() => evaluate('record["s"] =~ /^(a+)+$/', { s: `${"a".repeat(60)}b` })).toThrow("took more than");
  });

  test.each([
    ['record["a"].upcase + tag', true],
    ['record["a"].map { |x| x }', false],
    ['record["a"] =~ /(a+)+b/', false],
    ['record["a"].match(record["b"])', false],
  ])("%s is bounded: %s", (code, bounded) => {
    const program = new Program();
    program.template(`\${${code}}`, true);
    expect(program.bounded).toBe(bounded);
  });
});

test("the working folder and the interfaces' addresses are known", () => {
  expect(evaluate('File.join(Dir.pwd, "state")')).toBe(`${process.cwd()}/state`);
  vi.stubEnv("HOME", "/home/logs");
  expect(evaluate('[File.expand_path("./a"), File.expand_path("../b/", "~/c")].join(" ")')).toBe(
    `${process.cwd()}/a /home/logs/b`,
  );
  expect(() => evaluate('File.expand_path("~other")')).toThrow("home folder");
  expect(evaluate("Socket.getifaddrs.map(&:addr).find(&:ipv4_loopback?).ip_address")).toBe("127.0.0.1");
});
