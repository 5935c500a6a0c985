import { defineFormatter, lineEnding, lineParams, param, writeText } from "../../lib/index.ts";

export default defineFormatter({
  type: "single_value",
  summary: "Writes one field byte for byte, its own line breaks included.",
  params: { message_key: param.field("The field.").default("message"), ...lineParams },
  open(settings) {
    const ending = lineEnding(settings);
    return {
      contentType: "text/plain",
      format(event, out) {
        const value = event.getPacked(settings.message_key);
        if (value) writeText(value.source, value.start, out);
        out.text(ending);
      },
    };
  },
});
