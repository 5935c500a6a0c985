import {
  defineFormatter,
  delimiterReplacer,
  lineEnding,
  lineParams,
  param,
  unpack,
  writeText,
} from "../../lib/index.ts";

export default defineFormatter({
  type: "ltsv",
  summary: "Writes the record as labelled values between tabs. Maps and arrays are JSON.",
  params: {
    delimiter: param.name("Between the pairs.").default("\t"),
    label_delimiter: param.name("Between a label and its value.").default(":"),
    replacement: param
      .string("Takes the place of a delimiter or a line break in a value. A space by default.")
      .optional(),
    ...lineParams,
  },
  open(settings) {
    const { delimiter, label_delimiter, replacement } = settings;
    const mendValue = delimiterReplacer([delimiter], replacement);
    const mendLabel = delimiterReplacer([delimiter, label_delimiter]);
    const ending = lineEnding(settings);
    return {
      contentType: "text/tab-separated-values",
      format(event, out) {
        const { source, start, end } = event.packed;
        for (let at = unpack.contentAt(source.view, start); at < end; ) {
          const labelAt = out.length;
          at = writeText(source, at, out);
          mendLabel(out, labelAt);
          out.text(label_delimiter);
          const valueAt = out.length;
          at = writeText(source, at, out);
          mendValue(out, valueAt);
          if (at < end) out.text(delimiter);
        }
        out.text(ending);
      },
    };
  },
});
