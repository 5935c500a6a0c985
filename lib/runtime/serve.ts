// Runs a router as a process: alone, as the supervisor of workers, or as one of them.
import cluster from "node:cluster";
import { ignore } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import { answerQuestions } from "../monitor/exchange.ts";
import { Router, type RouterOptions } from "./router.ts";
import { checkOtherWorkers, type Order, type Report, Supervisor, WORKER_ID } from "./supervisor.ts";

/** What signals and `rpc_endpoint` can ask for. */
export interface Controls {
  start(): Promise<void>;
  reload(): Promise<void>;
  flush(): void;
  stop(): Promise<void>;
  readonly stopped: Promise<void>;
}

/** Loads this process's share of the configuration. The first process also checks every worker's. */
export async function loadForProcess(options: RouterOptions): Promise<Router> {
  if (cluster.isWorker && WORKER_ID in process.env)
    return Router.load({ ...options, workerId: Number(process.env[WORKER_ID]) });
  const router = await Router.load(options);
  await checkOtherWorkers(options, router.services.workerCount);
  return router;
}

/** Resolves when the router has stopped. */
export async function serve(router: Router, options: RouterOptions): Promise<void> {
  const isWorker = cluster.isWorker && WORKER_ID in process.env;
  const controls: Controls = isWorker || router.services.workerCount === 1 ? router : new Supervisor(router, options);
  const started = controls.start();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => controls.stop().catch(ignore));
  // A signal to the whole process group reaches a worker twice, so it heeds only its supervisor.
  for (const signal of ["SIGHUP", "SIGUSR2"]) process.on(signal, () => isWorker || controls.reload().catch(ignore));
  process.on("SIGUSR1", () => controls.flush());
  // Signal handlers alone do not keep Node running, and a configuration may have nothing else that does.
  setInterval(ignore, 2 ** 30);
  // A receipt that fails with nobody waiting for it has been logged where it failed, and must not end the process.
  process.on("unhandledRejection", (error) =>
    router.log.warnRarely("background work failed", { error: messageOf(error) }),
  );
  if (isWorker) obeySupervisor(router);
  await started;
  const { rpc_endpoint } = router.services.system;
  if (isWorker) report({ done: "start" });
  else if (rpc_endpoint) await (await import("./rpc.ts")).serveRpc(rpc_endpoint, controls, router.log);
  await controls.stopped;
}

function report(message: Report): void {
  process.send?.(message, undefined, undefined, ignore);
}

function obeySupervisor(router: Router): void {
  answerQuestions(async () => (await router.services.monitor()).snapshot());
  // Node would end an orphaned worker at once, with no flush.
  process.removeAllListeners("disconnect").once("disconnect", () => router.stop().catch(ignore));
  process.on("message", (order: Order) => {
    if (order === "flush") router.flush();
    if (order !== "reload") return;
    router.reload().then(
      () => report({ done: "reload" }),
      (error: unknown) => report({ done: "reload", error: messageOf(error) }),
    );
  });
}
