import {
  BadInput,
  Field,
  type Formatter,
  loadKafka,
  type Param,
  param,
  type Settings,
  toText,
} from "../../../lib/index.ts";

const { connectionParams } = await loadKafka();

const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;

function readAcks(text: string): number {
  const acks = text === "all" ? "-1" : text;
  if (!["-1", "0", "1"].includes(acks)) throw new BadInput("it must be -1 (all replicas), 1 or 0");
  return Number(acks);
}

/** What every spelling of the output takes. */
export const producerParams = {
  ...connectionParams,
  topic_key: param.name("The field that names the topic.").default("topic"),
  default_topic: param.stated("The topic where that field does not name one. By default, the tag."),
  use_default_for_unknown_topic: param.boolean("Sends to `default_topic` what has no existing topic.").default(false),
  message_key_key: param.name("The field that holds the message's key.").default("message_key"),
  default_message_key: param.stated("The key where that field is missing."),
  partition_key_key: param
    .name("The field whose hash picks the partition, in place of the key's.")
    .default("partition_key"),
  default_partition_key: param.stated("What is hashed where that field is missing."),
  partition_key: param.name("The field that holds the partition's number.").default("partition"),
  default_partition: param.integer("The partition where that field is missing.", -1).unlessEmpty(),
  partitioner_hash_function: param
    .choice("`murmur2` agrees with Java's producer.", ["crc32", "murmur2"])
    .default("crc32"),
  headers: param
    .hash("Headers for every message.")
    .map((stated) => Array.from(stated, ([name, value]) => [Buffer.from(name), Buffer.from(toText(value))] as const))
    .default("{}"),
  headers_from_record: param
    .hash('Headers from fields, as in `{"source": "$.source.ip"}`.')
    .map((stated) => Array.from(stated, ([name, field]) => [Buffer.from(name), Field.parse(toText(field))] as const))
    .default("{}"),
  exclude_topic_key: param.boolean("Leaves the topic's field out of the message.").default(false),
  exclude_message_key: param.boolean("Leaves the key's field out.").default(false),
  exclude_partition_key: param.boolean("Leaves the hashed field out.").default(false),
  exclude_partition: param.boolean("Leaves the partition's field out.").default(false),
  exclude_fields: param.fields("Other fields to leave out.").default(""),
  record_key: param.field("Sends only this field of the record.").optional(),
  use_event_time: param.boolean("Stamps a message with its event's time, not the present.").default(false),

  required_acks: param
    .custom(
      "integer",
      "Who must have a message: -1 for all replicas in sync, 1 for the leader, 0 for nobody.",
      readAcks,
    )
    .default(-1),
  ack_timeout: param.duration("How long the leader waits for them: 5s.").unlessEmpty(),
  idempotent: param
    .boolean("Has the broker discard repeats among `max_send_retries`. Requests then go one at a time.")
    .default(false),
  max_send_retries: param.integer("Quick retries of a request, before the buffer's own.", 0).default(2),
  compression_codec: param.choice("Compresses each batch of messages.", CODECS).unlessEmpty(),
  max_send_limit_bytes: param.size("A larger message becomes a dead letter, without asking the broker.").unlessEmpty(),
  discard_kafka_delivery_failed: param
    .boolean("Discards events that cannot be sent, in place of retrying.")
    .default(false),

  share_producer: param.ignored("All writes share one producer."),
  ignore_exceptions: param.ignored("Refused messages become dead letters, and all else is retried."),
  exception_backup: param.ignored("Refused messages become dead letters."),
  active_support_notification_regex: param.ignored("It is for a Ruby library."),
};

export type ProducerSettings = Settings<typeof producerParams>;

/** fluent-plugin-kafka ends no JSON or LTSV message with a newline, and leaves every other formatter as it is. */
export const lineEndingFor = (type: string): Record<string, string> =>
  type === "json" || type === "ltsv" ? { add_newline: "false" } : {};

export const FORMAT = "How each message is written.";

const format: Param<Formatter> = {
  info: param.formatter(FORMAT, { "@type": "json" }).info,
  read(reader, name) {
    const type = reader.section.named(name)[0]?.text("@type") ?? "json";
    return param.formatter(FORMAT, { "@type": "json", ...lineEndingFor(type) }).read(reader, name);
  },
};

export const params = {
  ...producerParams,
  topic: param.template("The topic, in place of `topic_key`. It may hold placeholders.").optional(),
  topic_key: param.name("The field that names the topic. It must be among the chunk keys.").default("topic"),
  format,
};
