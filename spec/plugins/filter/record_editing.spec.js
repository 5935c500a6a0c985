import { hostname } from "node:os";
import { describe, expect, test } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter, throughFilter } from "../../support/router.js";

const record = (...lines) => `<record>\n${lines.join("\n")}\n</record>`;
const withFilter = (body) => startRouter(`${PROBE}<filter **>\n${body}\n</filter>\n${CAPTURE}`);

describe("record_transformer", () => {
  const plain = (body, records) => throughFilter(`@type record_transformer\n${body}`, records, "app.web");
  const ruby = (body, records) => plain(`enable_ruby\n${body}`, records);

  test("fills placeholders in from the record as it came", async () => {
    const body = record("a ${record['b']}", "b ${tag_parts[1]}@${hostname}", 'c {"t": ["${tag}"]}', "d ${nothing}");
    expect(await plain(`remove_keys $.x.y\n${body}`, { b: 1, x: { y: 2 } })).toEqual([
      { a: 1, b: `web@${hostname()}`, c: { t: ["app.web"] }, d: "${nothing}", x: {} },
    ]);
  });

  test("a lone expression keeps its type, unless auto_typecast is off", async () => {
    const body = record('n ${record["n"] + 1}', 's n=${record["n"]}', "${tag_suffix[1]}_at ${time.to_i}");
    expect(await ruby(body, { n: 1 })).toEqual([{ n: 2, s: "n=1", web_at: 1_700_000_000 }]);
    expect((await ruby(`auto_typecast false\n${body}`, { n: 1 }))[0].n).toBe("2");
  });

  test("nested edits last, and those of the record's own keys are seen only by later expressions", async () => {
    const edits = '_ ${record["pod"]["n"] = 1; record["s"].strip!; record["top"] = record.delete("gone")}';
    const body = `remove_keys _\n${record(edits, 'seen ${record["top"]}')}`;
    expect(await ruby(body, { pod: {}, s: " x ", gone: 5 })).toEqual([{ pod: { n: 1 }, s: "x", gone: 5, seen: 5 }]);
  });

  test("undoing those edits keeps the work of the filter before", async () => {
    const second = `enable_ruby\nrenew_record true\nkeep_keys a\n${record('b ${record.delete("a")}')}`;
    const body = `${record("a 1")}\n</filter>\n<filter **>\n@type record_transformer\n${second}`;
    expect(await plain(body, { other: 0 })).toEqual([{ a: "1", b: "1" }]);
  });

  test("an event that fails becomes a dead letter as it came, and costs no other", async () => {
    const router = await withFilter(
      `@type record_transformer\nenable_ruby\n${record('n ${record["x"] = 1; 6 / record["n"]}')}`,
    );
    await router.emit("a", [{ n: 2 }, { n: 0 }, { n: 3 }]);
    expect(router.records()).toEqual([{ n: 3 }, { n: 2 }]);
    await router.stop();
    expect(router.deadLetters()).toMatchObject([{ reason: "divided by 0" }]);
    expect(router.deadLetters()[0].record).toEqual({ n: 0 });
  });

  test("v0.12's bare name is the field of that name, with a warning, and fails without it", async () => {
    const router = await withFilter(`@type record_transformer\nenable_ruby\n${record("b ${verb.upcase}")}`);
    await router.emit("a", [{ verb: "get" }, {}]);
    expect(router.records()).toEqual([{ verb: "get", b: "GET" }]);
    expect(router.log.join("")).toContain("a bare name is read as in v0.12");
    expect(
      await refusalOf(`<filter a>\n@type record_transformer\nenable_ruby\n${record("b ${exit}")}\n</filter>`),
    ).toContain("nothing is called exit");
  });

  test("renew_time_key reads numbers and dates, and refuses the rest", async () => {
    const router = await withFilter("@type record_transformer\nrenew_time_key at");
    await router.emit("a", [{ at: "2021-03-04T05:06:07.5Z" }, { at: 1_600_000_000_250 }, { at: "soon" }]);
    expect(router.events.map(({ time }) => time)).toEqual([
      { seconds: 1_614_834_367, nanoseconds: 500_000_000 },
      { seconds: 1_600_000_000, nanoseconds: 250_000_000 },
    ]);
  });

  test("every expression and plugin that is lacking is listed at once", async () => {
    const body = record("a x ${Dir.home}", "b ${tag.shout}");
    const refusal = await refusalOf(`<filter a>\n@type record_transformer\nenable_ruby\n${body}\n</filter>
      <filter a>\n@type unheard_of\n</filter>`);
    expect(refusal.match(/\d+:\d+: error: .*/g)).toEqual([
      "5:7: error: Dir.home is outside the Ruby that the router supports",
      "6:9: error: shout is outside the Ruby that the router supports",
      "10:7: error: there is no filter plugin called unheard_of",
    ]);
  });
});

describe("record_modifier", () => {
  const modify = (body, records) => throughFilter(`@type record_modifier\n${body}`, records);

  test("sets fields in order, and keeps what its expressions edit", async () => {
    const dedot = '_ ${record["l"] = record.delete("labels").transform_keys { |k| k.tr(".", "_") }; nil}';
    const body = `remove_keys _\n${record("a ${1 + 1}", 'b ${record["a"] * 2}', dedot, "c [1]")}`;
    expect(await modify(body, { labels: { "x.y": 1 } })).toEqual([{ a: 2, b: 4, l: { x_y: 1 }, c: "[1]" }]);
  });

  test("its time counts as seconds, and still has its fraction", async () => {
    const router = await withFilter(
      `@type record_modifier\n${record("a ${time + 1}", "b ${Time.at(time).utc.iso8601(3)}")}`,
    );
    await router.emit("a", {}, { seconds: 60, nanoseconds: 5e6 });
    expect(router.records()).toEqual([{ a: 61, b: "1970-01-01T00:01:00.005Z" }]);
  });

  test("keeps listed keys, then replaces", async () => {
    const body = "whitelist_keys s\n<replace>\nkey s\nexpression /(\\d)\\d+/\nreplace \\1*\n</replace>";
    expect(await modify(body, [{ s: "12 345", x: 1 }, { s: 12 }])).toEqual([{ s: "1* 3*" }, { s: 12 }]);
  });

  test("prepared values can be read, and not changed", async () => {
    const prepare = 'prepare_value require "json"; @names = {1 => "one"}\n';
    expect(await modify(prepare + record('n ${@names[record["n"]]}'), { n: 1 })).toEqual([{ n: "one" }]);
    expect(await modify(prepare + record("n ${@names[2] = tag}"), {})).toEqual([]);
  });

  test("char_encoding decodes text at any depth", async () => {
    const bytes = Buffer.from([0x93, 0xfa, 0x96, 0x7b]);
    expect(await modify("char_encoding shift_jis:utf-8", { a: bytes, b: [{ c: bytes }] })).toEqual([
      { a: "日本", b: [{ c: "日本" }] },
    ]);
  });
});

test.each([
  ["record_modifier", `tag out.\${record["k"]}\n${record('k ${record["k"].downcase}')}`, "out.a", { k: "a" }],
  ["record_reformer", "tag out.${k.downcase}\nfrom ${tag_parts[0]}", "out.a", { k: "A", from: "in" }],
  ["record_reformer", "output_tag out.${k}\nenable_ruby false\nremove_keys k", "out.A", {}],
])("the output %s hands events back with a new tag", async (type, body, tag, edited) => {
  const router = await startRouter(`${PROBE}<match in>\n@type ${type}\n${body}\n</match>\n${CAPTURE}`);
  await router.emit("in", { k: "A" });
  expect(router.events.map((event) => [event.tag, event.record])).toEqual([[tag, edited]]);
});
