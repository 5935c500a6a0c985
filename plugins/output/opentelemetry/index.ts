import {
  basicAuth,
  type Context,
  clientTls,
  compressor,
  defineOutput,
  HttpClient,
  type HttpResponse,
  httpFailure,
  isSuccess,
  loadOtlp,
  param,
  readHeaders,
  Template,
  UrlTemplate,
} from "../../../lib/index.ts";
import { LogsRequest } from "./request.ts";

const { CONTENT_TYPES, decode, encode, toNumber } = await loadOtlp();

/** Undefined if the body is not that message: a proxy, say, may have answered. */
function answerIn<Name extends "LogsResponse" | "Status">(name: Name, { headers, body }: HttpResponse) {
  try {
    return decode(name, String(headers["content-type"]).includes("protobuf") ? "protobuf" : "json", body);
  } catch {
    return undefined;
  }
}

/** The server does not say which records it has rejected, and OTLP forbids sending the request again. */
function noteRejections(response: HttpResponse, { counters, log }: Context): void {
  const partial = answerIn("LogsResponse", response)?.partialSuccess;
  if (!partial) return;
  const rejected = toNumber(partial.rejectedLogRecords);
  if (rejected > 0) counters.drop("rejected by the server", rejected);
  if (rejected > 0 || partial.errorMessage)
    log.warnRarely("the server reports a partial success", { rejected, reason: partial.errorMessage.slice(0, 500) });
}

export default defineOutput({
  type: "opentelemetry",
  summary: "Sends events as OTLP log records over HTTP.",
  params: {
    endpoint: param.string("The URL. One without a path gets `/v1/logs`.").alias("uri").secret(),
    allowed_hosts: param.list("The hosts that a placeholder in the URL's host may lead to.").default(""),
    encoding: param.choice("The body's form.", ["protobuf", "json"]).default("protobuf"),
    compress: param.choice("Compresses the body.", ["text", "gzip"]).default("text"),
    headers: param.hash("Headers to add, such as `Authorization`.").map(readHeaders).default("{}").secret(),
    resources: param.hash("Resource attributes, such as `service.name`. A record's own `resources` win.").default("{}"),
    tls_ca_cert_path: param.stated("The authorities to trust, in place of the usual ones."),
    tls_client_cert_path: param.stated("A certificate to present."),
    tls_private_key_path: param.stated("Its key."),
    tls_verify_mode: param.choice("Whether the server's certificate is verified.", ["peer", "none"]).default("peer"),
    request_timeout: param.duration("The time allowed for a request and its answer.").default(60),
    request_limit_size: param
      .size("A chunk larger than this, as MessagePack, goes in several requests.")
      .default("512k"),
  },
  buffer: {},
  open(settings, context) {
    const { encoding, request_timeout: timeout } = settings;
    const endpoint = settings.endpoint.replace(/^(\w+:\/\/[^/?#]+)\/?(?=$|\?)/, "$1/v1/logs");
    const url = new UrlTemplate("endpoint", new Template(endpoint, context.chunkKeys), settings.allowed_hosts);
    const compress = settings.compress === "gzip" ? compressor("gzip") : undefined;
    const headers = {
      "content-type": CONTENT_TYPES[encoding],
      ...(compress && { "content-encoding": "gzip" }),
      ...(url.credentials && { authorization: basicAuth(url.credentials.username, url.credentials.password) }),
      ...Object.fromEntries(settings.headers),
    };
    const { tls_ca_cert_path: caPath, tls_client_cert_path: certPath, tls_private_key_path: keyPath } = settings;
    const client = new HttpClient({
      connectTimeout: [Math.min(10, timeout), "request_timeout"],
      answerTimeout: [timeout, "request_timeout"],
      tls: clientTls(
        { verify: settings.tls_verify_mode === "peer", caPaths: [caPath], certPath, keyPath },
        context.log,
      ),
    });
    return {
      identity: url.identity,
      writeLimit: settings.request_limit_size,
      async write(chunk) {
        const request = new LogsRequest(settings.resources);
        chunk.forEach((event) => request.add(event));
        if (request.isEmpty) return;
        const bytes = encode("LogsRequest", encoding, request.message);
        const body = compress ? await compress(bytes) : bytes;
        const response = await client.request({
          url: url.expand(chunk),
          method: "POST",
          headers,
          body,
          signal: chunk.signal,
        });
        if (isSuccess(response)) return noteRejections(response, context);
        const message = answerIn("Status", response)?.message;
        throw httpFailure(message ? { ...response, body: Buffer.from(message) } : response);
      },
      close: () => client.close(),
    };
  },
});
