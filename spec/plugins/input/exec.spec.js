import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonValues } from "../../../lib/lines/json-values.ts";
import { cutAll } from "../../support/framing.js";
import { CAPTURE, startRouter, T0 } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const parse = (type, more = "") => `<parse>\n@type ${type}\n${more}\n</parse>`;
const exec = (script, ...lines) =>
  startRouter(`<source>\n@type exec\ncommand exec sh %DIR%/run.sh\n${lines.join("\n")}\n</source>\n${CAPTURE}`, {
    files: { "run.sh": script },
  });

test("reads TSV, with the tag and the time from <extract>", async () => {
  const extract = "<extract>\ntag_key tag\ntime_key at\n</extract>";
  const router = await exec(`printf 'web\\t${T0.seconds}\\tlast line'`, parse("tsv", "keys tag,at,text"), extract);
  await eventually(() => expect(router.events).toMatchObject([{ tag: "web", time: T0, json: '{"text":"last line"}' }]));
});

test("reads JSON however it is laid out, and leaves a field called time alone", async () => {
  const router = await exec(
    `printf '{\\n "time": 1\\n}{"n":2}\\n{"cut":[1\\nwarning\\n{"n":3}'`,
    "tag a",
    parse("json"),
  );
  await eventually(() => expect(router.records()).toEqual([{ time: 1 }, { n: 2 }, { n: 3 }]));
});

test("a record without a tag is a dead letter", async () => {
  const router = await exec("echo {}", parse("json"), "<extract>\ntag_key route\n</extract>");
  await eventually(() => expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining("no route") }]));
});

test("runs again at each interval, after a failure too, and says why it failed", async () => {
  const router = await exec("echo ran; echo no luck >&2; exit 2", "tag a\nrun_interval 0.02", parse("none"));
  await eventually(() => expect(router.records().slice(0, 2)).toEqual([{ message: "ran" }, { message: "ran" }]));
  expect(router.log.join("")).toContain("exited with status 2: no luck");
});

test("reads standard error and other encodings when asked", async () => {
  const more = "tag a\nconnect_mode read_with_stderr\nencoding ISO-8859-1";
  const router = await exec("printf 'caf\\351\\n' >&2", more, parse("none"));
  await eventually(() => expect(router.records()).toEqual([{ message: "café" }]));
});

test("ends a command that ignores SIGTERM when the router stops", async () => {
  const router = await exec("trap '' TERM; echo $$; exec sleep 60", "tag a", parse("none"));
  await eventually(() => expect(router.events).toHaveLength(1));
  await router.stop();
  await eventually(() => expect(() => process.kill(Number(router.records()[0].message), 0)).toThrow("ESRCH"));
});

describe("JSON framing", () => {
  const cut = (...rest) => cutAll(jsonValues(), ...rest);

  test("finds every value, wherever the reads end", () => {
    const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 }), {
      maxLength: 4,
    });
    const layout = fc.tuple(fc.constantFrom(0, 2, "\n"), fc.constantFrom("", "\r\n"), fc.integer({ min: 1, max: 40 }));
    fc.assert(
      fc.property(objects, layout, (values, [indent, between, step]) => {
        const texts = values.map((value) => JSON.stringify(value, null, indent));
        expect(cut(texts.join(between), step)).toEqual(texts);
      }),
    );
  });

  test("a broken or overlong value costs only itself", () => {
    expect(cut('{"a":"cut\n{"b":1\n{"c":2}', 3)).toEqual(['{"a":"cut\n', '{"b":1\n', '{"c":2}']);
    expect(cut(`{"a":"${"x".repeat(50)}"}{"b":1}`, 7, 20)).toEqual([null, '{"b":1}']);
  });
});
