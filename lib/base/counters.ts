/** What one plugin has done since it started. Plain numbers, added to once for each batch. */
export class Counters {
  eventsIn = 0;
  bytesIn = 0;
  eventsOut = 0;
  bytesOut = 0;
  /** Events that a filter chose not to pass on, or took in to hold. */
  filtered = 0;
  /** Events handed to `@ERROR`. */
  errors = 0;
  deadLetters = 0;
  retries = 0;
  batchesIn = 0;
  /** What it has handed to a label, which `eventsOut` and `bytesOut` include, and how much of that has its receipt. */
  readonly emitted = { events: 0, bytes: 0, batches: 0 };
  readonly receipted = { events: 0, batches: 0 };
  /**
   * Tries at writing from its buffer. `events` are those of all tries, `full` ones were of a chunk at its size limit,
   * and `runs` counts the unbroken runs of successes.
   */
  readonly writes = { tried: 0, events: 0, done: 0, full: 0, slow: 0, seconds: 0, secondary: 0, runs: 0 };
  /** For an input that asks a broker for events. */
  readonly polls = { empty: 0, seconds: 0, commitSeconds: 0 };
  /** Every event that is discarded, other than by a filter's choice, is counted here by reason. */
  readonly dropped = new Map<string, number>();

  drop(reason: string, count: number): void {
    this.dropped.set(reason, (this.dropped.get(reason) ?? 0) + count);
  }
}
