import { expect, test } from "vitest";
import { refusalOf, throughFilter } from "../../support/router.js";

const numbered = (count, more = () => ({})) => Array.from({ length: count }, (_, n) => ({ n, ...more(n) }));
const sample = (body, records) => throughFilter(`@type sample\n${body}`, records);
const numbers = async (body, records) => (await sample(body, records)).map(({ n }) => n);

test("rate keeps the first of every so many, and says so", async () => {
  expect(await sample("rate 3", numbered(5))).toEqual([0, 3].map((n) => ({ n, sample_rate: "3" })));
});

test("ratio keeps its share", async () => {
  const kept = await sample('ratio 0.75\nsample_rate_key ""', numbered(400));
  expect([kept.length, kept[0]]).toEqual([300, { n: 0 }]);
});

test("group_by samples each group, and exclude keeps what it names", async () => {
  const records = numbered(6, (n) => ({ app: n === 3 ? "rare" : "busy" }));
  expect(await numbers('rate 10\ngroup_by "{{ app }}"\nexclude .n == 5', records)).toEqual([0, 3, 5]);
});

test("key_field keeps all events of about one value in so many", async () => {
  const kept = await sample(
    "rate 4\nkey_field trace",
    numbered(2000, (n) => ({ trace: n % 1000 })),
  );
  expect(new Set(kept.map(({ trace }) => trace)).size).toBe(kept.length / 2);
  expect(Math.abs(kept.length - 500)).toBeLessThan(100);
});

test("an event's own rate counts where it is one", async () => {
  const records = numbered(8, (n) => ({ own: n < 4 ? "2" : "many" }));
  expect(await numbers("rate 100\nrate_field own", records)).toEqual([0, 2, 4]);
});

test("needs one of rate and ratio", async () => {
  expect(await refusalOf("<filter a>\n@type sample\n</filter>")).toContain("either rate or ratio");
  expect(await refusalOf("<filter a>\n@type sample\nratio 2\n</filter>")).toContain("at most 1");
});
