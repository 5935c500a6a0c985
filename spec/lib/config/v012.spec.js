import { expect, test } from "vitest";
import { withV1Spellings } from "../../../lib/config/v012.ts";
import { Catalog } from "../../../lib/runtime/catalog.ts";
import { outline, readConfig } from "../../support/config.js";
import { CAPTURE, loadRouter, PROBE, refusalOf, startRouter, throughFilter } from "../../support/router.js";

/** The sections of a plugin, given its body with `;` between lines. */
async function sectionsOf(kind, type, body) {
  const { root } = await readConfig(body.replaceAll("; ", "\n"));
  const { fingerprint } = root;
  const upgraded = withV1Spellings(root, await new Catalog().find(kind, type));
  expect(root.fingerprint).toBe(fingerprint);
  return upgraded.sections.map(outline);
}

test("flat buffer parameters make a <buffer>", async () => {
  const body =
    "buffer_type file; buffer_chunk_limit 2m; flush_interval 5s; disable_retry_limit; buffer_queue_full_action exception";
  const settings = { "@type": "file", chunk_limit_size: "2m", retry_forever: "", overflow_action: "throw_exception" };
  expect(await sectionsOf("output", "forward", body)).toEqual([
    ["buffer", "", { ...settings, flush_interval: "5s", flush_mode: "interval" }],
  ]);
});

test("a time slice becomes the time key", async () => {
  const [buffer] = await sectionsOf("output", "file", "time_slice_format %Y%m%d%H; time_slice_wait 1m; utc");
  expect(buffer).toEqual(["buffer", "time", { timekey: "3600", timekey_wait: "1m", timekey_use_utc: "true" }]);
});

test("a real section wins, though a flat flush_interval still sets the mode", async () => {
  expect(await sectionsOf("output", "file", "flush_interval 5; num_threads 2; <buffer time>; </buffer>")).toEqual([
    ["buffer", "time", { flush_mode: "interval" }],
  ]);
});

test("format is a parser for an input, and a formatter for an output", async () => {
  expect(
    await sectionsOf("input", "tail", "format multiline; format1 /a/; types a=integer; types_label_delimiter ="),
  ).toEqual([["parse", "", { "@type": "multiline", format1: "/a/", types: '{"a":"integer"}' }]]);
  expect(await sectionsOf("output", "stdout", "format ltsv; flush_interval 1; include_time_key true")).toEqual([
    ["format", "", { "@type": "ltsv" }],
    ["inject", "", { time_key: "time", time_type: "string" }],
  ]);
});

test("a name that the plugin reads itself is left to it", async () => {
  expect(await sectionsOf("output", "elasticsearch", "include_tag_key true; tag_key t; time_key at")).toEqual([]);
});

test("exec_filter has a side for writing and one for reading", async () => {
  const sections = await sectionsOf("output", "exec_filter", "in_keys a,b; out_format json; tag_key tag");
  expect(sections).toEqual([
    ["inject", "", { tag_key: "tag" }],
    ["format", "", { keys: "a,b" }],
    ["parse", "", { "@type": "json" }],
    ["extract", "", { tag_key: "tag" }],
  ]);
});

test("numbered rules apply in the order of their numbers", async () => {
  const rules = 'rewriterule10 level .+ other\nrewriterule2 level "^very bad$" bad\nrewriterule3 level !^i quiet';
  const router = await startRouter(`${PROBE}<match in>\ntype rewrite_tag_filter\n${rules}\n</match>\n${CAPTURE}`);
  await router.emit("in", [{ level: "very bad" }, { level: "debug" }, { level: "info" }]);
  expect(router.events.map(({ tag }) => tag)).toEqual(["bad", "quiet", "other"]);
});

test("regexpN, excludeN and a regular expression as the format all run", async () => {
  const records = [{ path: "/a/b" }, { path: "/a/c" }, { path: "a" }];
  expect(await throughFilter("type grep\nregexp1 path /a/\nexclude1 path c$", records)).toEqual([records[0]]);
  const parser = "type parser\nkey_name log\nformat /^(?<n>\\d+)/\ntypes n:integer";
  expect(await throughFilter(parser, { log: "12 x" })).toEqual([{ n: 12 }]);
});

test("mapped names are not called unused, and a mistake is shown on the flat line", async () => {
  const { log } = await loadRouter(
    "<match a>\ntype file\nid out\npath %DIR%/x\nformat json\nutc\nflush_interval 1\n</match>",
  );
  expect(log.join("")).not.toContain("is not used");
  expect(await refusalOf("<match a>\ntype capture\nbuffer_chunk_limit big\n</match>")).toMatch(/test.conf:3:20: error/);
  expect(await refusalOf("<filter a>\ntype grep\nregexp1 key\n</filter>")).toMatch(/3:9: error: regexp1 lacks a part/);
});
