import { param, type Settings, serverParams } from "../../../lib/index.ts";

import { securitySection } from "./gatekeeper.ts";

export const params = {
  ...serverParams(24224),
  tag: param.name("Replaces the sender's tag.").optional(),
  add_tag_prefix: param.name("Goes before the tag.").optional(),
  source_address_key: param.name("The key for the sender's address.").optional(),
  source_hostname_key: param
    .name("The key for the sender's host name, which is looked up once for each connection.")
    .optional(),
  chunk_size_limit: param.size("A larger message is not acknowledged, and ends its connection.").default("512m"),
  chunk_size_warn_limit: param.size("A larger message is logged.").optional(),
  decompression_size_limit: param.size("The same limit for the entries of a compressed message.").default("256m"),
  deny_keepalive: param.boolean("Closes each connection after one message.").default(false),
  security: securitySection,

  skip_invalid_event: param.ignored("An entry that is no event always becomes a dead letter."),
  resolve_hostname: param.ignored("Names are looked up when `source_hostname_key` is set."),
  send_keepalive_packet: param.ignored("TCP keep-alive is always on."),
  linger_timeout: param.ignored("Connections are always closed in order."),
};

export type ForwardSettings = Settings<typeof params>;
