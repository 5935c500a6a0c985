import { param, type Settings, serverParams, tlsVersion } from "../../../lib/index.ts";

export const params = {
  ...serverParams(5044),
  tag: param.name("The events' tag.").optional(),
  metadata_as_tag: param.boolean("Tags each event with `@metadata.beat`, such as `filebeat`.").default(false),
  parse: param.parser("Reads `message`, whose fields then take its place.", { "@type": "none" }).optional(),
  keepalive_interval: param.duration("How often a Beat that waits for its ack is told to go on waiting.").default(3),
  frame_size_limit: param.size("A larger event, or compressed window, ends its connection.").default("64m"),
  decompression_size_limit: param.size("The same limit for a window once it is decompressed.").default("256m"),

  use_ssl: param.boolean("Another way to say `<transport tls>`, with the parameters below.").default(false),
  ssl_certificate: param.stated("Its `cert_path`."),
  ssl_key: param.stated("Its `private_key_path`."),
  ssl_key_passphrase: param.stated("Its `private_key_passphrase`.").secret(),
  ssl_version: tlsVersion("Its `min_version`.").optional(),
  ssl_ciphers: param.stated("Its `ciphers`."),
};

export type BeatsSettings = Settings<typeof params>;
