import type { Receipt } from "../event/batch.ts";
import type { Span } from "../event/bytes.ts";
import type { EventTime } from "../event/time.ts";
import type { Packed } from "../event/value.ts";

/** The step at which an event failed, which is where a replay enters. */
export interface Origin {
  readonly kind: "input" | "filter" | "output" | "label";
  /** The plugin's `@id`, or a name made from its place in the configuration. */
  readonly name: string;
  readonly label: string;
}

export interface DeadLetter {
  readonly tag: string;
  readonly time: EventTime;
  readonly origin: Origin;
  readonly reason: string;
  /** The record as it reached the step, or the bytes that could not be read. */
  readonly content: { readonly record: Packed } | { readonly bytes: Span };
  /** Whether a sender may have been told that this is safe. If not, it can be evicted to make room for newer ones. */
  readonly acknowledged: boolean;
}

export interface DeadLetterBox {
  /** At the quota. Routes that make dead letters then push back. */
  readonly full: boolean;
  add(letter: DeadLetter): Receipt;
}
