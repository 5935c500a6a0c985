import Koa from "koa";
import {
  auth,
  authSections,
  BadInput,
  compressor,
  defineOutput,
  HttpServer,
  loadMetrics,
  messageOf,
  param,
  serverParams,
  Writer,
} from "../../../lib/index.ts";
import { Registry } from "./registry.ts";

function readAddress(text: string): { bind: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(text) ?? [];
  if (!(Number(port) <= 65_535)) throw new BadInput("it must be a host and a port, as in 0.0.0.0:9598");
  return { bind: bracketed ?? plain ?? "", port: Number(port) };
}

const numbers = (description: string, least: number, most: number) =>
  param.list(description).map((texts) => {
    const all = [...new Set(texts.map((text) => Number(text || Number.NaN)))];
    if (all.every((number) => number >= least && number <= most)) return all.sort((a, b) => a - b);
    throw new BadInput(`each must be a number from ${least} to ${most}`);
  });

export default defineOutput({
  type: "prometheus_exporter",
  summary: "Keeps the latest value of each metric's series, for Prometheus to scrape at `/metrics`.",
  params: {
    ...serverParams(9598),
    address: param
      .custom("address", "`bind` and `port` in one. Each further worker takes the next port.", readAddress)
      .optional(),
    auth: authSections,
    default_namespace: param.stated("Goes before the name of a metric that has no namespace."),
    buckets: numbers("The upper limits for a distribution that becomes a histogram.", -Infinity, Infinity).default(
      "0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10",
    ),
    quantiles: numbers("The quantiles for one that becomes a summary.", 0, 1).default("0.5, 0.75, 0.9, 0.95, 0.99"),
    distributions_as_summaries: param.boolean("Makes a summary of every distribution.").default(false),
    flush_period_secs: param
      .duration("A series that gets no metric for this long is removed; 0 for never.")
      .default(60),
    suppress_timestamp: param.boolean("Leaves out the `timestamp` of absolute metrics.").default(false),
    max_held_size: param
      .size("About how much memory the series may take. Beyond that, the oldest are removed.")
      .default("64m"),
  },
  async open(settings, context) {
    const { exposition } = await loadMetrics();
    const registry = new Registry(settings, context);
    const gzip = compressor("gzip", 1);
    const app = new Koa();
    if (settings.auth.length > 0) app.use(auth(settings.auth, context.log, []));
    app.use(async (ctx) => {
      if (ctx.path !== "/metrics") return;
      if (ctx.method !== "GET" && ctx.method !== "HEAD") ctx.throw(405, { headers: { Allow: "GET, HEAD" } });
      const out = new Writer();
      for (const piece of registry.page()) out.text(piece);
      const page = out.finish();
      const compresses = ctx.acceptsEncodings("gzip", "identity") === "gzip";
      ctx.set({ "Content-Type": exposition.CONTENT_TYPE, "X-Content-Type-Options": "nosniff" });
      if (compresses) ctx.set("Content-Encoding", "gzip");
      ctx.body = compresses ? await gzip(page) : page;
    });
    // On a shared port, each scrape would see the totals of another worker.
    const { bind, port } = settings.address ?? settings;
    const server = new HttpServer({ ...settings, bind, port: port + context.workerIndex }, context.log, app);
    return {
      start: () => server.start(),
      close: () => server.close(),
      emit(batches) {
        for (const batch of batches) {
          batch.forEach((event) => {
            try {
              registry.add(event);
            } catch (error) {
              context.reject(event, messageOf(error));
            }
          });
        }
        return undefined;
      },
    };
  },
});
