import { defineInput, loadLines, param } from "../../lib/index.ts";
import { datagramLimit, datagramParams, serveDatagrams } from "./socket/datagrams.ts";
import { messageParams, parsingOf } from "./socket/messages.ts";

export default defineInput({
  type: "udp",
  summary: "Parses each UDP datagram as one message.",
  params: {
    ...messageParams,
    ...datagramParams(5160),
    message_length_limit: datagramLimit.alias("body_size_limit"),
    remove_newline: param.boolean("Takes a last line ending off each datagram.").default(true),
  },
  async open(settings, context) {
    const { LineFeed } = await loadLines();
    const feed = new LineFeed(context, {
      ...parsingOf(settings),
      verbatim: !settings.remove_newline,
    });
    return serveDatagrams(settings, feed, context);
  },
});
