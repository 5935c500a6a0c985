// What `tcp` and `udp` do alike with a message.
import {
  extractor,
  extractSection,
  type FeedOptions,
  param,
  parseThenEdit,
  type Settings,
} from "../../../lib/index.ts";
import { senderParams } from "./senders.ts";

export const messageParams = {
  tag: param.name("The events' tag."),
  ...senderParams,
  source_hostname_key: senderParams.source_hostname_key.alias("source_host_key"),
  parse: param.parser("How a message becomes a record."),
  extract: extractSection,
};

export function parsingOf({ parse, extract }: Settings<typeof messageParams>): FeedOptions {
  return { parser: parse, parse: parseThenEdit(parse, extractor(extract)), lingers: true };
}
