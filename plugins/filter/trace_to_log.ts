import { defineFilter } from "../../lib/index.ts";

export default defineFilter({
  type: "trace_to_log",
  summary: "Passes spans on as logs. Vector changes only the event's type, and here a span is a record already.",
  params: {},
  open: () => ({ bounded: true, filter: () => true }),
});
