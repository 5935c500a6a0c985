import { addMessagePackRecords, defineParser, parserParams, RecordWriter } from "../../lib/index.ts";

export default defineParser({
  type: "msgpack",
  summary: "Reads MessagePack maps, or arrays of them.",
  params: parserParams(),
  open(settings) {
    const records = new RecordWriter(settings);
    return {
      ...records.traits,
      binary: true,
      parse: (text, events, tag, time) => addMessagePackRecords(text, records.into(events), tag, time),
    };
  },
});
