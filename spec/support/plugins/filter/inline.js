import { defineFilter, param } from "../../../../lib/index.ts";

export default defineFilter({
  type: "inline",
  summary: "Runs a test's own code on each event, with a journal as `held`.",
  params: { code: param.string("A function body."), journal: param.boolean("Whether to keep one.").default(false) },
  open({ code, journal }, context) {
    const held = journal && context.journal({ save: (state) => state, load: (state) => state });
    const run = new Function("event", "context", "held", code);
    return { filter: (event) => run(event, context, held) };
  },
});
