// A regex can backtrack for ever and a script can loop, and only `node:vm` can interrupt either. Arming it costs about
// 50 microseconds, so it watches a whole batch, and the work keeps its place so that it can go on afterwards.
import { type Context, createContext, Script } from "node:vm";

export interface Interruptible {
  /**
   * Works to the end, from wherever it was interrupted. `finally` blocks do not run when it is. Work that would suffer
   * from that asks `mustPause` between items, and returns if so, to be resumed with a fresh limit.
   */
  resume(mustPause?: () => boolean): void;
  /** A number that differs for each item and step. */
  position(): number;
  /** Gives up on the item in hand. */
  abandon(reason: string): void;
}

const USUAL_LIMIT_MS = 500;
const SHORTEST_LIMIT_MS = 20;
const CALM_AFTER_MS = 60_000;

let sandbox: { context: Context; script: Script } | undefined;
let watching = false;
let limit = USUAL_LIMIT_MS;
let lastRunaway = 0;

function finishesInTime(work: () => void, timeout: number): boolean {
  sandbox ??= { context: createContext({}), script: new Script("work()") };
  sandbox.context.work = work;
  watching = true;
  try {
    sandbox.script.runInContext(sandbox.context, { timeout });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return false;
    throw error;
  } finally {
    watching = false;
  }
}

/**
 * Runs `work`, abandoning each item that takes longer than the limit all by itself. Each runaway shortens the limit
 * for a while, so that a flood of them does not hold everything else up. `seconds` sets a fixed limit instead.
 */
export function watch(work: Interruptible, seconds?: number): void {
  if (watching) {
    work.resume();
    return;
  }
  if (limit < USUAL_LIMIT_MS && performance.now() > lastRunaway + CALM_AFTER_MS) limit = USUAL_LIMIT_MS;
  let suspect = Number.NaN;
  for (;;) {
    const timeout = seconds === undefined ? limit : Math.max(1, Math.round(seconds * 1000));
    const pauseAt = performance.now() + timeout / 4;
    let paused = false;
    const mustPause = () => {
      paused = performance.now() > pauseAt;
      return paused;
    };
    if (finishesInTime(() => work.resume(mustPause), timeout)) {
      if (paused) continue;
      return;
    }
    if (work.position() === suspect) {
      work.abandon(
        `took more than ${timeout} ms: a regular expression that backtracks without end, or an endless loop`,
      );
      limit = Math.max(SHORTEST_LIMIT_MS, limit >> 1);
      lastRunaway = performance.now();
    } else {
      // This may only be a large batch or a busy machine, so the item gets a whole limit to itself.
      suspect = work.position();
    }
  }
}

/** Runs `work` once, and throws if it is not done in time. */
export function withinSeconds(seconds: number, work: () => void): void {
  if (watching) work();
  else if (!finishesInTime(work, seconds * 1000)) throw new Error(`took more than ${seconds} s: an endless loop?`);
}
