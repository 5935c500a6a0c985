import { describe, expect, test } from "vitest";
import { SectionReader } from "../../../lib/config/param.ts";
import { param } from "../../../lib/config/params.ts";
import { ConfigError, Problems } from "../../../lib/config/problems.ts";
import {
  readBoolean,
  readDuration,
  readFloat,
  readHash,
  readInteger,
  readList,
  readMode,
  readSize,
} from "../../../lib/config/values.ts";
import { readConfig } from "../../support/config.js";

describe.each([
  [
    readDuration,
    { 30: 30, "0.5s": 0.5, "500ms": 0.5, "1h30m": 5400, "1d": 86_400, "10 min": 600 },
    ["", "1x", "-1", "s"],
  ],
  [
    readSize,
    { 512: 512, "64k": 65_536, "1.5g": 1.5 * 2 ** 30, "8 MiB": 2 ** 23, "2MB": 2 ** 21 },
    ["", "1q", "-1", "1,5m"],
  ],
  [readInteger, { 7: 7, "-7": -7, "1_000": 1000, "5.0": 5 }, ["", "5.5", "7up", "0x10", "99999999999999999999"]],
  [readFloat, { 0.5: 0.5, "1e3": 1000, ".5": 0.5 }, ["", "1,5", "NaN"]],
  [readBoolean, { true: true, True: true, yes: true, "": true, no: false, OFF: false }, ["1", "maybe"]],
  [readMode, { "0640": 0o640, 755: 0o755 }, ["", "888", "rw"]],
  [readList, { "a, b,": ["a", "b"], '["a,b", 1]': ["a,b", "1"], "": [] }, ["[1"]],
  [readHash, { "a:1": new Map([["a", "1"]]), '{"a":1}': new Map([["a", 1]]) }, ["a", "{"]],
])("%o", (read, readings, nonsense) => {
  test("reads what was meant", () => {
    expect(Object.fromEntries(Object.keys(readings).map((text) => [text, read(text)]))).toEqual(readings);
  });

  test.each(nonsense)("refuses %j", (text) => {
    expect(() => read(text)).toThrow();
  });
});

describe("declared parameters", () => {
  const params = {
    host: param.name("Where to."),
    port: param.port("Its port.").default(80).alias("http_port"),
    mode: param.choice("How.", ["fast", "careful"]).optional(),
    pin: param.integer("A number that opens doors.").secret().optional(),
    retry: param.section("When to retry.", { wait: param.duration("How long.").default(1) }),
  };

  async function read(text) {
    const problems = new Problems();
    const settings = await new SectionReader((await readConfig(text)).root, problems).readAll(params);
    const warnings = problems.warnings.map(({ message, hint }) => `${message}; ${hint}`);
    return { settings, warnings, report: new ConfigError(problems.errors).message };
  }

  test("give typed values, defaults and aliases", async () => {
    const { settings } = await read("host a\nhttp_port 81\nmode :Fast");
    expect(settings).toEqual({ host: "a", port: 81, mode: "fast", pin: undefined, retry: { wait: 1 } });
  });

  test("report every mistake at once, each at its value", async () => {
    const { report } = await read("port 99999\nmode carefull\n<retry>\n</retry>\n<retry>\n</retry>");
    expect(report).toContain("needs host");
    expect(report).toContain('main.conf:1:6: error: port cannot be "99999": it must be at most 65535');
    expect(report).toContain("did you mean careful?");
    expect(report).toContain("main.conf:5:1: error: only one <retry>");
  });

  test("never show a secret's text", async () => {
    const { report } = await read("host a\npin sesame");
    expect(report).toContain("pin is not valid");
    expect(report).not.toContain("sesame");
  });

  test("warn of an unknown name, but refuse one that is about security", async () => {
    const { warnings, report } = await read("host a\nprot 1\ntls_verify true");
    expect(warnings).toEqual(["parameter prot is not used at the top level; did you mean port?"]);
    expect(report).toContain("parameter tls_verify is about security");
  });
});
