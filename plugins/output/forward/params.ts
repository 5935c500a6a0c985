import { param, type Settings, tlsVersion } from "../../../lib/index.ts";
import { discoverySections } from "./discovery.ts";
import { serverParams } from "./server-params.ts";

const BY_FAILURES = "A server counts as down when a write to it fails.";
const ALWAYS_RESOLVED = "Names are resolved for each new connection.";
const NEVER_AT_START = "A server that is down never stops the start.";

export const params = {
  server: param.section("A receiver.", serverParams).many(),
  service_discovery: discoverySections,
  require_ack_response: param.boolean("Waits until the receiver acknowledges each message.").default(true),
  ack_response_timeout: param.duration("How long to wait for that.").default(60),
  connect_timeout: param.duration("The time allowed for connecting.").default(10),
  send_timeout: param.duration("The time allowed for sending a message.").default(60),
  compress: param.choice("Compresses the entries.", ["text", "gzip", "zstd"]).default("text"),
  time_as_integer: param.boolean("Sends whole seconds, for receivers older than Fluentd 0.14.").default(false),
  keepalive: param.boolean("Reuses connections.").default(false),
  keepalive_timeout: param
    .duration("How long a connection is reused for; by default, for as long as it lasts.")
    .optional(),
  heartbeat_type: param
    .choice("How a server that is down is watched. With `none`, it is simply tried again.", [
      "transport",
      "tcp",
      "udp",
      "none",
    ])
    .default("transport"),
  heartbeat_interval: param.duration("The time between heartbeats.").default(1),
  recover_wait: param
    .duration("How long a server is passed over after it last failed, if there are others.")
    .default(10),
  dns_round_robin: param.boolean("Connects to a random one of a name's addresses.").default(false),

  security: param
    .section("The protocol's own handshake, in which each side proves that it has the key.", {
      self_hostname: param.name("What this router calls itself."),
      shared_key: param.string("The key.").secret(),
    })
    .optional(),

  transport: param.choice("How connections are carried.", ["tcp", "tls"]).default("tcp"),
  tls_insecure_mode: param.boolean("Does not verify the server's certificate.").default(false),
  tls_verify_hostname: param.boolean("Verifies the name in it.").default(true),
  tls_cert_path: param
    .list("Authorities or certificates to trust, beside the usual ones.")
    .default("")
    .alias("tls_ca_cert_path"),
  tls_allow_self_signed_cert: param
    .boolean("As in Fluentd, such a certificate must still be in `tls_cert_path`.")
    .default(false),
  tls_client_cert_path: param.name("A client certificate.").optional(),
  tls_client_private_key_path: param.name("Its key.").optional(),
  tls_client_private_key_passphrase: param.string("The key's passphrase.").optional().secret(),
  tls_version: tlsVersion("The lowest version.").default("TLSv1_2"),
  tls_ciphers: param.name("An OpenSSL cipher list.").optional(),

  hard_timeout: param.ignored(BY_FAILURES),
  phi_threshold: param.ignored(BY_FAILURES),
  phi_failure_detector: param.ignored(BY_FAILURES),
  expire_dns_cache: param.ignored(ALWAYS_RESOLVED),
  ignore_network_errors_at_startup: param.ignored(NEVER_AT_START),
  verify_connection_at_startup: param.ignored(NEVER_AT_START),
  read_interval_msec: param.ignored("Answers are read as they come."),
  read_length: param.ignored("Answers are read as they come."),
};

export type ForwardSettings = Settings<typeof params>;
export type { ServerSettings } from "./server-params.ts";
