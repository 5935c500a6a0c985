import { Sha256 } from "@smithy/core/checksum";
import { buildQueryString } from "@smithy/core/protocols";
import { SignatureV4 } from "@smithy/signature-v4";
import type { HttpRequest } from "../net/http-client.ts";
import type { Credentials } from "./credentials.ts";

/** Gives the request with Signature Version 4 headers added. Sign last: its URL, headers and body must not change after. */
export type RequestSigner = (request: HttpRequest) => Promise<HttpRequest>;

export function requestSigner(service: string, region: string, credentials: Credentials): RequestSigner {
  // S3 alone signs a path as it is sent. Every other service encodes it a second time.
  const signer = new SignatureV4({ service, region, credentials, sha256: Sha256, uriEscapePath: service !== "s3" });
  return async (request) => {
    const { protocol, host, hostname, pathname, searchParams } = new URL(request.url);
    const { headers } = await signer.sign({
      method: request.method,
      protocol,
      hostname,
      path: pathname,
      query: Object.fromEntries(Array.from(searchParams.keys(), (name) => [name, searchParams.getAll(name)])),
      headers: { host, ...request.headers },
      body: request.body,
    });
    return { ...request, headers };
  };
}

/** Makes the tokens that Amazon MSK takes over SASL/OAUTHBEARER: each is a signed URL, in Base64. */
export function mskTokens(region: string, credentials: Credentials): () => Promise<string> {
  const signer = new SignatureV4({ service: "kafka-cluster", region, credentials, sha256: Sha256 });
  const hostname = `kafka.${region}.amazonaws.com`;
  const request = { method: "GET", protocol: "https:", hostname, path: "/", headers: { host: hostname } };
  return async () => {
    const { query } = await signer.presign(
      { ...request, query: { Action: "kafka-cluster:Connect" } },
      { expiresIn: 900 },
    );
    return Buffer.from(`https://${hostname}/?${buildQueryString({ ...query, "User-Agent": "router" })}`).toString(
      "base64url",
    );
  };
}
