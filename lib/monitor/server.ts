// What the `prometheus` and `monitor_agent` sources share: a read-only server with `/healthz` and `/readyz`.
import Koa from "koa";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { auth, authSections } from "../net/http-auth.ts";
import { HttpServer } from "../net/http-server.ts";
import { serverParams } from "../net/tcp-server.ts";
import type { Context } from "../plugin/context.ts";
import { problemsOf } from "./health.ts";

export function monitoringParams(port: number, bind: string) {
  return {
    ...serverParams(port),
    port: param.port("The port to listen on. Each worker adds its id to it.").default(port),
    bind: param
      .name("The address to listen on.")
      .map((text) => text.replace(/^\[(.*)\]$/, "$1"))
      .default(bind),
    auth: authSections,
    unhealthy_after: param.duration("`/healthz` fails once an output has been failing for this long.").default(60),
  };
}

export type Page = (ctx: Koa.Context) => Promise<void> | void;

export async function monitoringServer(
  settings: Settings<ReturnType<typeof monitoringParams>>,
  context: Context,
  ownPages: Readonly<Record<string, Page>>,
): Promise<HttpServer> {
  const monitor = await context.monitor();
  const verdict =
    (onlyRefusals: boolean): Page =>
    async (ctx) => {
      const all = problemsOf(await monitor.overview(), settings.unhealthy_after);
      const problems = all.filter((problem) => problem.refusesEvents || !onlyRefusals).map(({ message }) => message);
      ctx.status = problems.length > 0 ? 503 : 200;
      ctx.body = { ok: problems.length === 0, problems };
    };
  const pages = new Map(Object.entries({ "/healthz": verdict(false), "/readyz": verdict(true), ...ownPages }));
  const app = new Koa();
  if (settings.auth.length > 0) app.use(auth(settings.auth, context.log, []));
  app.use(async (ctx) => {
    const page = pages.get(ctx.path);
    ctx.set({ "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store" });
    if (!page) Object.assign(ctx, { status: 404, body: { message: "Not found", paths: [...pages.keys()] } });
    else if (ctx.method === "GET" || ctx.method === "HEAD") await page(ctx);
    else ctx.throw(405, { headers: { Allow: "GET, HEAD" } });
  });
  return new HttpServer({ ...settings, port: settings.port + context.workerId }, context.log, app);
}
