import { defineOutput } from "../../lib/index.ts";

export default defineOutput({
  type: "relabel",
  summary: "Hands events to the label that `@label` names.",
  params: {},
  open: (_, { router }) => ({
    admits: (tag) => router.admits(tag),
    emit: (batches) => router.send(batches),
  }),
});
