import { defineOutput, param, SettingError, type Settings, toText } from "../../lib/index.ts";
import { open } from "./kafka2/index.ts";
import { FORMAT, params as usual } from "./kafka2/params.ts";

/** The librdkafka properties that mean the same as one of our parameters. */
const PROPERTIES = new Map(
  Object.entries({
    "bootstrap.servers": "brokers",
    "client.id": "client_id",
    acks: "required_acks",
    "request.required.acks": "required_acks",
    "compression.codec": "compression_codec",
    "compression.type": "compression_codec",
    "enable.idempotence": "idempotent",
    "sasl.mechanism": "scram_mechanism",
    "sasl.mechanisms": "scram_mechanism",
    "sasl.username": "username",
    "sasl.password": "password",
    "ssl.ca.location": "ssl_ca_cert",
    "ssl.certificate.location": "ssl_client_cert",
    "ssl.key.location": "ssl_client_cert_key",
    "ssl.key.password": "ssl_client_cert_key_password",
  } as const),
);

const tuning = param.ignored("It tunes librdkafka's queue, whose work the buffer does.");

const params = {
  ...usual,
  format: param.formatter(FORMAT, { "@type": "json", add_newline: "false" }),
  sasl_over_ssl: usual.sasl_over_ssl.default(false),
  rdkafka_options: param
    .hash("librdkafka's properties for brokers, acks, compression, TLS and SASL. Those that tune it are left unused.")
    .default("{}")
    .secret(),
  rdkafka_buffering_max_ms: tuning,
  rdkafka_buffering_max_messages: tuning,
  rdkafka_message_max_bytes: tuning,
  rdkafka_message_max_num: tuning,
  rdkafka_delivery_handle_poll_timeout: tuning,
  max_enqueue_retries: tuning,
  enqueue_retry_backoff: tuning,
  unrecoverable_error_codes: param.ignored("Refused messages become dead letters, and all else is retried."),
};

export default defineOutput({
  type: "rdkafka2",
  summary: "`kafka2` with the parameters of its librdkafka version.",
  params,
  buffer: { chunk_keys: "topic" },
  open(settings, context) {
    const stated: Partial<Record<keyof typeof usual, unknown>> = {};
    for (const [property, value] of settings.rdkafka_options) {
      const text = toText(value);
      const name = PROPERTIES.get(property);
      if (name) stated[name] = usual[name].parse(text, undefined as never);
      else if (property === "security.protocol") stated.use_ssl = /ssl$/i.test(text);
      else if (property === "partitioner")
        stated.partitioner_hash_function = text.startsWith("murmur2") ? "murmur2" : "crc32";
      else if (property === "ssl.endpoint.identification.algorithm") stated.ssl_verify_hostname = text !== "none";
      else if (!/ssl\.|sasl\./.test(property))
        context.log.warn("a property in rdkafka_options is not used", { property });
      else throw new SettingError("rdkafka_options", `${property} is about security, and is not supported`);
    }
    return open({ ...settings, ...stated } as Settings<typeof usual>, context);
  },
});
