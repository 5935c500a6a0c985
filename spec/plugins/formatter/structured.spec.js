import { decode } from "@msgpack/msgpack";
import fc from "fast-check";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { expect, test } from "vitest";
import { float } from "../../../lib/index.ts";
import { formatted, openFormatter } from "../../support/formatter.js";

test("msgpack writes the record alone", async () => {
  const record = { a: [1, "é", null], b: { c: 0.5 } };
  expect(decode((await openFormatter("@type msgpack"))(record))).toEqual(record);
});

test("hash writes what Ruby's inspect does", async () => {
  const record = { a: [float(1), null, 1e20, {}], s: 'é"\x1b\0\n\u2028#{x} #', bytes: Buffer.from([0x61, 0xff]) };
  expect(await formatted("@type hash", record)).toBe(
    '{"a" => [1.0, nil, 1.0e+20, {}], "s" => "é\\"\\e\\u0000\\n\\u2028\\#{x} #", "bytes" => "a\\xFF"}\n',
  );
});

test("xml repeats an element for an array, and moves a key that is no name into an attribute", async () => {
  const record = { a: [1, [2]], b: { c: "<d>&\n\0" }, "x y": null, "#text": "t" };
  expect(await formatted("@type xml\nroot event", record)).toBe(
    "<event><a>1</a><a><item>2</item></a><b><c>&lt;d&gt;&amp;&#10;\ufffd</c></b>" +
      '<field name="x y"></field><field name="#text">t</field></event>\n',
  );
});

test("no key or value forges an element, an attribute or a line", async () => {
  const format = await openFormatter("@type xml");
  const parser = new XMLParser({ preserveOrder: true });
  const pieces = ["<a>", "</record>", "]]>", "<!--", "?xml", "@_", ":@", '"', "'", "&", "\n", " ", "a", "__proto__"];
  const awkward = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 4 });
  fc.assert(
    fc.property(awkward, awkward, (key, value) => {
      const line = format(new Map([[key, value]])).toString();
      expect(XMLValidator.validate(line)).toBe(true);
      expect(line.match(/[<\n]/g)).toEqual(["<", "<", "<", "<", "\n"]);
      expect(parser.parse(line)[0].record).toHaveLength(1);
    }),
  );
});
