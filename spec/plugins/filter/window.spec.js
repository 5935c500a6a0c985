import { expect, test } from "vitest";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";

const LEVELS = { i: "info", d: "debug", e: "error" };

async function windowed(more, levels) {
  const filter = `@type window\nflush_when .level == "error"\nnum_events_before 2\nnum_events_after 2\n${more}`;
  const router = await startRouter(`${PROBE}<filter **>\n${filter}\n</filter>\n${CAPTURE}`);
  await router.emit(
    "app",
    [...levels].map((letter, n) => ({ n, level: LEVELS[letter] })),
  );
  return { ...router, numbers: () => router.records().map(({ n }) => n) };
}

test("passes the events around each trigger, and at stop those that it holds", async () => {
  const router = await windowed("", "ddddedddeddddd");
  expect(router.numbers()).toEqual([2, 3, 4, 5, 6, 7, 8, 9, 10]);
  await router.stop();
  expect(router.numbers().slice(9)).toEqual([12, 13]);
});

test("forward_when goes ahead of the window, and is not counted in it", async () => {
  const router = await windowed('forward_when .level == "info"', "dididedidd");
  expect(router.numbers()).toEqual([1, 3, 2, 4, 5, 6, 7, 8]);
});
