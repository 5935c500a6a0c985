import {
  defineInput,
  extractor,
  extractSection,
  loadLines,
  param,
  parseThenEdit,
  serverParams,
} from "../../lib/index.ts";
import { senderParams } from "./socket/senders.ts";
import { serveStreams, streamParams } from "./socket/streams.ts";

export default defineInput({
  type: "tcp",
  summary: "Parses the messages that arrive on TCP connections.",
  params: {
    tag: param.name("The events' tag."),
    ...serverParams(5170),
    ...streamParams,
    ...senderParams,
    source_hostname_key: senderParams.source_hostname_key.alias("source_host_key"),
    message_length_limit: param
      .size("Of a longer message only the start is kept, in `@ERROR` or the dead letters.")
      .default("16m"),
    parse: param.parser("How a message becomes a record."),
    extract: extractSection,
  },
  async open(settings, context) {
    const { LineFeed } = await loadLines();
    const feed = new LineFeed(context, {
      parser: settings.parse,
      parse: parseThenEdit(settings.parse, extractor(settings.extract)),
      delimiter: settings.delimiter,
      limit: settings.message_length_limit,
      limitSetting: "message_length_limit",
    });
    return serveStreams(settings, feed, context);
  },
});
