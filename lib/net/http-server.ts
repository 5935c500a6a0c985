import http from "node:http";
import type Koa from "koa";
import { noteGarbage } from "../base/garbage.ts";
import type { Log } from "../base/log.ts";
import { milliseconds } from "../base/waiting.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";
import { decompress, TooLarge } from "./compression.ts";
import { TcpServer, type TcpSettings } from "./tcp-server.ts";

/** How long requests under way may take once the server is closing. */
const GRACE_MS = 3000;

type Middleware = (ctx: Koa.Context) => Promise<unknown>;

/**
 * koa watches each response's socket for its end, which is a tenth of all that a small request costs. Here it does so
 * only where it has an answer to write: not for a middleware that has answered by itself, with `ctx.respond = false`.
 */
function leanCallback(app: Koa): http.RequestListener {
  const inner = app as Koa & { handleRequest(ctx: Koa.Context, middleware: Middleware): void };
  const respond = inner.handleRequest.bind(app);
  inner.handleRequest = (ctx, middleware) => {
    ctx.res.statusCode = 404;
    const work = middleware(ctx);
    const finish = () => {
      if (ctx.respond === false && ctx.res.writableEnded) return;
      const { statusCode } = ctx.res;
      respond(ctx, () => {
        ctx.res.statusCode = statusCode;
        return work;
      });
    };
    work.then(finish, finish);
  };
  return app.callback();
}

/** Serves a koa application on a listener of the router's. */
export class HttpServer {
  private readonly tcp: TcpServer;
  private readonly server: http.Server;

  constructor(settings: TcpSettings & { readonly keepalive_timeout?: number }, log: Log, app: Koa) {
    app.on("error", (error) => log.debug("a request failed", { error: messageOf(error) }));
    const options = { keepAliveTimeout: milliseconds(settings.keepalive_timeout ?? 10), requireHostHeader: false };
    this.server = http.createServer(options, leanCallback(app));
    // A client may end its half of the connection after its request, and still wait for the answer.
    Object.assign(this.server, { httpAllowHalfOpen: true });
    this.tcp = new TcpServer(settings, log, (socket) => {
      this.server.emit("connection", socket);
      // Node's own time-out begins only after the first answer.
      const closeIfSilent = () => options.keepAliveTimeout > 0 && socket.bytesRead === 0 && socket.destroy();
      const timer = setTimeout(closeIfSilent, options.keepAliveTimeout);
      return new Promise((resolve) => socket.once("close", resolve).resume()).then(() => clearTimeout(timer));
    });
  }

  start(): Promise<void> {
    // Node begins to track connections, and to time slow requests out, on this event.
    this.server.emit("listening");
    return this.tcp.start();
  }

  async close(): Promise<void> {
    const { server } = this;
    const closeIdle = setInterval(() => server.closeIdleConnections(), 10);
    const closeAll = setTimeout(() => server.closeAllConnections(), GRACE_MS);
    server.maxRequestsPerSocket = 1;
    await this.tcp.close();
    clearInterval(closeIdle);
    clearTimeout(closeAll);
    server.close();
  }
}

export interface BodyLimits {
  readonly body_size_limit: number;
  readonly decompression_size_limit: number;
}

/** The whole body, decompressed. Rejects with `TooLarge` as soon as a limit is passed, and else with `BadInput`. */
export function readBody(request: http.IncomingMessage, limits: BodyLimits): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const { body_size_limit, decompression_size_limit } = limits;
    const { "content-encoding": encoding = "identity", "content-length": length } = request.headers;
    const chunks: Buffer[] = [];
    const refuse = () => reject(new TooLarge(`the body is over body_size_limit (${body_size_limit} bytes)`));
    let size = 0;
    if (Number(length) > body_size_limit) return refuse();
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      noteGarbage(chunk.length);
      if (size <= body_size_limit) chunks.push(chunk);
      else refuse();
    });
    request.on("end", () => {
      if (size > body_size_limit) return;
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      resolve(encoding === "identity" ? body : decompress(encoding.toLowerCase(), body, decompression_size_limit));
    });
    request.on("error", () => reject(new BadInput("the request was cut off")));
  });
}
