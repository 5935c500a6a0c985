// `rpc_endpoint`: Fluentd's HTTP stand-ins for signals.
import { once } from "node:events";
import Koa from "koa";
import type { Log } from "../base/log.ts";
import { ignore } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";

export interface RpcTarget {
  reload(): Promise<void>;
  flush(): void;
  stop(): Promise<void>;
}

function actionsOf(target: RpcTarget): Map<string, () => unknown> {
  // After the answer has gone out.
  const stop = () => setImmediate(() => target.stop().catch(ignore));
  const reload = () => target.reload();
  return new Map<string, () => unknown>([
    ["/api/config.reload", reload],
    ["/api/config.gracefulReload", reload],
    ["/api/processes.zeroDowntimeRestart", reload],
    ["/api/plugins.flushBuffers", () => target.flush()],
    ["/api/processes.interruptWorkers", stop],
    ["/api/processes.killWorkers", stop],
    ["/api/processes.flushBuffersAndKillWorkers", () => [target.flush(), stop()]],
  ]);
}

/** Serves until the process ends. If it cannot listen, the router is stopped. */
export async function serveRpc(
  { bind, port }: { bind: string; port: number },
  target: RpcTarget,
  log: Log,
): Promise<void> {
  const actions = actionsOf(target);
  const app = new Koa().use(async (ctx) => {
    const action = actions.get(ctx.path);
    const answer = (status: number, message?: string) =>
      Object.assign(ctx, { status, body: { ok: status === 200, message } });
    // These are plain GETs, so any page in a browser on this machine could send them.
    if (ctx.get("origin") || !["", "none"].includes(ctx.get("sec-fetch-site")))
      return answer(403, "web pages may not call this");
    if (!action) return answer(404, `the paths are ${[...actions.keys()].join(", ")}`);
    try {
      await action();
      return answer(200);
    } catch (error) {
      return answer(500, messageOf(error));
    }
  });
  app.on("error", ignore);
  try {
    await once(app.listen(port, bind), "listening");
  } catch (error) {
    await target.stop();
    throw new Error("rpc_endpoint cannot listen", { cause: error });
  }
  log.info("listening for RPC", { bind, port });
}
