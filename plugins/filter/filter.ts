import { defineFilter, vrlParam } from "../../lib/index.ts";

export default defineFilter({
  type: "filter",
  summary: "Keeps the events for which a VRL condition is true.",
  params: {
    condition: vrlParam.condition('What must hold, such as `.level != "debug"`.'),
  },
  open: ({ condition }) => ({ bounded: condition.bounded, filter: (event) => condition.test(event) }),
});
