import { Counters } from "../base/counters.ts";
import type { DeadLetter, DeadLetterBox, Origin } from "../base/dead-letter.ts";
import type { Log } from "../base/log.ts";
import { messageOf } from "../event/bad-input.ts";
import { bothReceipts, type Receipt } from "../event/batch.ts";
import type { Span } from "../event/bytes.ts";
import type { Event } from "../event/event.ts";
import { packMapHeader, packString, packStringBytes } from "../event/pack.ts";
import { now } from "../event/time.ts";
import { Emitter, type Settler } from "./emitter.ts";
import { type Entrance, ERROR, insideErrorLabel } from "./label.ts";

/** State that must reach the disk only after the events that left it have. */
export interface Committer {
  commit(after: Receipt): Receipt;
}

/** Everything that leaves one plugin: its events, its failures and its journals. One receipt covers them all. */
export class Outlet implements Settler {
  readonly counters = new Counters();
  readonly journals: Committer[] = [];
  private readonly emitters: Emitter[] = [];
  /** Failures count as errors, not as output, so this emitter's counts are thrown away. */
  private readonly errors = new Emitter(this, new Counters());
  private errorLabel: Entrance | undefined;
  private letters: Receipt;
  private lastLetter: Receipt;
  private madeDeadLetters = false;
  private turn: Promise<unknown> | undefined;
  private hold: Promise<unknown> | undefined;

  constructor(
    private readonly origin: Origin,
    private readonly log: Log,
    private readonly deadLetters: DeadLetterBox,
  ) {}

  addEmitter(): Emitter {
    const emitter = new Emitter(this, this.counters);
    this.emitters.push(emitter);
    return emitter;
  }

  connectErrors(errorLabel: Entrance | undefined): void {
    this.errorLabel = errorLabel;
    if (errorLabel) this.errors.connect(errorLabel);
  }

  errorLabelTakes(tag: string): boolean {
    return this.errorLabel?.routeFor(tag).output !== undefined && this.origin.label !== ERROR && !insideErrorLabel();
  }

  /** Sends an event that failed to `@ERROR`, as it is, or else makes it a dead letter. */
  reject(event: Event, reason: string): void {
    const { tag, time } = event;
    if (this.errorLabelTakes(tag)) {
      this.errors.events.addEvent(event);
      this.counters.errors++;
    } else {
      this.post({ tag, time, reason, origin: this.origin, content: { record: event.packed }, acknowledged: true });
    }
  }

  /** The same for input that could not be read. `acknowledged` says that its sender is told that it is safe. */
  rejectUnparsed(tag: string, bytes: Span, reason: string, acknowledged = false): void {
    if (!this.errorLabelTakes(tag)) {
      this.post({ tag, time: now(), reason, origin: this.origin, content: { bytes }, acknowledged });
      return;
    }
    const out = this.errors.events.begin();
    packMapHeader(out, 1);
    packString(out, "unmatched_line");
    packStringBytes(out, bytes.source, bytes.start, bytes.end);
    this.errors.events.commit(tag, now());
    this.counters.errors++;
  }

  private post(letter: DeadLetter): void {
    this.counters.deadLetters++;
    this.madeDeadLetters ||= letter.acknowledged;
    this.log.warnRarely("an event failed, and is kept as a dead letter", { tag: letter.tag, reason: letter.reason });
    const receipt = this.deadLetters.add(letter);
    if (receipt !== this.lastLetter) this.letters = bothReceipts(this.letters, receipt);
    this.lastLetter = receipt;
  }

  admitsFailures(): boolean {
    return !(this.madeDeadLetters && this.deadLetters.full) && this.errors.admitsAsBefore();
  }

  admits(): boolean {
    return this.admitsFailures() && this.emitters.every((emitter) => emitter.admitsAsBefore());
  }

  /** Sends on all that the plugin has emitted and rejected, then commits its journals. */
  settle(): Receipt {
    if (this.hold) return this.settleSoon();
    let receipt = this.letters;
    this.letters = this.lastLetter = undefined;
    for (const emitter of this.emitters) receipt = bothReceipts(receipt, emitter.flush());
    receipt = bothReceipts(receipt, this.errors.flush());
    for (const journal of this.journals) receipt = journal.commit(receipt);
    return receipt;
  }

  /** Settles at the end of this turn of the event loop, so that small arrivals share one batch, one write and one sync. */
  settleSoon(): Promise<unknown> {
    if (!this.turn) {
      this.turn = new Promise((resolve) => setImmediate(resolve)).then(async () => {
        while (this.hold) await this.hold;
        this.turn = undefined;
        return this.settle();
      });
      this.turn.catch((error: unknown) =>
        this.log.warnRarely("events could not be stored", { error: messageOf(error) }),
      );
    }
    return this.turn;
  }

  get held(): boolean {
    return this.hold !== undefined;
  }

  /** Keeps what the plugin emits waiting until `work` is done. */
  holdDuring(work: Promise<unknown>): void {
    const hold = work.then(() => {
      if (this.hold === hold) this.hold = undefined;
    });
    this.hold = hold;
  }

  close(): void {
    this.hold = undefined;
    for (const emitter of this.emitters) emitter.close();
  }
}
