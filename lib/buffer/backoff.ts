export interface RetryPolicy {
  readonly periodic: boolean;
  /** These three are in seconds. */
  readonly wait: number;
  readonly longestWait: number;
  readonly timeout: number;
  readonly base: number;
  readonly randomize: boolean;
  readonly mostRetries: number;
}

/** A destination that names a wait is believed up to this many seconds. */
const LONGEST_RETRY_AFTER = 3600;

/** One unbroken run of failures. */
export class Backoff {
  failures = 0;
  /** Both on `performance.now()`. */
  readonly since = performance.now();
  nextTry = this.since;

  constructor(private readonly policy: RetryPolicy) {}

  private get secondsLeft(): number {
    return this.policy.timeout - (performance.now() - this.since) / 1000;
  }

  /** Notes a failure. Returns the seconds until the next try, or undefined if a stated limit has been reached. */
  fail(retryAfter = 0): number | undefined {
    const { periodic, wait, longestWait, base, randomize, mostRetries } = this.policy;
    if (++this.failures > mostRetries || this.secondsLeft <= 0) return undefined;
    const usual = periodic ? wait : Math.min(wait * base ** Math.min(this.failures - 1, 1000), longestWait);
    const spread = randomize
      ? Math.min(usual * (0.875 + Math.random() / 4), periodic ? Number.POSITIVE_INFINITY : longestWait)
      : usual;
    const seconds = Math.min(Math.max(spread, Math.min(retryAfter, LONGEST_RETRY_AFTER)), this.secondsLeft);
    this.nextTry = performance.now() + seconds * 1000;
    return seconds;
  }
}
