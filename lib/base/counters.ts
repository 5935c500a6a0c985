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
  /** Every event that is discarded, other than by a filter's choice, is counted here by reason. */
  readonly dropped = new Map<string, number>();

  drop(reason: string, count: number): void {
    this.dropped.set(reason, (this.dropped.get(reason) ?? 0) + count);
  }
}
