import { Selection } from "./selection.ts";
import type { StoredChunk } from "./stored-chunk.ts";

/** Events of a chunk that go in one write. */
export interface Part {
  readonly events: Selection;
  /** Set on a lone event that was refused: how many writes the destination had accepted by then. */
  refusedAt?: number | undefined;
  /** Set when the destination is not to be asked again. Gives the reason for each event. */
  givenUp?: ((number: number) => string) | undefined;
}

/** What is left to do for one chunk. */
export class Delivery {
  busy = false;
  /** Set when a retry limit is reached, for all parts at once. */
  private givenUp: string | undefined;
  private planned: Part[] | undefined;

  constructor(readonly chunk: StoredChunk) {}

  /** Empty before `plan`. */
  get parts(): readonly Part[] {
    return this.planned ?? [];
  }

  get started(): boolean {
    return this.planned !== undefined;
  }

  /** The chunk must be sealed. */
  plan(sizeLimit: number): void {
    this.planned = this.chunk.plan(sizeLimit).map((events) => ({ events }));
    if (this.givenUp !== undefined) this.giveUp(this.givenUp);
  }

  giveUp(reason: string): void {
    this.givenUp = reason;
    for (const part of this.parts) part.givenUp ??= () => reason;
  }

  /** Puts `others` in the place of `part`, and stores how things now stand. */
  replace(part: Part, others: Part[]): void {
    this.planned?.splice(this.planned.indexOf(part), 1, ...others.filter(({ events }) => events.count > 0));
    if (this.parts.length > 0) this.saveProgress();
  }

  /** Cuts `part` after `count` events, and returns the two pieces. */
  split(part: Part, count: number): [Part, Part] {
    const [head, tail] = part.events.split(count);
    const pieces: [Part, Part] = [{ events: head }, { events: tail }];
    this.replace(part, pieces);
    return pieces;
  }

  /** After a write that succeeded, keeps only the events that the output named. */
  keep(part: Part, refused: ReadonlyMap<number, string>, toRetry: ReadonlyMap<number, string>): void {
    const again = [...toRetry.keys()].filter((number) => !refused.has(number));
    this.replace(part, [
      { events: Selection.of(refused.keys()), givenUp: (number) => refused.get(number) ?? "" },
      { events: Selection.of(again) },
    ]);
  }

  saveProgress(): void {
    if (this.started) this.chunk.saveProgress(this.parts.map((part) => part.events));
  }
}
