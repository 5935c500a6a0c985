import {
  BadInput,
  type Bytes,
  decodeRaw,
  defineParser,
  delimiterParam,
  PairWriter,
  param,
  parserParams,
  RecordWriter,
  rawLength,
  type Text,
} from "../../lib/index.ts";

export default defineParser({
  type: "ltsv",
  summary: "Reads labelled values between tabs, such as `host:a<TAB>size:5`. A value without a label is left out.",
  params: {
    delimiter: delimiterParam("What stands between fields.").default("\\t"),
    delimiter_pattern: param.regex("Takes the place of `delimiter`.").optional(),
    label_delimiter: delimiterParam("What stands between a label and its value.").default(":"),
    ...parserParams({ time_key: "time" }),
  },
  open(settings) {
    const { delimiter, delimiter_pattern: pattern, label_delimiter: labelEnd } = settings;
    const records = new RecordWriter(settings);
    const pairs = new PairWriter(records);
    const addField = (source: Bytes, start: number, end: number) => {
      const at = labelEnd.find(source.view, start, end);
      if (at === end) return;
      pairs.key(source, start, at);
      pairs.text(source, at + labelEnd.size, end);
    };
    const splitAtDelimiter = ({ source, start, end }: Text) => {
      for (let at = start; at < end; ) {
        const fieldEnd = delimiter.find(source.view, at, end);
        addField(source, at, fieldEnd);
        at = delimiter.after(source.view, fieldEnd, end);
      }
    };
    const everyMatch = pattern && new RegExp(pattern.native, `${pattern.native.flags}g`);
    const splitAtMatches = (text: Text, regex: RegExp) => {
      const subject = decodeRaw(text);
      let at = text.start;
      let index = 0;
      for (const match of subject.matchAll(regex)) {
        const fieldEnd = at + rawLength(subject.slice(index, match.index));
        addField(text.source, at, fieldEnd);
        at = fieldEnd + rawLength(match[0]);
        index = match.index + match[0].length;
      }
      addField(text.source, at, text.end);
    };
    return {
      ...records.traits,
      bounded: records.traits.bounded && (pattern?.bounded ?? true),
      parse(text, events, tag, time) {
        pairs.start();
        if (everyMatch) splitAtMatches(text, everyMatch);
        else splitAtDelimiter(text);
        if (pairs.count === 0) throw new BadInput(`the text has no field such as label${labelEnd.text}value`);
        pairs.finish(events, tag, time);
      },
    };
  },
});
