const SHORTEST_REST_MS = 20;
const LONGEST_REST_MS = 2000;
const REST_PER_WORK = 20;

/** Runs `work` shortly after it is asked for, and rests in proportion to what it took, so that it is never a burden. */
export class Soon {
  private timer: NodeJS.Timeout | undefined;
  private restUntil = 0;
  private stopped = false;

  constructor(private readonly work: () => void) {}

  ask(): void {
    if (!this.stopped) this.timer ??= setTimeout(() => this.run(), 0);
  }

  private run(): void {
    const start = performance.now();
    this.timer = start < this.restUntil ? setTimeout(() => this.run(), this.restUntil - start) : undefined;
    if (this.timer) return;
    this.work();
    const end = performance.now();
    this.restUntil = end + Math.min(LONGEST_REST_MS, Math.max(SHORTEST_REST_MS, (end - start) * REST_PER_WORK));
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }
}
