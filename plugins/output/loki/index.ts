import { readFile } from "node:fs/promises";
import {
  basicAuth,
  type Chunk,
  clientTls,
  compressor,
  defineOutput,
  HttpClient,
  httpFailure,
  isSuccess,
  param,
  readHeaders,
  type Settings,
  Template,
  tlsVersion,
  UrlTemplate,
  WriteFailure,
} from "../../../lib/index.ts";
import { Labels } from "./labels.ts";
import { lineWriter } from "./lines.ts";
import { Push } from "./push.ts";

const params = {
  url: param.string("Loki's URL, up to but without `/loki/api/v1/push`.").secret(),
  allowed_hosts: param.list("The hosts that a placeholder in the URL's host may lead to.").default(""),
  tenant: param.template("The tenant, sent as `X-Scope-OrgID`. It may hold placeholders.").optional(),
  username: param.stated("The user's name."),
  password: param.string("The password.").default("").secret(),
  bearer_token_file: param.stated("A file that holds a token. It is read for each request."),
  custom_headers: param.hash("Headers to add.").map(readHeaders).default("{}").secret(),
  ca_cert: param.stated("The authorities to trust, in place of the usual ones."),
  cert: param.stated("A certificate to present."),
  key: param.stated("Its key."),
  insecure_tls: param.boolean("Does not verify the server's certificate.").default(false),
  ciphers: param.stated("An OpenSSL cipher list."),
  min_version: tlsVersion("The lowest TLS version.").optional(),

  label: param
    .freeSection("Labels from the record, as `NAME ACCESSOR` or just `KEY`. Their fields leave the line.")
    .many(),
  extra_labels: param.hash("Labels for every stream.").default("{}"),
  extract_kubernetes_labels: param.boolean("Makes a label of each of `kubernetes.labels`.").default(false),
  remove_keys: param.fields("Fields to leave out of the line.").default(""),
  line_format: param.choice("How the rest of the record is written.", ["key_value", "json"]).default("key_value"),
  drop_single_key: param.boolean("If only one field is left, the line is its value.").default(false),

  compress: param.choice("Compresses the body.", ["text", "gzip"]).default("text"),
  request_timeout: param.duration("The time allowed for a request and its answer.").default(60),
  request_limit_size: param.size("A chunk larger than this, as MessagePack, goes in several requests.").default("1m"),
  include_thread_label: param.ignored("Loki has taken entries out of order since 2.4, so streams are not split."),
};

type LokiSettings = Settings<typeof params>;

/** By Loki's rules for tenant ids. Mending a name instead could put events in another tenant's hands. */
function tenantOf({ tenant }: LokiSettings, chunk: Chunk): string | undefined {
  if (!tenant?.text) return undefined;
  const id = tenant.expand(chunk, (text) => text);
  if (/^(?!\.\.?$)[\w!.*'()-]{1,150}$/.test(id)) return id;
  throw new WriteFailure(
    "hopeless",
    `the tenant ${JSON.stringify(id)} must be 1 to 150 letters, digits and ! - _ . * ' ( )`,
  );
}

async function authorizationOf(settings: LokiSettings, url: UrlTemplate): Promise<string | undefined> {
  const { username, password, bearer_token_file: file } = settings;
  const credentials = username ? { username, password } : url.credentials;
  if (credentials) return basicAuth(credentials.username, credentials.password);
  if (!file) return undefined;
  const token = (await readFile(file, "utf8")).trim();
  if (!/^[!-~]+$/.test(token)) throw new Error(`bearer_token_file ${file} must hold one token, in ASCII`);
  return `Bearer ${token}`;
}

export default defineOutput({
  type: "loki",
  summary: "Pushes events to Grafana Loki.",
  params,
  buffer: {},
  open(settings, { chunkKeys, log }) {
    const endpoint = new Template(`${settings.url.replace(/\/+$/, "")}/loki/api/v1/push`, chunkKeys);
    const url = new UrlTemplate("url", endpoint, settings.allowed_hosts);
    const labels = new Labels(settings.label, settings.extra_labels, settings.extract_kubernetes_labels);
    const writeLine = lineWriter(settings.line_format, settings.drop_single_key);
    const compress = settings.compress === "gzip" ? compressor("gzip") : undefined;
    const { ca_cert, cert: certPath, key: keyPath, ciphers, min_version: minVersion, request_timeout } = settings;
    const client = new HttpClient({
      connectTimeout: [Math.min(10, request_timeout), "request_timeout"],
      answerTimeout: [request_timeout, "request_timeout"],
      tls: clientTls(
        { verify: !settings.insecure_tls, caPaths: [ca_cert], certPath, keyPath, ciphers, minVersion },
        log,
      ),
    });
    return {
      identity: url.identity,
      writeLimit: settings.request_limit_size,
      start: () => authorizationOf(settings, url),
      async write(chunk) {
        const tenant = tenantOf(settings, chunk);
        const authorization = await authorizationOf(settings, url);
        const push = new Push(writeLine, chunk.size * 1.25);
        chunk.forEach((event, number) => {
          const stream = labels.take(event);
          for (const field of settings.remove_keys) event.delete(field);
          push.add(stream, event, number);
        });
        if (push.isEmpty) return;
        const body = push.finish();
        const response = await client.request({
          url: url.expand(chunk),
          method: "POST",
          headers: {
            "content-type": "application/json",
            ...(compress && { "content-encoding": "gzip" }),
            ...(authorization && { authorization }),
            ...(tenant && { "x-scope-orgid": tenant }),
            ...Object.fromEntries(settings.custom_headers),
          },
          body: compress ? await compress(body.content) : body.content,
          signal: chunk.signal,
        });
        if (isSuccess(response)) return body.release();
        // A request past the limit on messages between Loki's own parts is answered with a 500.
        throw httpFailure(response, response.body.includes("message larger than max") ? "too-large" : undefined);
      },
      close: () => client.close(),
    };
  },
});
