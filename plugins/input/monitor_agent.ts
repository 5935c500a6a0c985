import type Koa from "koa";
import { defineInput, loadMonitoring, now, type PluginSnapshot, param, tagMatcher } from "../../lib/index.ts";

const { flumeMetrics, fluentdInfo, monitoringParams, monitoringServer } = await loadMonitoring();

/** The plugins that the query asks for: the output that takes a `tag`, one `@id`, or one `@type`. */
function chosen(plugins: readonly PluginSnapshot[], ctx: Koa.Context): readonly PluginSnapshot[] {
  const query = new URLSearchParams(ctx.querystring);
  const tag = query.get("tag");
  const id = query.get("@id") ?? query.get("id");
  const type = query.get("@type") ?? query.get("type");
  if (tag !== null) {
    const matches = plugins.filter(({ kind, label, nested }) => kind === "output" && label === "@ROOT" && !nested);
    return matches.filter(({ pattern }) => tagMatcher(pattern)(tag)).slice(0, 1);
  }
  return plugins.filter((plugin) => (id !== null ? plugin.id === id : type === null || plugin.type === type));
}

function retryInfo({ buffer }: PluginSnapshot) {
  if (!buffer?.retry) return {};
  const { since, failures, nextTry } = buffer.retry;
  const date = (seconds: number) => new Date(seconds * 1000).toISOString().replace(/T(.{8}).*/, " $1 +0000");
  return { start: date(since), steps: failures - 1, next_time: date(nextTry) };
}

function ltsvLine(object: object): string {
  const plain = Object.entries(object).filter(([, value]) => value !== undefined && value?.constructor !== Object);
  return `${plain.map(([key, value]) => `${key}:${value ?? ""}`.replace(/[\t\r\n]/g, " ")).join("\t")}\n`;
}

export default defineInput({
  type: "monitor_agent",
  summary: "Serves every plugin's figures as Fluentd's JSON and as Flume's, with `/healthz` and `/readyz`.",
  params: {
    ...monitoringParams(24_220, "0.0.0.0"),
    tag: param.name("If set, each plugin's figures are also emitted as an event with this tag.").optional(),
    emit_interval: param.duration("How often they are emitted.").default(60),
    include_config: param
      .boolean("Adds each plugin's settings. Text that could hold a secret is hidden.")
      .default(false),
    include_retry: param.boolean("Adds each output's present run of retries.").default(false),
    include_debug_info: param.ignored("It shows Ruby's instance variables."),
  },
  async open(settings, context) {
    const { tag, emit_interval, include_config, include_retry } = settings;
    const monitor = await context.monitor();
    const describe = (ctx: Koa.Context) =>
      chosen(monitor.snapshot().plugins, ctx).map((plugin) => ({
        ...fluentdInfo(plugin),
        ...(include_config && { config: plugin.config }),
        ...(include_retry && plugin.kind === "output" && { retry: retryInfo(plugin) }),
      }));
    const setup = () => ({ pid: process.pid, ppid: process.ppid, ...monitor.setup });
    const answer = (ctx: Koa.Context, body: string | object) => {
      ctx.type = typeof body === "string" ? "text" : "json";
      ctx.body = body;
    };
    if (tag) {
      context.every(emit_interval, () => {
        if (!context.router.admits(tag)) return;
        for (const plugin of monitor.snapshot().plugins) {
          const stated = Object.entries(fluentdInfo(plugin)).filter(([, value]) => value !== undefined);
          context.router.events.add(tag, now(), Object.fromEntries(stated));
        }
      });
    }
    return monitoringServer(settings, context, {
      "/api/plugins.json": (ctx) => answer(ctx, { plugins: describe(ctx) }),
      "/api/plugins": (ctx) => answer(ctx, describe(ctx).map(ltsvLine).join("")),
      "/api/config.json": (ctx) => answer(ctx, setup()),
      "/api/config": (ctx) => answer(ctx, ltsvLine(setup())),
      "/metrics": async (ctx) => {
        const { plugins, silent } = await monitor.overview();
        // A sum that lacks a worker would look like a restart.
        if (silent.length > 0) ctx.status = 503;
        answer(
          ctx,
          silent.length > 0 ? { message: `worker ${silent.join(", ")} does not answer` } : flumeMetrics(plugins),
        );
      },
    });
  },
});
