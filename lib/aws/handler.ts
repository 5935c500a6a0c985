import { buildQueryString, HttpResponse } from "@smithy/core/protocols";
import type { HttpHandlerOptions, HttpRequest } from "@smithy/types";
import type { HttpClient } from "../net/http-client.ts";

/** Sends an SDK client's requests through ours, so that proxies, TLS and time-outs work as for any other output. */
export function sdkHandler(client: HttpClient) {
  return {
    async handle(request: HttpRequest, { abortSignal }: HttpHandlerOptions = {}) {
      const { protocol, hostname, port, path, query = {}, method, headers, body } = request;
      const search = buildQueryString(query);
      const signal = abortSignal as AbortSignal | undefined;
      signal?.throwIfAborted();
      const answer = await client
        .request({
          url: `${protocol}//${hostname}${port ? `:${port}` : ""}`,
          path: search ? `${path}?${search}` : path,
          method,
          headers,
          body,
          signal,
        })
        .catch((error) => {
          // The mark by which the SDK knows that it may try again.
          throw signal?.aborted ? error : Object.assign(error, { $retryable: {} });
        });
      const answerHeaders = Object.entries(answer.headers).map(([name, value]) => [name, String(value)]);
      return {
        response: new HttpResponse({
          statusCode: answer.status,
          headers: Object.fromEntries(answerHeaders),
          body: answer.body,
        }),
      };
    },
  };
}
