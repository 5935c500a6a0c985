import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCommand } from "../../support/command.js";
import { openParser } from "../../support/parsers.js";
import { CAPTURE, startRouter } from "../../support/router.js";
import { eventually, scratchFolder } from "../../support/scratch.js";

const line = (second, rest) => `2023-04-05T06:07:0${second}.5Z ${rest}\n`;
const JOINING = `<source>\n@type tail\npath %DIR%/*.log\nread_from_head true\ntag app\nmultiline_flush_interval 1h
  <parse>\n@type cri\njoin_partial_lines true\n<parse>\n@type json\n</parse>\n</parse>\n</source>\n`;

test("reads the times of both runtimes under the daemonset's format, and an empty message", async () => {
  const parser = await openParser("@type cri\ntime_format %Y-%m-%dT%H:%M:%S.%NZ");
  expect(parser.json("2023-04-05T06:07:08.5Z stderr P  a b")).toBe(
    '{"stream":"stderr","logtag":"P","message":" a b","time":"2023-04-05T06:07:08.5Z"}',
  );
  expect(parser.time("2023-04-05T08:07:08+02:00 stdout F")).toBe("2023-04-05T06:07:08Z");
  expect(() => parser.record("too short")).toThrow("not in CRI's format");
});

test("joins pieces by file and by stream before decoding, even inside a character", async () => {
  const [head, tail] = [Buffer.from("注").subarray(0, 1), Buffer.from("注").subarray(1)];
  const pieces = [line(1, 'stdout P {"a":"').trimEnd(), head, "\n", line(2, 'stderr P {"e":'), line(3, "stderr F 1}")];
  pieces.push("2023-04-05T06:07:04Z stdout F ", tail, '"}\n', line(5, 'stdout F {"b":2}'));
  const files = {
    "a.log": Buffer.concat(pieces.map((piece) => Buffer.from(piece))),
    "b.log": line(0, 'stdout P {"open":'),
  };
  const router = await startRouter(JOINING + CAPTURE, { files });
  await eventually(() => expect(router.events).toHaveLength(3));
  expect(router.events.map(({ time, json }) => [time.seconds % 60, json])).toEqual([
    [2, '{"e":1,"stream":"stderr","logtag":"F"}'],
    [1, '{"a":"注","stream":"stdout","logtag":"F"}'],
    [5, '{"b":2,"stream":"stdout","logtag":"F"}'],
  ]);
});

test("a piece that was read before a crash is still joined after it", async () => {
  const config = `${JOINING}<match app>\n@type stdout\n</match>`;
  const folder = scratchFolder({ "a.log": line(1, 'stdout F {"n":1}') + line(2, 'stdout P {"n":') });
  const first = await startCommand(config, { folder });
  await eventually(() => expect(first.stdout).toContain('"n":1'));
  await first.stop("SIGKILL");
  appendFileSync(join(folder, "a.log"), line(3, "stdout F 2}"));
  const second = await startCommand(config, { folder });
  await eventually(() => expect(second.stdout).toContain('{"n":2,"stream":"stdout"'));
});
