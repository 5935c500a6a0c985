import { loadKafka, type Param, type Parser, param, type Settings } from "../../../lib/index.ts";

const { connectionParams } = await loadKafka();

/** These need no parser, and unlike the parsers of the same names they leave a `time` field alone. */
const PLAIN_FORMATS = ["json", "msgpack", "text"];

const PARSE = "A parser for each message, in place of `format`.";

const parse: Param<Parser | undefined> = {
  info: param.parser(PARSE).optional().info,
  read(reader, name) {
    const { section } = reader;
    const format = section.text("format") ?? "json";
    const timeFormat = section.text("time_format");
    if (section.named(name)[0]?.text("@type")) return param.parser(PARSE).read(reader, name);
    if (PLAIN_FORMATS.includes(format)) return void reader.takeSections(name);
    const defaults: Record<string, string> = { "@type": format };
    if (format === "ltsv") defaults.time_key = "";
    else if (timeFormat) defaults.time_format = timeFormat;
    return param.parser(PARSE, defaults).read(reader, name);
  },
};

const retries = param.ignored("The input reconnects for ever, waiting 30 s at most.");

export const params = {
  ...connectionParams,
  consumer_group: param.name("The group. Its members share the partitions between them."),
  topics: param.list("The topics. One between slashes is a regular expression."),
  refresh_topic_interval: param.duration("How often to look for new topics and partitions. 0 is never.").default(60),
  start_from_beginning: param
    .boolean("Where the group has no offset yet, starts at the oldest message and not after the newest.")
    .default(true),

  format: param.name("`json`, `msgpack`, `text`, or the name of a parser.").default("json"),
  message_key: param.name("The field for a `text` message.").default("message"),
  parse,
  tag_source: param.choice("Where the tag comes from.", ["topic", "record"]).default("topic"),
  record_tag_key: param.name("The field for `tag_source record`. Without it, the topic is the tag.").default("tag"),
  add_prefix: param.stated("Goes before the tag, with a dot."),
  add_suffix: param.stated("Goes after the tag, with a dot."),
  time_source: param.choice("Where the time comes from.", ["now", "kafka", "record"]).default("now"),
  use_record_time: param.boolean("An old spelling of `time_source record`.").default(false),
  record_time_key: param.name("The field for `time_source record`.").default("time"),
  time_format: param.stated("A strptime pattern for that field."),
  kafka_message_key: param.stated("A field for the message's key."),
  add_headers: param.boolean("Adds a field for each of the message's headers.").default(false),
  add_offset_in_record: param.boolean("Adds `kafka_topic`, `kafka_partition` and `kafka_offset`.").default(false),

  max_bytes: param.size("The most to fetch from a partition at once. A larger message still comes.").default("1m"),
  min_bytes: param.size("The least that a broker gathers before it answers.").default(1),
  max_wait_time: param.duration("How long it may wait for that.").default(1),
  session_timeout: param.duration("After this long without a sign of life, a member loses its partitions.").default(30),
  offset_commit_interval: param.duration("How often the offsets of stored events are committed.").default(0.1),

  offset_commit_threshold: param.ignored("Offsets are committed by time alone."),
  fetcher_max_queue_size: param.ignored("Nothing more is fetched until the last fetch is stored."),
  retry_emit_limit: param.ignored("While a buffer is full, the input waits."),
  retry_wait_seconds: retries,
  retry_limit: retries,
  disable_retry_limit: retries,
};

export type GroupSettings = Settings<typeof params>;
