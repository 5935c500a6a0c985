import { setTimeout as sleep } from "node:timers/promises";

/** Timers hold their delay in 31 bits, and fire at once if given more. */
const LONGEST_DELAY = 2 ** 31 - 1;

export function milliseconds(seconds: number): number {
  return Math.min(Math.ceil(seconds * 1000), LONGEST_DELAY);
}

export interface Deferred<Result = void> {
  readonly promise: Promise<Result>;
  resolve(result: Result | PromiseLike<Result>): void;
  reject(error: unknown): void;
}

/** A promise settled from outside. It may be rejected with nobody listening. */
export function deferred<Result = void>(): Deferred<Result> {
  const settle: Pick<Deferred<Result>, "resolve" | "reject"> = { resolve: ignore, reject: ignore };
  const promise = new Promise<Result>((resolve, reject) => Object.assign(settle, { resolve, reject }));
  promise.catch(ignore);
  return { promise, resolve: settle.resolve, reject: settle.reject };
}

/** What signals abort with when a plugin closes. A new error's stack would keep a whole replaced pipeline alive. */
export const CLOSING = new Error("the plugin is closing");

export function ignore(): void {}

/** Waits for `work`, but no longer than until `signal` aborts. */
export async function unlessAborted(work: Promise<unknown> | undefined, signal: AbortSignal): Promise<void> {
  const aborted = deferred();
  const abort = () => aborted.resolve();
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  await Promise.race([work, aborted.promise]).finally(() => signal.removeEventListener("abort", abort));
}

let tick: Promise<void> | undefined;

/** Polls on one timer that all waiters share. Backpressure has many causes, and this spares each a way to wake them. */
export async function until(holds: () => boolean): Promise<void> {
  while (!holds()) {
    tick ??= sleep(10).then(() => {
      tick = undefined;
    });
    await tick;
  }
}
