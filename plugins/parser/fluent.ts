import {
  addTimeAndRecord,
  BadInput,
  defineParser,
  MessagePackScanner,
  readEntries,
  readForwardMessage,
} from "../../lib/index.ts";

export default defineParser({
  type: "fluent",
  summary: "Reads messages of the forward protocol, with their own tags and times. Nothing is acknowledged.",
  params: {},
  open: (_, context) => ({
    binary: true,
    bounded: true,
    parse({ source, start, end }, events) {
      const scanner = new MessagePackScanner();
      for (let at = start; at < end; ) {
        const size = scanner.measure(source.view, at, end);
        if (size < 0) throw new BadInput("the forward message is cut short");
        const { tag, entries, single, compressed } = readForwardMessage(source, at, at + size);
        at += size;
        if (compressed) throw new BadInput("only the forward and unix inputs read compressed messages");
        if (single) addTimeAndRecord(source, entries.start, entries.end, events, tag);
        else
          readEntries(
            entries,
            tag,
            (entry, reason) => context.rejectUnparsed(tag, entry, reason),
            (batch) => events.addBatch(batch),
          );
      }
    },
  }),
});
