import { expect, test, vi } from "vitest";
import { CAPTURE, PROBE, refusalOf, startRouter, throughFilter } from "../../support/router.js";

const config = (body) => `${PROBE}<filter **>\n@type throttle\n${body}\n</filter>\n${CAPTURE}`;

/** Sends so many events at each second of `clock`, and gives how many passed each time. */
async function passing(body, clock, bursts) {
  const router = await startRouter(config(body));
  const now = vi.spyOn(clock, "now");
  const passed = [];
  for (const [second, count] of bursts) {
    now.mockReturnValue(second * 1000);
    await router.emit("app", Array(count).fill({}));
    passed.push(router.events.splice(0).length);
  }
  now.mockRestore();
  return passed;
}

test("a group that went over stays shut until its rate has fallen", async () => {
  const limit = "group_bucket_period_s 10\ngroup_bucket_limit 20";
  const bursts = [
    [0, 100],
    [10, 1],
    [19, 1],
  ];
  expect(await passing(limit, Date, bursts)).toEqual([20, 0, 1]);
  expect(await passing(`${limit}\ngroup_reset_rate_s -1`, Date, bursts)).toEqual([20, 1, 1]);
});

test("Vector's threshold allows a burst, and is renewed evenly", async () => {
  const bursts = [
    [0, 50],
    [5, 50],
    [13, 50],
    [1000, 50],
  ];
  expect(await passing("threshold 10\nwindow_secs 60", performance, bursts)).toEqual([10, 0, 2, 10]);
});

test("each key_field has its own allowance, and exclude needs none", async () => {
  const body = '@type throttle\nthreshold 1\nwindow_secs 1h\nkey_field "{{ a.b }}"\nexclude .vip == true';
  const kept = [{ a: { b: 1 } }, { a: { b: 2 } }, {}, { vip: true }];
  expect(await throughFilter(body, [...kept, { a: { b: 1 } }, { other: 1 }])).toEqual(kept);
});

test("refuses half of Vector's form", async () => {
  expect(await refusalOf(config("threshold 5"))).toContain("both threshold and window_secs");
});
