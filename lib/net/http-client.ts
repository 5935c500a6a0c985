import type { Readable } from "node:stream";
import type { ConnectionOptions } from "node:tls";
import type { Dispatcher } from "undici";
import { ignore } from "../base/waiting.ts";
import { type FailureKind, WriteFailure } from "../buffer/chunk.ts";
import { messageOf } from "../event/bad-input.ts";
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

/** Pooled connections, with a time-out on connecting, on sending and waiting, and on reading the answer. */
export class HttpClient {
  private dispatcher: Promise<Dispatcher> | undefined;
  private tls: ConnectionOptions | undefined;

  constructor(private readonly options: HttpClientOptions) {}

  /** Renewed certificates get a new pool, and the old one ends with its last request. */
  private pool(secure: boolean): Promise<Dispatcher> {
    const tls = secure ? this.options.tls?.current : this.tls;
    if (this.dispatcher && tls === this.tls) return this.dispatcher;
    this.dispatcher?.then((old) => old.close()).catch(ignore);
    this.tls = tls;
    this.dispatcher = this.open(tls);
    return this.dispatcher;
  }

  private async open(tls: ConnectionOptions | undefined): Promise<Dispatcher> {
    const { Agent, EnvHttpProxyAgent, ProxyAgent } = await import("undici");
    const { connectTimeout, proxy } = this.options;
    const connect = { ...tls, timeout: connectTimeout[0] * 1000 };
    // The answer's time-out is a deadline for the whole exchange, which a trickle of bytes cannot put off.
    const options = {
      connect,
      requestTls: connect,
      headersTimeout: 0,
      bodyTimeout: 0,
      maxResponseSize: LARGEST_ANSWER,
    };
    if (proxy) return new ProxyAgent({ ...options, uri: proxy, proxyTunnel: false });
    const viaProxy = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
    return viaProxy ? new EnvHttpProxyAgent({ ...options, proxyTunnel: false }) : new Agent(options);
  }

  /** Resolves with any answer, whatever its status. Redirects are not followed. */
  async request({ url, signal, ...request }: HttpRequest): Promise<HttpResponse> {
    const { origin, pathname, search } = new URL(url);
    const { connectTimeout, answerTimeout } = this.options;
    const timedOut = (what: string, [seconds, setting]: typeof answerTimeout) =>
      new Error(`timed out after ${seconds} s ${what} ${origin}; ${setting} sets this`);
    const dispatcher = await this.pool(origin.startsWith("https:"));
    const aborter = new AbortController();
    const abort = () => aborter.abort(signal?.reason);
    const timer = setTimeout(() => aborter.abort(timedOut("waiting for", answerTimeout)), answerTimeout[0] * 1000);
    signal?.addEventListener("abort", abort);
    try {
      const { statusCode, headers, body } = await dispatcher.request({
        ...request,
        origin,
        path: request.path ?? pathname + search,
        signal: aborter.signal,
      });
      return { status: statusCode, headers, body: Buffer.from(await body.arrayBuffer()) };
    } catch (error) {
      if (aborter.signal.aborted) throw aborter.signal.reason;
      if ((error as NodeJS.ErrnoException).code === "UND_ERR_CONNECT_TIMEOUT")
        throw timedOut("connecting to", connectTimeout);
      throw new Error(`no answer from ${origin}: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** For an answer that goes on and on. Only `signal` limits how long. */
  async stream({ url, ...request }: HttpRequest): Promise<{ status: number; body: Readable }> {
    const { origin, pathname, search } = new URL(url);
    const dispatcher = await this.pool(origin.startsWith("https:"));
    const { statusCode, body } = await dispatcher.request({ ...request, origin, path: pathname + search });
    return { status: statusCode, body };
  }

  async close(): Promise<void> {
    await (await this.dispatcher)?.destroy();
  }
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
