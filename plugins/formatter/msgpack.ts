import { defineFormatter } from "../../lib/index.ts";

export default defineFormatter({
  type: "msgpack",
  summary: "Writes the record as MessagePack.",
  params: {},
  open: () => ({
    contentType: "application/x-msgpack",
    format(event, out) {
      const { source, start, end } = event.packed;
      out.copy(source, start, end);
    },
  }),
});
