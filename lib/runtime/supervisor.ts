// The first process of a router with several workers. It routes nothing: it starts them, passes orders on, and replaces
// those that crash.
import cluster, { type Worker } from "node:cluster";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred, ignore, milliseconds } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import { relayQuestions } from "../monitor/exchange.ts";
import { Router, type RouterOptions } from "./router.ts";

export const WORKER_ID = "ROUTER_WORKER_ID";

export type Order = "reload" | "flush";
export interface Report {
  readonly done: "start" | "reload";
  readonly error?: string;
}

/** `<worker>` sections and `worker_id` can make a configuration sound for one worker and not for another. */
export async function checkOtherWorkers(options: RouterOptions, workers: number): Promise<void> {
  for (let workerId = 1; workerId < workers; workerId++)
    await Router.load({ ...options, workers, workerId, writeLog: ignore });
}

/** Resolves with the worker's report, or with a failure if it exits first. */
function reportFrom(worker: Worker, done: Report["done"]): Promise<Report> {
  return new Promise((resolve) => {
    const onMessage = (report: Report) => report.done === done && finish(report);
    const onExit = () => finish({ done, error: "a worker has exited" });
    const finish = (report: Report) => {
      worker.off("message", onMessage).off("exit", onExit);
      resolve(report);
    };
    worker.on("message", onMessage).on("exit", onExit);
  });
}

export class Supervisor {
  /** Those that have reported their start. */
  private readonly running = new Set<Worker>();
  private readonly alive = new Set<Worker>();
  private readonly ended = deferred();
  private readonly stopping = new AbortController();
  private reloads: Promise<unknown> = Promise.resolve();

  /** `router` is loaded and never started. */
  constructor(
    private readonly router: Router,
    private readonly options: RouterOptions,
  ) {}

  get stopped(): Promise<void> {
    return this.ended.promise;
  }

  async start(): Promise<void> {
    const { workerCount } = this.router.services;
    // An edit of `workers` must not reach a worker that is replaced, or reloads, while the others run.
    cluster.setupPrimary({ args: [...process.argv.slice(2), "--workers", String(workerCount)] });
    const started = await Promise.all(Array.from({ length: workerCount }, (_, id) => this.fork(id)));
    if (this.stopping.signal.aborted) return;
    if (started.some((worker) => !this.running.has(worker))) {
      await this.stop();
      throw new Error("a worker could not start");
    }
    started.forEach((worker, id) => void this.keepRunning(worker, id));
    this.router.log.info("all workers are running", { workers: workerCount, pid: process.pid });
  }

  private async fork(id: number): Promise<Worker> {
    const worker = cluster.fork({ [WORKER_ID]: String(id) }).on("error", ignore);
    this.alive.add(worker);
    relayQuestions(worker, this.alive);
    worker.once("exit", () => {
      this.alive.delete(worker);
      this.running.delete(worker);
      if (this.stopping.signal.aborted && this.alive.size === 0) this.ended.resolve();
    });
    if (!(await reportFrom(worker, "start")).error) this.running.add(worker);
    return worker;
  }

  private async keepRunning(first: Worker, id: number): Promise<void> {
    const { log, services } = this.router;
    const { signal } = this.stopping;
    for (let worker = first; !signal.aborted; worker = await this.fork(id)) {
      if (this.alive.has(worker)) await new Promise((resolve) => worker.once("exit", resolve));
      if (signal.aborted) return;
      const { exitCode, signalCode } = worker.process;
      // It stopped by choice, as at the end of its standard input.
      if (exitCode === 0) return this.stop();
      log.error("a worker has ended, and is replaced", { worker: id, cause: signalCode ?? `exit code ${exitCode}` });
      await sleep(milliseconds(services.system.restart_worker_interval), undefined, { signal }).catch(ignore);
      if (signal.aborted) return;
    }
  }

  reload(): Promise<void> {
    const done = this.reloads.then(() => this.reloadWorkers());
    this.reloads = done.catch(ignore);
    return done;
  }

  private async reloadWorkers(): Promise<void> {
    const { log, services } = this.router;
    try {
      await Router.load({ ...this.options, workers: services.workerCount, writeLog: ignore });
      await checkOtherWorkers(this.options, services.workerCount);
    } catch (error) {
      log.error("the new configuration is refused, and the old one stays in force", { error: messageOf(error) });
      throw error;
    }
    const reports = Array.from(this.running, (worker) => reportFrom(worker, "reload"));
    this.order("reload");
    const failure = (await Promise.all(reports)).find(({ error }) => error);
    if (failure) throw new Error(failure.error);
  }

  flush(): void {
    this.order("flush");
  }

  private order(order: Order): void {
    for (const worker of this.running) worker.send(order, ignore);
  }

  stop(): Promise<void> {
    this.stopping.abort();
    for (const worker of this.alive) worker.process.kill("SIGTERM");
    if (this.alive.size === 0) this.ended.resolve();
    return this.stopped;
  }
}
