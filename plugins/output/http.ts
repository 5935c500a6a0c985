import {
  basicAuth,
  type Chunk,
  clientTls,
  compressor,
  defineOutput,
  escapeHeader,
  type Formatter,
  failureKind,
  HttpClient,
  httpFailure,
  isSuccess,
  loadAws,
  param,
  type RequestSigner,
  readHeaders,
  SettingError,
  type Settings,
  Template,
  tlsVersion,
  UrlTemplate,
  Writer,
} from "../../lib/index.ts";

const params = {
  endpoint: param.template("The URL. It may hold placeholders."),
  allowed_hosts: param.list("The hosts that a placeholder in the URL's host may lead to.").default(""),
  http_method: param.choice("The request's method.", ["post", "put"]).default("post"),
  proxy: param
    .string("A proxy's URL. By default, `http_proxy`, `https_proxy` and `no_proxy` in the environment decide.")
    .optional()
    .secret(),
  format: param.formatter("How each event is written.", { "@type": "json" }),
  json_array: param.boolean("Sends a JSON array in place of JSON lines.").default(false),
  content_type: param.name("By default, the formatter's.").optional(),
  compress: param.choice("Compresses the body.", ["text", "gzip"]).default("text"),
  headers: param.hash("Headers to add.").map(readHeaders).default("{}").secret(),
  headers_from_placeholders: param
    .hash("Headers whose values hold placeholders.")
    .map(readHeaders)
    .default("{}")
    .secret(),
  open_timeout: param.duration("The time allowed for connecting.").default(10),
  read_timeout: param.duration("The time allowed for sending a request and reading its answer.").default(60),
  request_limit_size: param.size("A chunk larger than this, as MessagePack, goes in several requests.").default("8m"),
  retryable_response_codes: param
    .list(
      "If given, only these statuses are retried. By default all are, bar 400, 413 and 422, which narrow down to the guilty events.",
    )
    .map((codes) => codes.map(Number))
    .optional(),
  error_response_as_unrecoverable: param
    .boolean("If false, events whose request gets a status that is not retried are discarded.")
    .default(true),
  auth: param
    .section("Credentials.", {
      method: param.choice("The scheme.", ["basic", "aws_sigv4"]).default("basic"),
      username: param.string("The user's name.").default(""),
      password: param.string("The password.").default("").secret(),
      aws_service: param.stated("For `aws_sigv4`, the service, such as `osis`. The AWS SDK's chain gives the key."),
      aws_region: param.stated("Its region."),
      aws_role_arn: param.stated("A role to assume first."),
    })
    .optional(),
  tls_verify_mode: param.choice("Whether the server's certificate is verified.", ["peer", "none"]).default("peer"),
  tls_ca_cert_path: param.name("The authorities to trust, in place of the usual ones.").optional(),
  tls_client_cert_path: param.name("A client certificate.").optional(),
  tls_private_key_path: param.name("Its key.").optional(),
  tls_private_key_passphrase: param.string("The key's passphrase.").optional().secret(),
  tls_version: tlsVersion("The lowest version.").default("TLSv1_2"),
  tls_ciphers: param.name("An OpenSSL cipher list.").optional(),
  reuse_connections: param.ignored("Connections are always reused."),
  ssl_timeout: param.ignored("`open_timeout` covers the handshake."),
};

function writeLines(chunk: Chunk, formatter: Formatter, out: Writer): void {
  chunk.forEach((event) => formatter.format(event, out), out);
}

function writeArray(chunk: Chunk, formatter: Formatter, out: Writer): void {
  chunk.forEach((event) => {
    out.text(out.length === 0 ? "[" : ",");
    formatter.format(event, out);
  }, out);
  if (out.length > 0) out.text("]");
}

function fixedHeaders(settings: Settings<typeof params>, url: UrlTemplate): Record<string, string> {
  const { auth, content_type, json_array, format, compress } = settings;
  const credentials = auth?.method === "aws_sigv4" ? undefined : (auth ?? url.credentials);
  return {
    "content-type": content_type ?? (json_array ? "application/json" : format.contentType),
    ...(compress === "gzip" && { "content-encoding": "gzip" }),
    ...(credentials && { authorization: basicAuth(credentials.username, credentials.password) }),
    ...Object.fromEntries(settings.headers),
  };
}

async function signerOf({ auth }: Settings<typeof params>): Promise<RequestSigner | undefined> {
  if (auth?.method !== "aws_sigv4") return undefined;
  const { aws_service: service, aws_region: region, aws_role_arn: arn } = auth;
  if (!service || !region) throw new SettingError("method", "aws_sigv4 needs aws_service and aws_region");
  const { credentialsFrom, requestSigner } = await loadAws();
  const own = credentialsFrom.chain(region);
  return requestSigner(
    service,
    region,
    arn ? credentialsFrom.assumedRole({ arn, sessionName: "fluentd", region }, own) : own,
  );
}

const tlsOf = (settings: Settings<typeof params>) => ({
  verify: settings.tls_verify_mode === "peer",
  caPaths: [settings.tls_ca_cert_path],
  certPath: settings.tls_client_cert_path,
  keyPath: settings.tls_private_key_path,
  passphrase: settings.tls_private_key_passphrase,
  minVersion: settings.tls_version,
  ciphers: settings.tls_ciphers,
});

export default defineOutput({
  type: "http",
  summary: "Sends events to an HTTP endpoint.",
  params,
  buffer: {},
  async open(settings, { chunkKeys, counters, log }) {
    const { format, json_array, retryable_response_codes: retried } = settings;
    if (json_array && format.contentType !== "application/x-ndjson")
      throw new SettingError("json_array", "json_array needs the json formatter", "remove one of the two");
    const url = new UrlTemplate("endpoint", settings.endpoint, settings.allowed_hosts);
    const headers = fixedHeaders(settings, url);
    const sign = await signerOf(settings);
    const varying = settings.headers_from_placeholders.map(
      ([name, text]) => [name, new Template(text, chunkKeys)] as const,
    );
    const compress = settings.compress === "gzip" ? compressor("gzip") : undefined;
    const client = new HttpClient({
      connectTimeout: [settings.open_timeout, "open_timeout"],
      answerTimeout: [settings.read_timeout, "read_timeout"],
      proxy: settings.proxy,
      tls: clientTls(tlsOf(settings), log),
    });
    const kindOf = (status: number) => {
      if (!retried) return failureKind(status);
      return retried.includes(status) ? "retry" : failureKind(status) === "retry" ? "hopeless" : failureKind(status);
    };
    return {
      identity: url.identity,
      fluentd: { jsonArray: json_array },
      writeLimit: settings.request_limit_size,
      async write(chunk) {
        const body = new Writer(chunk.size * 1.25);
        (json_array ? writeArray : writeLines)(chunk, format, body);
        if (body.length === 0) return;
        const request = {
          url: url.expand(chunk),
          method: settings.http_method.toUpperCase(),
          headers: {
            // Quoted, as the header is a structured field.
            "idempotency-key": `"${chunk.id}"`,
            ...headers,
            ...Object.fromEntries(varying.map(([name, value]) => [name, value.expand(chunk, escapeHeader)])),
          },
          body: compress ? await compress(body.content) : body.content,
          signal: chunk.signal,
        };
        const response = await client.request(sign ? await sign(request) : request);
        body.release();
        if (isSuccess(response)) return;
        const failure = httpFailure(response, kindOf(response.status));
        if (settings.error_response_as_unrecoverable || failure.kind === "retry" || failure.kind === "too-large")
          throw failure;
        counters.drop("error_response", chunk.count);
        log.warnRarely("events are discarded, as error_response_as_unrecoverable is false", {
          events: chunk.count,
          error: failure.message,
        });
      },
      close: () => client.close(),
    };
  },
});
