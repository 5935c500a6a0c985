import { expect, test } from "vitest";
import { counter } from "../../support/metrics.js";
import { throughFilter } from "../../support/router.js";

const convert = async (body, record) => (await throughFilter(`@type metric_to_log\n${body}`, record))[0];

test("moves the host out of the tags, and keeps the rest", async () => {
  const aggregated_histogram = { buckets: [{ upper_limit: 1, count: 10 }], count: 10, sum: 5 };
  const rest = { name: "histogram", kind: "absolute", aggregated_histogram };
  const metric = { ...rest, timestamp: "2020-08-01T21:15:47+00:00", tags: { host: "my.host.com", code: "200" } };
  expect(await convert("", metric)).toEqual({
    ...rest,
    timestamp: "2020-08-01T21:15:47Z",
    host: "my.host.com",
    tags: { code: "200" },
  });
});

test("takes the event's time where the metric states none, and drops tags that end up empty", async () => {
  expect(await convert("host_tag node", counter(1, { tags: { node: "n" } }))).toEqual(
    counter(1, { host: "n", timestamp: "2023-11-14T22:13:20Z" }),
  );
});

test("reads a time without a zone in timezone", async () => {
  const log = await convert("timezone Asia/Tokyo", counter(1, { timestamp: "2024-01-01 09:00:00" }));
  expect(log.timestamp).toBe("2024-01-01T00:00:00Z");
});

test.each([
  ["single", { one: "a", many: "b", short: "c" }],
  ["full", { one: ["a"], many: ["a", "b", null], short: ["c"] }],
  ["auto", { one: "a", many: ["a", "b", null], short: "c" }],
])("metric_tag_values %s", async (form, tags) => {
  const metric = counter(1, { tags: { one: "a", many: ["a", "b", null], short: ["c"] } });
  expect((await convert(`metric_tag_values ${form}`, metric)).tags).toEqual(tags);
});

test("leaves a log alone", async () => {
  const log = { name: "x", tags: { host: "h" } };
  expect(await convert("", log)).toEqual(log);
});
