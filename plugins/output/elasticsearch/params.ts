// What the Elasticsearch and OpenSearch outputs all take, and what only some of them do.
import {
  BadInput,
  Field,
  param,
  type RequestSigner,
  readHeaders,
  type Settings,
  tlsVersion,
  toText,
} from "../../../lib/index.ts";

/** A plain `a.b` is a nested place here, as `$.a.b` is. */
export const nestedField = (name: string): Field =>
  name.startsWith("$") ? Field.parse(name) : Field.of(...(name.split(".") as [string, ...string[]]));

/** Fluentd needs `%{...}` around a name or password that has special characters. */
const unwrapped = (text: string | undefined) => text?.replace(/^%\{(.*)\}$/s, "$1");
const textPairs = (description: string) =>
  param
    .hash(description)
    .map((hash) => Array.from(hash, ([name, value]) => [name, toText(value)] as const))
    .default("{}");

const PORT = param.port("The port of `host`, and of any of `hosts` that states none.");
const REQUEST_SIZE = param.size("A chunk larger than this, as MessagePack, goes in several requests. -1 for no limit.");

const connectionParams = {
  host: param.stated("The server; `localhost` by default. It may hold placeholders."),
  port: param.custom("port", PORT.info.description, (text, reader) => PORT.parse(text || "9200", reader)).default(9200),
  hosts: param
    .stated("Several servers, as `host:port` or URLs between commas. They take turns. It may hold placeholders.")
    .secret(),
  allowed_hosts: param.list("The hosts that a placeholder in `host` or `hosts` may lead to.").default(""),
  scheme: param.choice("The protocol.", ["http", "https"]).default("http"),
  path: param.stated("What comes before `/_bulk`, for a server behind a proxy."),
  user: param.stated("The user's name.").map(unwrapped),
  password: param.stated("The password.").map(unwrapped).secret(),
  custom_headers: param.hash("Headers to add.").map(readHeaders).default("{}").secret(),
  request_timeout: param.duration("The time allowed for a request and its answer.").default(60),
  resurrect_after: param.duration("How long a server that has failed is passed over, while others answer.").default(60),
  compression_level: param
    .choice("Compresses requests with gzip.", [
      "no_compression",
      "best_speed",
      "default_compression",
      "best_compression",
    ])
    .default("no_compression"),
  bulk_message_request_threshold: param
    .custom("size", REQUEST_SIZE.info.description, (text, reader) =>
      text.startsWith("-") ? Number.POSITIVE_INFINITY : REQUEST_SIZE.parse(text, reader),
    )
    .default("4m"),
  ssl_verify: param.boolean("Verifies the server's certificate.").default(true),
  ca_file: param.stated("The authorities to trust, in place of the usual ones."),
  client_cert: param.stated("A certificate to present."),
  client_key: param.stated("Its key."),
  client_key_pass: param.stated("The key's passphrase.").secret(),
  ssl_version: tlsVersion("The lowest TLS version, if it is above TLSv1_2.").default("TLSv1_2"),
  ssl_min_version: tlsVersion("The lowest TLS version, whatever it is.").optional(),
  ssl_max_version: tlsVersion("The highest TLS version.").optional(),
};

const documentParams = {
  index_name: param.string("The index. It may hold placeholders.").default("fluentd"),
  logstash_format: param.boolean("Names indices by date, and adds `@timestamp`.").default(false),
  logstash_prefix: param.string("What comes before the date. It may hold placeholders.").default("logstash"),
  logstash_prefix_separator: param.string("What stands between the two.").default("-"),
  logstash_dateformat: param.string("The date, as a strftime pattern.").default("%Y.%m.%d"),
  utc_index: param.boolean("The date follows UTC, and not the local zone.").default(true),
  target_index_key: param.stated("A field that names the index where a record has it. It is removed."),
  target_index_affinity: param
    .boolean("Sends an update to the dated index that already holds its document.")
    .default(false),
  include_index_in_url: param.boolean("Names the index in the URL, with one request for each index.").default(false),
  pipeline: param.stated("An ingest pipeline. It may hold placeholders."),

  write_operation: param.string("`index`, `create`, `update` or `upsert`.").default("index"),
  id_key: param.stated("The field that holds the document's id."),
  generate_id: param
    .boolean("Gives other documents an id that stays the same on a retry. True, except on OpenSearch Serverless.")
    .optional(),
  emit_error_for_missing_id: param
    .boolean("With `create`, refuses a record that lacks `id_key`. `update` and `upsert` always do.")
    .default(false),
  routing_key: param.stated("The field that chooses the shard."),
  parent_key: param.stated("The field that holds the parent's id, up to Elasticsearch 6."),
  remove_keys_on_update: param.fields("Fields that an update leaves alone.").default(""),
  remove_keys_on_update_key: param.stated("A field that lists them for its own record. It is removed."),
  suppress_doc_wrap: param.boolean("The record is the whole body of an update, such as a script.").default(false),

  include_timestamp: param.boolean("Adds `@timestamp` to a record that has none.").default(false),
  time_key: param.stated("A field to take `@timestamp` and the index's date from, in place of the event's time."),
  time_key_format: param.stated("Its strptime pattern. By default, ISO 8601, other usual spellings, or a number."),
  time_key_exclude_timestamp: param.boolean("Adds no `@timestamp` to a record that has `time_key`.").default(false),
  time_precision: param.integer("The digits of a second's fraction in `@timestamp`.", 0, 9).default(9),
  include_tag_key: param.boolean("Adds the tag.").default(false),
  tag_key: param.name("The key for it.").default("tag"),
  remove_keys: param.fields("Fields to leave out.").default(""),
  flatten_hashes: param.boolean("Turns nested maps into top-level keys.").default(false),
  flatten_hashes_separator: param.string("What joins the keys.").default("_"),
  metadata: param
    .section("Adds the chunk's id to each record.", {
      include_chunk_id: param.boolean("Turns it on.").default(false),
      chunk_id_key: param.name("The key for it.").default("chunk_id"),
    })
    .optional(),
};

const templateParams = {
  template_name: param.stated("The name under which `template_file` is installed. It may hold placeholders."),
  template_file: param.stated("An index template, as JSON, to install before any event is sent."),
  templates: textPairs("More templates, from name to file."),
  template_overwrite: param.boolean("Replaces a template that is already there.").default(false),
  customize_template: textPairs("Texts to replace in `template_file`. The replacements may hold placeholders."),
  use_legacy_template: param.boolean("Uses `_template`, and not `_index_template`.").default(true),
  fail_on_putting_template_retry_exceed: param
    .boolean("If false, events go without a template that the server keeps refusing. If true, they wait for it.")
    .default(true),
  max_retry_putting_template: param.integer("How often it is offered again before that.", 0).default(10),
  truncate_caches_interval: param.duration("How often to check again that templates and aliases exist.").optional(),
  application_name: param.string("Part of the names of rollover indices.").default("default"),
  index_separator: param.string("What joins the parts of those names.").default("-"),
  index_date_pattern: param.string("The date in them, in the server's date math. Empty for none.").default("now/d"),
};

const ignoredFor = (reason: string, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, param.ignored(reason)])) as Record<never, never>;

const REASON_IS_KEPT = "A dead letter always holds the server's reason.";
const EVENTS_WAIT = "A server that is down does not stop the start: events wait for it.";

export const commonParams = {
  ...connectionParams,
  ...documentParams,
  ...templateParams,
  ...ignoredFor(
    "Only the stated hosts are used, and broken connections are always replaced.",
    "reload_connections reload_on_failure reload_after reconnect_on_error sniffer_class_name selector_class_name",
  ),
  ...ignoredFor(
    "It chooses among Ruby's libraries.",
    "http_backend http_backend_excon_nonblock prefer_oj_serializer validate_client_version with_transporter_log",
  ),
  ...ignoredFor(
    "Items answered with 429 or 5xx are retried in place, and other failed items become dead letters.",
    "retry_tag unrecoverable_error_types ignore_exceptions exception_backup catch_transport_exception_on_retry",
  ),
  time_parse_error_tag: param.ignored("A time that cannot be read is logged, and the event's own is used."),
  suppress_type_name: param.ignored("A type is sent only to servers that need one."),
};

export const elasticsearchParams = {
  ...commonParams,
  api_key: param.stated("An API key, as `id:key` or already encoded.").secret(),
  cloud_id: param.stated("An Elastic Cloud deployment, in place of `host`."),
  cloud_auth: param.stated("Its credentials, as `user:password`.").secret(),
  type_name: param.string("The documents' type, up to Elasticsearch 6.").default("fluentd"),
  target_type_key: param.stated("A field that names the type, up to Elasticsearch 5. It is removed."),
  verify_es_version_at_startup: param.boolean("Asks the server for its version.").default(true),
  default_elasticsearch_version: param.integer("The major version of a server that does not tell.", 1).default(8),
  rollover_index: param.boolean("With a template, makes a first index behind a write alias.").default(false),
  deflector_alias: param.stated("That alias. By default, the name that events are sent to."),
  enable_ilm: param.boolean("The same, under a lifecycle policy.").default(false),
  ilm_policy_id: param.name("The policy's name. It may hold placeholders.").default("logstash-policy"),
  ilm_policy: param.hash("The policy. By default, it rolls over at 50 GB or 30 days.").default("{}"),
  ilm_policies: param.hash("Policies by name, for an `ilm_policy_id` with placeholders.").default("{}"),
  ilm_policy_overwrite: param.boolean("Replaces a policy that is already there.").default(false),
  content_type: param.ignored("Bulk requests are always `application/x-ndjson`."),
  log_es_400_reason: param.ignored(REASON_IS_KEPT),
  ...ignoredFor(EVENTS_WAIT, "max_retry_get_es_version fail_on_detecting_es_version_retry_exceed"),
};

export const openSearchParams = {
  ...commonParams,
  ...ignoredFor(
    "No version of OpenSearch needs a type, or anything else that depends on its version.",
    "type_name verify_os_version_at_startup default_opensearch_version",
  ),
  ...ignoredFor(REASON_IS_KEPT, "log_os_400_reason emit_error_label_event unrecoverable_record_types"),
  ...ignoredFor(EVENTS_WAIT, "max_retry_get_os_version fail_on_detecting_os_version_retry_exceed"),
};

export const dataStreamParams = {
  data_stream_name: param.name("The data stream. It may hold placeholders."),
  data_stream_template_name: param.stated("Its index template, made if missing: `<data_stream_name>_template`."),
  data_stream_template_use_index_patterns_wildcard: param
    .boolean("That template also covers longer names.")
    .default(true),
  use_legacy_template: templateParams.use_legacy_template.default(false),
};

export const dataStreamLifecycleParams = {
  data_stream_ilm_name: param.stated("Its lifecycle policy, made if missing: `<data_stream_name>_policy`."),
  data_stream_ilm_policy: param.hash("That policy. By default, it rolls over at 50 GB or 30 days.").optional(),
  data_stream_ilm_policy_overwrite: param.boolean("Replaces a policy that is already there.").default(false),
};

/** The settings of any of the outputs. */
export type SearchSettings = Settings<typeof commonParams> &
  Partial<Settings<typeof elasticsearchParams & typeof dataStreamParams & typeof dataStreamLifecycleParams>> & {
    readonly product: "elasticsearch" | "opensearch";
    readonly signer?: RequestSigner;
  };

/** Fluentd's own defaults for these outputs. */
export const BUFFER_DEFAULTS = { chunk_keys: "tag", timekey_use_utc: "true" };

const OPERATIONS = ["index", "create", "update", "upsert"] as const;
export type Operation = (typeof OPERATIONS)[number];

export function readOperation(text: string): Operation {
  const operation = OPERATIONS.find((known) => known === text.toLowerCase());
  if (operation) return operation;
  throw new BadInput(`write_operation must be one of ${OPERATIONS.join(", ")}, and not ${JSON.stringify(text)}`);
}
