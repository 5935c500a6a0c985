import type { BaseOptions, SASLOptions } from "@platformatic/kafka";
import type { Log } from "../base/log.ts";
import { milliseconds } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import { clientTls } from "../net/tls-client.ts";
import type { ConnectionSettings } from "./params.ts";

export function library(): Promise<typeof import("@platformatic/kafka")> {
  // The one thing of Node 22 that the library needs.
  (Promise as { withResolvers?: unknown }).withResolvers ??= () => {
    const settle = {};
    return Object.assign(settle, {
      promise: new Promise((resolve, reject) => Object.assign(settle, { resolve, reject })),
    });
  };
  return import("@platformatic/kafka");
}

function tlsOf(settings: ConnectionSettings, log: Log): BaseOptions["tls"] {
  const { ssl_ca_cert, ssl_ca_certs_from_system, ssl_client_cert } = settings;
  const inUrl = settings.brokers.some((broker) => /^\S*ssl:\/\//i.test(broker));
  if (!(settings.use_ssl || inUrl || ssl_ca_certs_from_system || ssl_ca_cert.length > 0 || ssl_client_cert))
    return undefined;
  const tls = clientTls(
    {
      caPaths: ssl_ca_cert,
      alsoUsualAuthorities: ssl_ca_certs_from_system,
      certPath: ssl_client_cert,
      chainPath: settings.ssl_client_cert_chain,
      keyPath: settings.ssl_client_cert_key,
      passphrase: settings.ssl_client_cert_key_password,
      verifyHostname: settings.ssl_verify_hostname,
    },
    log,
  );
  return {
    ...tls.current,
    // Read for each new connection, which so gets renewed certificates.
    get secureContext() {
      return tls.current.secureContext;
    },
  };
}

function saslOf(settings: ConnectionSettings): SASLOptions | undefined {
  const { username, password, scram_mechanism: mechanism = "PLAIN", sasl_aws_msk_iam_aws_region: region } = settings;
  const { sasl_aws_msk_iam_access_key_id: keyId, sasl_aws_msk_iam_secret_key_id: secret } = settings;
  if (username && password) return { mechanism, username, password };
  if (username || password) throw new Error(`${username ? "password" : "username"} is empty, and SASL needs both`);
  if (!region && keyId) throw new Error("sasl_aws_msk_iam_aws_region is needed beside the access key");
  if (!region) return undefined;
  const tokens = import("../aws/index.ts").then(({ credentialsFrom, mskTokens }) =>
    mskTokens(region, credentialsFrom.keys(keyId, secret) ?? credentialsFrom.chain(region)),
  );
  return { mechanism: "OAUTHBEARER", token: async () => (await tokens)() };
}

/** Reads the certificate files, so call it at start. `waitSeconds` is the longest that a broker is asked to hold an answer. */
export function clientOptions(settings: ConnectionSettings, waitSeconds: number, log: Log): BaseOptions {
  if (settings.brokers.length === 0) throw new Error("brokers is empty");
  const tls = tlsOf(settings, log);
  const sasl = saslOf(settings);
  if (sasl && !tls && settings.sasl_over_ssl)
    throw new Error(
      "SASL is set up without TLS; add ssl_ca_cert or ssl_ca_certs_from_system, or set sasl_over_ssl false",
    );
  return {
    clientId: settings.client_id,
    bootstrapBrokers: settings.brokers.map((broker) => broker.replace(/^\S+:\/\//, "")),
    connectTimeout: milliseconds(settings.connect_timeout),
    requestTimeout: milliseconds(settings.socket_timeout + waitSeconds),
    retryDelay: 250,
    // As in every other client, the broker's own setting decides.
    autocreateTopics: true,
    tls,
    sasl,
  };
}

interface KafkaError extends Error {
  readonly apiId?: string;
  readonly serverErrorMessage?: string | null;
}

/** The library wraps an error once for each retry, broker and step. These are the innermost. */
function causesOf(error: unknown): KafkaError[] {
  if (!(error instanceof Error)) return [];
  if (error instanceof AggregateError) return error.errors.flatMap(causesOf);
  const inner = causesOf(error.cause);
  return inner.some(({ apiId }) => apiId) ? inner : [error];
}

/** Whether a broker answered with one of these of the protocol's error codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return causesOf(error).some(({ apiId = "" }) => codes.includes(apiId));
}

/** For this one code, the library's metadata call keeps only a message. */
export function isUnknownTopic(error: unknown): boolean {
  return hasCode(error, "UNKNOWN_TOPIC_OR_PARTITION") || messageOf(error).startsWith("Unknown topic");
}

export function explain(error: unknown): string {
  const reasons = causesOf(error).map((cause) =>
    cause.apiId ? `Kafka answered ${cause.apiId}: ${cause.serverErrorMessage ?? cause.message}` : messageOf(cause),
  );
  const text = [...new Set(reasons)].join("; ") || messageOf(error);
  return text
    .replace("Request timed out", "$& (socket_timeout sets this)")
    .replace(/Connection to \S+ timed out/, "$& (connect_timeout sets this)");
}
