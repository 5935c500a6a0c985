import { expect, test } from "vitest";
import { throughFilter } from "../../support/router.js";

test("keeps every field of a span, and adds none", async () => {
  const span = { span_id: "01", trace_id: "02", span_name: "checkout", attributes: { n: 1 } };
  expect(await throughFilter("@type trace_to_log", span)).toEqual([span]);
});
