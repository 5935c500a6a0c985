import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { BadInput } from "../event/bad-input.ts";

export type Mechanism = "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512";

/** Takes `sha256`, as fluent-plugin-kafka spells it, as well as Kafka's own `SCRAM-SHA-256`. */
function readMechanism(text: string): Mechanism | undefined {
  const bits = /^(?:scram.)?sha.?(256|512)$/i.exec(text)?.[1];
  if (bits) return bits === "256" ? "SCRAM-SHA-256" : "SCRAM-SHA-512";
  if (/^(?:plain)?$/i.test(text)) return undefined;
  throw new BadInput("it must be plain, sha256 or sha512");
}

const kerberos = param
  .string("Kerberos is not supported, so this must be empty.")
  .map((text) => {
    if (text) throw new BadInput("use SCRAM, PLAIN or a client certificate");
  })
  .optional();

export const connectionParams = {
  brokers: param.list("Some of the cluster's brokers, as `host:port`.").default("localhost:9092"),
  client_id: param.name("Names this client in the brokers' logs and quotas.").default("router"),
  connect_timeout: param.duration("The time allowed for connecting to a broker.").default(10),
  socket_timeout: param
    .duration("The time allowed for its answer, on top of any wait that was asked of it.")
    .default(30),

  use_ssl: param.boolean("Uses TLS. So does naming any certificate.").default(false),
  ssl_ca_certs_from_system: param.boolean("Uses TLS, and trusts the usual authorities.").default(false),
  ssl_ca_cert: param.list("Files of authorities to trust.").default(""),
  ssl_client_cert: param.stated("A client certificate."),
  ssl_client_cert_chain: param.stated("The certificates between it and its authority."),
  ssl_client_cert_key: param.stated("Its key."),
  ssl_client_cert_key_password: param.stated("The key's passphrase.").secret(),
  ssl_verify_hostname: param.boolean("Requires a broker's certificate to name its host.").default(true),

  username: param.stated("The user's name, for SASL.").alias("sasl_plain_username"),
  password: param.stated("The password.").alias("sasl_plain_password").secret(),
  scram_mechanism: param
    .custom("sha256 | sha512", "Uses SCRAM in place of PLAIN.", readMechanism)
    .optional()
    .alias("sasl_mechanism"),
  sasl_over_ssl: param.boolean("Refuses to log in without TLS.").default(true),
  sasl_aws_msk_iam_aws_region: param.stated("Logs in to Amazon MSK in this region with IAM."),
  sasl_aws_msk_iam_access_key_id: param
    .stated("The access key for that. By default, the AWS SDK's chain decides.")
    .secret(),
  sasl_aws_msk_iam_secret_key_id: param.stated("The secret of that key.").secret(),
  principal: kerberos,
  keytab: kerberos,

  resolve_seed_brokers: param.ignored("Every address of a broker's name is tried."),
  get_kafka_client_log: param.ignored("The client's failures are always logged."),
};

export type ConnectionSettings = Settings<typeof connectionParams>;
