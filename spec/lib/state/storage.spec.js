import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const counting = (storage) =>
  `<system>\nroot_dir %DIR%/root\n</system>\n<source>\n@type sample\n@id count\ntag app\nrate 20\nauto_increment_key n\n<storage>\n${storage}\n</storage>\n</source>\n<match **>\n@type null\n</match>`;

test.each([
  ["path %DIR%/count.json", "count.json"],
  ["path %DIR%/kept\npersistent true", "kept/worker0/storage.json"],
  ["", "root/worker0/count/storage.json"],
])("goes on from Fluentd's file, and leaves one that Fluentd can read (%#)", async (storage, file) => {
  const files = { [file]: '\ufeff{"dummy_index":0,"auto_increment_value":41}\r\n' };
  const router = await startRouter(counting(storage), { files });
  const { counters } = router.router.plugins[0];
  await eventually(() => expect(counters.eventsOut).toBeGreaterThan(0));
  await router.stop();
  const stored = JSON.parse(readFileSync(join(router.folder, file), "utf8"));
  expect(stored).toEqual({ dummy_index: 0, auto_increment_value: 41 + counters.eventsOut });
});

test("a damaged file stops the start, and is named", async () => {
  const starting = startRouter(counting("path %DIR%/count.json"), { files: { "count.json": '{"auto_' } });
  await expect(starting).rejects.toThrow(/count\.json cannot be read; mend or remove it/);
});
