import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import { noteGarbage } from "../base/garbage.ts";
import { ignore, milliseconds } from "../base/waiting.ts";
import { type FailureKind, WriteFailure } from "../buffer/chunk.ts";
import { messageOf } from "../event/bad-input.ts";
import { HttpAgents } from "./http-agents.ts";
import type { ClientTls } from "./tls-client.ts";

export interface HttpClientOptions {
  /** In seconds, with the names of the settings that a message about a time-out should point to. */
  readonly connectTimeout: readonly [seconds: number, setting: string];
  readonly answerTimeout: readonly [seconds: number, setting: string];
  /** By default, `http_proxy`, `https_proxy` and `no_proxy` in the environment decide. */
  readonly proxy?: string | undefined;
  /** By default, servers are verified against the usual authorities. */
  readonly tls?: ClientTls | undefined;
}

export interface HttpRequest {
  readonly url: string | URL;
  /** Sent in place of the URL's path and query, where `.` and `..` in them must not be resolved. */
  readonly path?: string;
  readonly method: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array | string;
  readonly signal?: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Buffer;
}

const LARGEST_ANSWER = 64 << 20;

type Timeout = HttpClientOptions["connectTimeout"];

class TimedOut extends Error {}

/** Ends the request at a deadline, which a trickle of bytes cannot put off. Returns the function that calls that off. */
function limitTime(request: http.ClientRequest, [seconds, setting]: Timeout, doing: string): () => void {
  const expire = () => request.destroy(new TimedOut(`timed out after ${seconds} s ${doing}; ${setting} sets this`));
  const timer = setTimeout(expire, milliseconds(seconds));
  request.once("close", () => clearTimeout(timer));
  return () => clearTimeout(timer);
}

/**
 * Pooled connections, with time-outs on connecting and on the whole exchange. It is built on `node:http`, as undici's
 * WebAssembly parser takes 45 MB and a fifth of a CPU-second to get going.
 */
export class HttpClient {
  private agents: HttpAgents | undefined;

  constructor(private readonly options: HttpClientOptions) {}

  private async send(url: URL, { method, headers, body, signal, path }: HttpRequest): Promise<http.ClientRequest> {
    const secure = url.protocol === "https:";
    const tls = secure ? this.options.tls?.current : this.agents?.tls;
    // Renewed certificates get new pools. The old connections end as they fall idle.
    if (!this.agents || this.agents.tls !== tls) this.agents = new HttpAgents(this.options.proxy, tls);
    const agent = await this.agents.for(url);
    const options = { ...tls, agent, method, headers, signal, path: path ?? url.pathname + url.search };
    const request = (secure ? https : http).request(url.origin, options as https.RequestOptions);
    const connected = limitTime(request, this.options.connectTimeout, `connecting to ${url.origin}`);
    request.once("response", connected).once("socket", (socket) => {
      if (socket.connecting) socket.once(secure ? "secureConnect" : "connect", connected);
      else connected();
    });
    return request.on("error", ignore).end(body);
  }

  /** Resolves with any answer, whatever its status. Redirects are not followed. */
  async request(asked: HttpRequest): Promise<HttpResponse> {
    const url = new URL(asked.url);
    const request = await this.send(url, asked);
    let failure: unknown;
    request.once("error", (error) => {
      failure = error;
    });
    limitTime(request, this.options.answerTimeout, `waiting for ${url.origin}`);
    try {
      const [response] = (await once(request, "response")) as [http.IncomingMessage];
      return { status: response.statusCode ?? 0, headers: response.headers, body: await readAnswer(response) };
    } catch (error) {
      throw failure instanceof TimedOut
        ? failure
        : new Error(`no answer from ${url.origin}: ${messageOf(failure ?? error)}`);
    } finally {
      // After an early answer, the caller's body must not go on being read.
      if (!request.writableFinished) request.destroy();
    }
  }

  /** For an answer that goes on and on. Only `signal` limits how long. */
  async stream(asked: HttpRequest): Promise<{ status: number; body: Readable }> {
    const request = await this.send(new URL(asked.url), asked);
    const [body] = (await once(request, "response")) as [http.IncomingMessage];
    return { status: body.statusCode ?? 0, body };
  }

  async close(): Promise<void> {
    await this.agents?.close();
  }
}

async function readAnswer(response: http.IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > LARGEST_ANSWER) throw new Error(`the answer is over ${LARGEST_ANSWER} bytes`);
    chunks.push(chunk);
  }
  noteGarbage(size * 2);
  return Buffer.concat(chunks);
}

export const isSuccess = ({ status }: HttpResponse): boolean => status >= 200 && status < 300;

/** 400 and 422 are about the events, and 413 about their number. Anything else may be mended at the other end. */
export function failureKind(status: number): FailureKind {
  return status === 413 ? "too-large" : status === 400 || status === 422 ? "refused" : "retry";
}

/** What to throw from `write` for an answer that is no success. */
export function httpFailure({ status, headers, body }: HttpResponse, kind = failureKind(status)): WriteFailure {
  const wait = String(headers["retry-after"] ?? "");
  const retryAfter = /^\d+$/.test(wait) ? Number(wait) : (Date.parse(wait) - Date.now()) / 1000;
  return new WriteFailure(
    kind,
    `the server answered ${status} ${body.toString("utf8", 0, 500)}`.trim(),
    retryAfter || undefined,
  );
}

/** Whatever a header cannot carry, line breaks above all, is percent-encoded. */
export const escapeHeader = (text: string) => text.replace(/[^ -~]+/g, (run) => encodeURIComponent(run));

export function basicAuth(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}
