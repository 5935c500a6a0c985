import { expect, test } from "vitest";
import { PROBE, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const buffering = (buffer) =>
  `${PROBE}<match **>\n@type buffer\n@label @NEXT\n<buffer>\npath %DIR%/b\n${buffer}\n</buffer>\n</match>\n<label @NEXT>\n<match **>\n@type capture\n</match>\n</label>`;

test("keeps events over a restart, and hands them to its label when they are flushed", async () => {
  const first = await startRouter(buffering("flush_interval 1h\nflush_at_shutdown false"));
  await first.emit("app", { n: 1 });
  await first.stop();
  expect(first.events).toEqual([]);
  const second = await startRouter(buffering("flush_mode immediate"), { folder: first.folder });
  await second.emit("app", { n: 2 });
  await eventually(() => expect(second.events).toMatchObject([1, 2].map((n) => ({ tag: "app", record: { n } }))));
});
