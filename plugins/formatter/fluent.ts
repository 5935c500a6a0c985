import { defineFormatter, pack } from "../../lib/index.ts";

export default defineFormatter({
  type: "fluent",
  summary: "Writes the event as a message of the forward protocol: `[tag, [[time, record]]]`.",
  params: {},
  open: () => ({
    contentType: "application/x-msgpack",
    format(event, out) {
      pack.packArrayHeader(out, 2);
      pack.packString(out, event.tag);
      pack.packArrayHeader(out, 1);
      event.writeEntry(out);
    },
  }),
});
