import { defineFormatter, inspect, lineEnding, lineParams } from "../../lib/index.ts";

export default defineFormatter({
  type: "hash",
  summary: "Writes the record as Ruby writes a hash.",
  params: lineParams,
  open(settings) {
    const ending = lineEnding(settings);
    return {
      contentType: "text/plain",
      format(event, out) {
        out.text(inspect(event.toMap()));
        out.text(ending);
      },
    };
  },
});
