import { defineFormatter, lineEnding, lineParams, param } from "../../lib/index.ts";

export default defineFormatter({
  type: "json",
  summary: "Writes the record as JSON.",
  params: { ...lineParams, json_parser: param.ignored("There is one JSON writer.") },
  open(settings) {
    const ending = lineEnding(settings);
    return {
      contentType: "application/x-ndjson",
      format(event, out) {
        event.writeJson(out);
        out.text(ending);
      },
    };
  },
});
