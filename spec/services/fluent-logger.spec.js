import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CAPTURE, startRouter } from "../support/router.js";
import { eventually, freePort, HOST } from "../support/scratch.js";
import { findProgram } from "./support/programs.js";

const SCRIPT = `
import sys
from fluent import sender
for precise in (False, True):
    logger = sender.FluentSender("app", host="${HOST}", port=int(sys.argv[1]), nanosecond_precision=precise)
    for n in range(500):
        assert logger.emit_with_time("python", sender.EventTime(1700000000.5) if precise else 1700000000, {"n": n, "big": 2**63, "text": "東京", "one": 1.0})
    logger.close()
`;

test("takes events from Python's fluent-logger", async () => {
  findProgram("/usr/lib/python3/dist-packages/fluent", "Debian's python3-fluent-logger");
  const port = await freePort();
  const router = await startRouter(`<source>\n@type forward\nbind ${HOST}\nport ${port}\n</source>\n${CAPTURE}`);
  await promisify(execFile)("/usr/bin/python3", ["-c", SCRIPT, String(port)]);
  await eventually(() => expect(router.events).toHaveLength(1000));
  expect(router.events[0]).toMatchObject({
    tag: "app.python",
    json: '{"n":0,"big":9223372036854775808,"text":"東京","one":1.0}',
  });
  expect(router.events.filter(({ time }) => time.seconds === 1_700_000_000 && time.nanoseconds === 5e8)).toHaveLength(
    500,
  );
});
