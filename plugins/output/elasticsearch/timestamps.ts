import {
  type Event,
  type EventTime,
  Field,
  type Log,
  messageOf,
  type Packed,
  spanOf,
  strftime,
  type TimeReader,
  timeReader,
  type Writer,
  writeDigits,
  Zone,
} from "../../../lib/index.ts";
import type { SearchSettings } from "./params.ts";

export const TIMESTAMP = Field.of("@timestamp");

/** Reads the times that records hold, and spells `@timestamp`. */
export class Timestamps {
  readonly spell: (time: EventTime) => string;
  private readonly reader: TimeReader;
  private readonly digits: number;
  private readonly nanosecondsPerDigit: number;
  /** The pair as JSON for one second, and where the digits of its fraction start. */
  private pair = spanOf("");
  private pairSecond = Number.NaN;
  private fractionAt = 0;

  constructor(
    { time_precision: digits, time_key_format: time_format }: SearchSettings,
    private readonly log: Log,
  ) {
    this.digits = digits;
    this.nanosecondsPerDigit = 10 ** (9 - digits);
    this.spell = strftime(digits > 0 ? `%FT%T.%${digits}N%:z` : "%FT%T%:z", Zone.local);
    // As in Fluentd, a time that names no zone is UTC, unless it is read by a stated format.
    this.reader = timeReader(time_format ? { time_format, time_format_fallbacks: ["float"] } : { utc: true });
  }

  /** Writes `"@timestamp":"...",`. Neighbouring events mostly share their second, so only the fraction is new. */
  writePair(time: EventTime, out: Writer): void {
    if (time.seconds !== this.pairSecond) {
      const text = `"${TIMESTAMP.name}":"${this.spell(time)}",`;
      this.pair = spanOf(text);
      this.pairSecond = time.seconds;
      this.fractionAt = text.indexOf(".") + 1;
    }
    const start = out.length;
    out.copy(this.pair.source, 0, this.pair.end);
    out.length = start + this.fractionAt;
    writeDigits(time.nanoseconds / this.nanosecondsPerDigit, this.digits, out);
    out.length = start + this.pair.end;
  }

  /** The record must have the field. */
  read(event: Event, field: Field): EventTime {
    const { source, start } = event.getPacked(field) as Packed;
    try {
      return this.reader.readPacked(source, start);
    } catch (error) {
      this.log.warnRarely("a record's time cannot be read, so the event's own is used", {
        key: field.name,
        error: messageOf(error),
      });
      return event;
    }
  }
}
