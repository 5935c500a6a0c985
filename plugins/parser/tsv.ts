import { defineParser, delimiterParam, param, parserParams, RecordWriter } from "../../lib/index.ts";

export default defineParser({
  type: "tsv",
  summary: "Reads values between tabs, with no quoting. The last key takes the rest of the line.",
  params: {
    keys: param.list("The fields' keys, in order."),
    delimiter: delimiterParam("What stands between values. A space stands for any run of white space.").default("\\t"),
    ...parserParams(),
  },
  open(settings) {
    const { delimiter } = settings;
    const records = new RecordWriter(settings);
    const columns = records.columns(settings.keys);
    return {
      ...records.traits,
      parse({ source, start, end }, events, tag, time) {
        const { view } = source;
        records.start(events);
        let at = delimiter.isSpace ? delimiter.after(view, start - 1, end) : start;
        if (delimiter.find(view, at, end) === end) delimiter.refuseAnother(source.text(at, end), columns.length);
        for (let index = 0; index < columns.length; index++) {
          const column = columns[index];
          const valueEnd = index === columns.length - 1 ? end : delimiter.find(view, at, end);
          if (column && at > end) records.value(column, null);
          else if (column) records.text(column, source, at, valueEnd);
          at = delimiter.after(view, valueEnd, end);
        }
        records.finish(tag, time);
      },
    };
  },
});
