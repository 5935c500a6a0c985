// Stand-ins for AWS on loopback.
import { createHash, createHmac } from "node:crypto";
import { onTestFinished, vi } from "vitest";
import { httpReceiver } from "./peers.js";
import { scratchFolder } from "./scratch.js";

/** Leaves the SDK nothing of the machine's own to find, and nowhere to go but `url`. */
export function isolateAws(url, env = {}) {
  const nowhere = `${scratchFolder()}/none`;
  for (const name of Object.keys(process.env)) if (/^AWS_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  const all = {
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_EC2_METADATA_SERVICE_ENDPOINT: url,
    AWS_ENDPOINT_URL: url,
    AWS_CONFIG_FILE: nowhere,
    AWS_SHARED_CREDENTIALS_FILE: nowhere,
    ...env,
  };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** Grants every role the key `ROLEKEY` with the secret `role-secret`. `asked()` gives each request's form. */
export async function tokenService() {
  const formOf = ({ body }) => Object.fromEntries(new URLSearchParams(body));
  const service = await httpReceiver((request) => {
    const { Action } = formOf(request);
    const credentials = `<AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>role-secret</SecretAccessKey>
      <SessionToken>role-token</SessionToken><Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration>`;
    const body = `<${Action}Response><${Action}Result><Credentials>${credentials}</Credentials></${Action}Result></${Action}Response>`;
    return { status: 200, body };
  });
  return { ...service, asked: () => service.requests.map(formOf) };
}

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const encode = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);

/** Checks a received request as AWS's documentation of Signature Version 4 says to. Gives its `key/region/service`. */
export function signerOf({ method, url, headers, raw }, secret) {
  const [, key, scope, names, signature] = /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
    headers.authorization,
  );
  const { pathname, searchParams } = new URL(url, "http://any");
  const canonical = [
    method,
    pathname.split("/").map(encode).join("/"),
    Array.from(searchParams, (pair) => pair.map(encode).join("="))
      .sort()
      .join("&"),
    names
      .split(";")
      .map((name) => `${name}:${headers[name]}\n`)
      .join(""),
    names,
    sha256(raw),
  ];
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical.join("\n"))].join("\n");
  const parts = scope.split("/");
  const expected = [...parts, text].reduce(
    (key, part) => createHmac("sha256", key).update(part).digest(),
    `AWS4${secret}`,
  );
  return expected.toString("hex") === signature ? [key, parts[1], parts[2]].join("/") : "a wrong signature";
}

/**
 * Enough of S3 for single writes to the bucket `logs`. `objects` maps a key to the request that wrote it.
 * `interfere(request, serve)` may answer in its place.
 */
export async function objectStore(options) {
  const objects = new Map();
  const serve = (request) => {
    const key = decodeURIComponent(request.url.replace(/^\/logs\/?|\?.*/g, ""));
    const stored = objects.get(key);
    if (key === "") return 200;
    if (request.method === "HEAD")
      return stored
        ? { status: 200, headers: { "x-amz-meta-router-chunk": stored.headers["x-amz-meta-router-chunk"] } }
        : 404;
    if (stored && request.headers["if-none-match"] === "*") return 412;
    objects.set(key, request);
    return 200;
  };
  const receiver = await httpReceiver((request) => store.interfere(request, serve), options);
  isolateAws(receiver.url);
  const store = {
    ...receiver,
    objects,
    interfere: (request) => serve(request),
    settings: `s3_bucket logs\ns3_endpoint ${receiver.url}\naws_key_id KEY\naws_sec_key secret`,
  };
  return store;
}
