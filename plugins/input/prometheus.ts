import type Koa from "koa";
import {
  BadInput,
  compressor,
  defineInput,
  loadMetrics,
  loadMonitoring,
  param,
  SettingError,
} from "../../lib/index.ts";

const { mergeFamilies, monitoringParams, monitoringServer, routerFamilies } = await loadMonitoring();
const { exposition } = await loadMetrics();

const pathParam = (description: string) =>
  param.name(description).map((path) => {
    if (path.startsWith("/")) return path;
    throw new BadInput("a path starts with /");
  });

export default defineInput({
  type: "prometheus",
  summary: "Serves the router's metrics, and those of the other `prometheus` plugins, with `/healthz` and `/readyz`.",
  params: {
    ...monitoringParams(24_231, "127.0.0.1"),
    metrics_path: pathParam("Serves this worker's metrics. The first worker adds the router's own.").default(
      "/metrics",
    ),
    aggregated_metrics_path: pathParam("Serves the metrics of all workers.").default("/aggregated_metrics"),
    content_encoding: param
      .choice("Compresses for a client that accepts it.", ["identity", "gzip"])
      .default("identity"),
    ssl: param.section("The older spelling of `<transport tls>`.", {
      enable: param.boolean("Serves HTTPS.").default(false),
      certificate_path: param.name("The certificate. Without one, a self-signed one is made.").optional(),
      private_key_path: param.name("Its key.").optional(),
      ca_path: param.name("As in `<transport tls>`.").optional(),
      extra_conf: param.string("Refused: it holds options of Ruby's web server.").secret().optional(),
    }),
    ignore_error_log_interval: param.ignored("Repeated warnings are always held back."),
  },
  async open(settings, context) {
    const { enable, certificate_path: cert_path, private_key_path, ca_path, extra_conf } = settings.ssl;
    if (extra_conf) throw new SettingError("extra_conf", "extra_conf is for Ruby's web server", "use <transport tls>");
    const tls = enable && { protocol: "tls" as const, cert_path, private_key_path, ca_path, insecure: !cert_path };
    const monitor = await context.monitor();
    const gzip = compressor("gzip", 1);
    const page = (aggregated: boolean) => async (ctx: Koa.Context) => {
      // The sums are on one port only, so that scraping every worker counts nothing twice.
      const overview = aggregated || context.workerIndex === 0 ? await monitor.overview() : undefined;
      const workers = (overview?.workers ?? [monitor.snapshot()]).filter(
        ({ workerId }) => aggregated || workerId === context.workerId,
      );
      const families = [
        ...(overview ? routerFamilies(overview, settings.unhealthy_after) : []),
        ...workers.flatMap((worker) => worker.families),
      ];
      const text = Buffer.from([...exposition.write(mergeFamilies(families, context.log))].join(""));
      const compresses = settings.content_encoding === "gzip" && ctx.acceptsEncodings("gzip", "identity") === "gzip";
      ctx.set({ "Content-Type": exposition.CONTENT_TYPE, ...(compresses && { "Content-Encoding": "gzip" }) });
      ctx.body = compresses ? await gzip(text) : text;
    };
    return monitoringServer({ ...settings, transport: { ...settings.transport, ...tls } }, context, {
      [settings.metrics_path]: page(false),
      [settings.aggregated_metrics_path]: page(true),
    });
  },
});
