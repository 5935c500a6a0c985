import { defineOutput, param, toJson } from "../../../../lib/index.ts";
import { benchOf } from "../../plugins.js";

export default defineOutput({
  type: "capture",
  summary: "Keeps events for a test to look at.",
  params: { name: param.string("Tells several apart.").default("") },
  buffer: {},
  open: ({ name }, context) => ({
    emit(batches) {
      for (const batch of batches) {
        batch.forEach((event) => {
          const { tag, time } = event;
          benchOf(context).events.push({ name, tag, time, record: event.toObject(), json: toJson(event.packed) });
        });
      }
    },
  }),
});
