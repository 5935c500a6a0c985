import { Sha256 } from "@smithy/core/checksum";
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
