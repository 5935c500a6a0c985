import { defineInput, extractor, extractSection, loadLines, param, parseThenEdit } from "../../lib/index.ts";
import { datagramLimit, datagramParams, serveDatagrams } from "./socket/datagrams.ts";
import { senderParams } from "./socket/senders.ts";

export default defineInput({
  type: "udp",
  summary: "Parses each UDP datagram as one message.",
  params: {
    tag: param.name("The events' tag."),
    ...datagramParams(5160),
    ...senderParams,
    source_hostname_key: senderParams.source_hostname_key.alias("source_host_key"),
    message_length_limit: datagramLimit.alias("body_size_limit"),
    remove_newline: param.boolean("Takes a last line ending off each datagram.").default(true),
    parse: param.parser("How a datagram becomes a record."),
    extract: extractSection,
  },
  async open(settings, context) {
    const { LineFeed } = await loadLines();
    const feed = new LineFeed(context, {
      parser: settings.parse,
      parse: parseThenEdit(settings.parse, extractor(settings.extract)),
      verbatim: !settings.remove_newline,
    });
    return serveDatagrams(settings, feed, context);
  },
});
