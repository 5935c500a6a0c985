import { defineFormatter, delimiterReplacer, lineEnding, lineParams, param, writeText } from "../../lib/index.ts";

export default defineFormatter({
  type: "tsv",
  summary: "Writes chosen fields between tabs. Maps and arrays are JSON.",
  params: {
    keys: param.fields("The fields, in order."),
    delimiter: param.name("Between the values.").default("\t"),
    replacement: param
      .string("Takes the place of a delimiter or a line break in a value. A space by default.")
      .optional(),
    ...lineParams,
  },
  open(settings) {
    const { keys, delimiter, replacement } = settings;
    const mend = delimiterReplacer([delimiter], replacement);
    const ending = lineEnding(settings);
    return {
      contentType: "text/tab-separated-values",
      format(event, out) {
        keys.forEach((key, column) => {
          if (column > 0) out.text(delimiter);
          const value = event.getPacked(key);
          const start = out.length;
          if (value) writeText(value.source, value.start, out);
          mend(out, start);
        });
        out.text(ending);
      },
    };
  },
});
