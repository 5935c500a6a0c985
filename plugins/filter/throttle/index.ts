import { defineFilter, param } from "../../../lib/index.ts";
import { periodLimiter, periodParams } from "./periods.ts";

export default defineFilter({
  type: "throttle",
  summary: "Drops the events of a group that come faster than a limit.",
  params: {
    ...periodParams,
    max_keys: param
      .integer("How many groups are remembered. The one seen longest ago is forgotten.", 1)
      .default(100_000),
  },
  open: (settings, { log }) => ({ bounded: true, filter: periodLimiter(settings, settings.max_keys, log) }),
});
