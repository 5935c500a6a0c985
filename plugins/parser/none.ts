import { defineParser, Field, pack, param } from "../../lib/index.ts";

export default defineParser({
  type: "none",
  summary: "Keeps the text as it is, in one field.",
  params: { message_key: param.name("The field's key.").default("message") },
  open({ message_key }) {
    const { key } = Field.of(message_key);
    return {
      bounded: true,
      parse({ source, start, end }, events, tag, time) {
        const out = events.begin();
        pack.packMapHeader(out, 1);
        key.writeTo(out);
        pack.packStringBytes(out, source, start, end);
        events.commit(tag, time);
      },
    };
  },
});
