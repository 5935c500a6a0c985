import { defineInput, loadLines, param, serverParams } from "../../lib/index.ts";
import { messageParams, parsingOf } from "./socket/messages.ts";
import { serveStreams, streamParams } from "./socket/streams.ts";

export default defineInput({
  type: "tcp",
  summary: "Parses the messages that arrive on TCP connections.",
  params: {
    ...messageParams,
    ...serverParams(5170),
    ...streamParams,
    message_length_limit: param
      .size("Of a longer message only the start is kept, in `@ERROR` or the dead letters.")
      .default("16m"),
  },
  async open(settings, context) {
    const { LineFeed } = await loadLines();
    const feed = new LineFeed(context, {
      ...parsingOf(settings),
      delimiter: settings.delimiter,
      limit: settings.message_length_limit,
      limitSetting: "message_length_limit",
    });
    return serveStreams(settings, feed, context);
  },
});
