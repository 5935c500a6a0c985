import { hostname } from "node:os";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { readDirectives } from "../../../lib/config/directives.ts";
import { Reading } from "../../../lib/config/files.ts";
import { Problems } from "../../../lib/config/problems.ts";
import { Section } from "../../../lib/config/tree.ts";
import { readConfig } from "../../support/config.js";
import { httpReceiver } from "../../support/peers.js";
import { scratchFolder } from "../../support/scratch.js";

const raw = String.raw;
const SAMPLE = '# é\n<match a.** b>  # why\n  @type copy\n  <store>\n    path "x y"\n  </store>\n</match>\n';

describe("the grammar", () => {
  test("nests sections, with arguments and comments", async () => {
    expect((await readConfig(SAMPLE)).sections).toEqual([
      ["match", "a.** b", { "@type": "copy" }, ["store", "", { path: "x y" }]],
    ]);
  });

  test.each([
    ["CRLF", SAMPLE.replaceAll("\n", "\r\n")],
    ["CR", SAMPLE.replaceAll("\n", "\r")],
    ["a BOM", `\ufeff${SAMPLE}`],
    ["tabs, trailing blanks and empty lines", SAMPLE.replaceAll("  ", "\t").replaceAll("\n", " \t\n\n")],
    ["no-break spaces", SAMPLE.replace("  @type ", "\u00a0@type\u00a0")],
    ["no last newline", SAMPLE.trimEnd()],
    ["Latin-1 in a comment", Buffer.from(SAMPLE, "latin1")],
  ])("reads a file with %s like a clean one", async (_, text) => {
    const { sections, errors } = await readConfig(text);
    expect({ sections, errors }).toEqual({ sections: (await readConfig(SAMPLE)).sections, errors: [] });
  });

  test.each([
    ["a b  c # comment", "a b  c"],
    ["a#b", "a#b"],
    ["", ""],
    [raw`'a\'b\n #{x}'`, raw`a'b\n #{x}`],
    [raw`"a\tb\"\#{x} # c"`, 'a\tb"#{x} # c'],
    ['"one\ntwo\\\nthree"', "one\ntwothree"],
    ['[\n 1, # first\n "]"\n]', '[1,"]"]'],
    ['{"a": 1.0, "b": {"c": null}}', '{"a":1.0,"b":{"c":null}}'],
  ])("reads the value %j", async (written, text) => {
    expect((await readConfig(`key ${written}\n`)).settings).toEqual({ key: text });
  });

  test.each([
    ["<match a>\n", "1:1 <match> is never closed"],
    ["</match>\n", "1:1 </match> closes no open section"],
    ["<match a\n</match>\n", "1:1 <match lacks its >"],
    ["<a>\n  <b>\n</a>\n", "2:3 <b> is never closed"],
    ['key "open\n', "1:5 this quote is never closed"],
    ['key "a" b\n', "1:9 the line should end here"],
    [raw`key "\d"`, raw`1:6 \d is not an escape`],
    ["key [1, 2\n", "1:5 a value that starts with [ is JSON, and this one is never closed"],
    [Buffer.from("key café\n", "latin1"), "1:5 this line is not UTF-8"],
  ])("places the mistake in %j", async (text, error) => {
    expect((await readConfig(text)).errors).toEqual([error]);
  });

  test("goes on after a mistake, and shows each line without its secret", async () => {
    const { errors, report } = await readConfig('password "hunter2" x\nport "1" y\n');
    expect(errors).toHaveLength(2);
    expect(report).toContain('2 | port "1" y\n    |          ^');
    expect(report).not.toContain("hunter2");
  });

  test("refuses endless nesting, and UTF-16", async () => {
    expect((await readConfig("<a>\n".repeat(100))).errors[0]).toMatch(/nested more than 64/);
    await expect(readConfig(Buffer.from(SAMPLE, "utf16le"))).rejects.toThrow(/save it as UTF-8/);
  });

  test("reports any jumble of its own tokens without throwing", async () => {
    const token = fc.constantFrom(..."<>/\"'\\#{}[]\n a1,", "#{", "<a>", "</a>", "'''");
    const neverThrows = fc.asyncProperty(fc.array(token, { maxLength: 25 }), async (tokens) => {
      const file = { location: "/none", name: "none", text: tokens.join("") };
      const problems = new Problems();
      await readDirectives(file, new Section("ROOT", ""), new Reading(file, problems));
      expect(problems.errors.every(({ position }) => position.line >= 1 && position.column >= 1)).toBe(true);
    });
    await fc.assert(neverThrows, { seed: 6, numRuns: 1500 });
  });
});

describe("embedded code", () => {
  test("works in values, JSON, arguments and includes", async () => {
    vi.stubEnv("SITE", "north");
    const { sections } = await readConfig({
      "main.conf": `<match "#{ENV['SITE']}.**">\n@include "#{ENV['SITE']}.conf"\nlist ["#{1 + 1}"]\n</match>`,
      "north.conf": `host "#{hostname}-#{ENV["UNSET"] || '}'}"`,
    });
    expect(sections).toEqual([["match", "north.**", { host: `${hostname()}-}`, list: '["2"]' }]]);
  });

  test("knows use_nil, use_default and worker_id", async () => {
    vi.stubEnv("SERVERENGINE_WORKER_ID", "3");
    const { settings } = await readConfig('a "x#{use_nil}"\nb 1\nb "#{use_default}"\nc "w#{worker_id}"');
    expect(settings).toEqual({ a: null, c: "w3" });
  });

  test("lists all that is refused or fails, each at its place", async () => {
    const { errors } = await readConfig(`a "#{File.read('x')}"\nb "#{ENV.fetch('UNSET')}"\nc "#{1 +}"\nd "#{tag}"`);
    expect(errors).toEqual([
      "1:6 File.read is outside the Ruby that the router supports",
      '2:4 this code failed: key not found: "UNSET"',
      "3:9 a value should come here, not }",
      "4:6 nothing is called tag here",
    ]);
  });
});

describe("includes", () => {
  test("take a pattern's files in name order, relative to the including file", async () => {
    const { sections } = await readConfig({
      "main.conf": "@include d/*.conf\n@include none/*.conf",
      "d/2.conf": "<two>\n@include ../common.inc\n</two>",
      "d/1.conf": "<one>\n</one>",
      "common.inc": "key value",
    });
    expect(sections).toEqual([
      ["one", "", {}],
      ["two", "", { key: "value" }],
    ]);
  });

  test("refuse a missing file, but for the daemonset's disable.conf", async () => {
    const { errors } = await readConfig("@include gone.conf\n@include disable.conf");
    expect(errors).toEqual([expect.stringMatching(/^1:10 cannot include gone.conf: ENOENT/)]);
  });

  test("refuse a loop", async () => {
    const { errors } = await readConfig({ "main.conf": "@include other.conf", "other.conf": "@include main.conf" });
    expect(errors).toEqual([expect.stringMatching(/main.conf includes itself$/)]);
  });

  test("fetch a URL, and name a refusal", async () => {
    const server = await httpReceiver(() => 404);
    const { errors } = await readConfig(`@include http://127.0.0.1:${server.port}/a.conf`);
    expect(errors).toEqual([expect.stringMatching(/the server answered 404$/)]);
  });

  test("config_include_dir adds the files that were not included already, after inline text", async () => {
    const folder = scratchFolder({ "a.conf": "<a>\n</a>", "sub/b.yaml": "config:\n- b:\n", "c.txt": "<c>\n</c>" });
    const text = `<system>\nconfig_include_dir ${folder}\n</system>\n@include ${folder}/a.conf`;
    const { sections } = await readConfig(text, { inlineConfig: "<inline>\n</inline>" });
    expect(sections.map(([name]) => name)).toEqual(["system", "a", "inline", "b"]);
  });
});
