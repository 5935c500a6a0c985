import { BadInput, quoted } from "../../event/bad-input.ts";
import { type Bytes, sameBytes, spanOf } from "../../event/bytes.ts";
import { toText } from "../../event/json-writer.ts";
import { type EventTime, timeFromEpoch } from "../../event/time.ts";
import { contentAt, isText, numberAt, sizeAt, unpack } from "../../event/unpack.ts";
import type { Value } from "../../event/value.ts";
import { Writer } from "../../event/writer.ts";
import { freeForm } from "./free-form.ts";
import { digitsAt, FRACTION_SCALES, scanner } from "./scanner.ts";
import type { TimeSpelling } from "./strptime.ts";
import { Zone } from "./zone.ts";

const LONGEST_NUMBER = 48;
const LONGEST_REMEMBERED = 128;

/** A count since 1970. With `whole`, what follows a decimal point is dropped. */
export function epoch(whole: boolean): TimeSpelling {
  return (source, start, end) => {
    // Spares the commonest other spelling a conversion to text.
    if (end - start > LONGEST_NUMBER || (end - start > 4 && source.view.getUint8(start + 4) === 0x2d)) return undefined;
    const text = source.buffer.toString("latin1", start, end);
    return timeFromEpoch(whole ? text.replace(/(?<=\d)\.\d*\s*$/, "") : text);
  };
}

/** Reads times in the first of its spellings that fits. Each method throws `BadInput` if none does. */
export class TimeReader {
  // Neighbouring lines mostly share their timestamp, or all of it but the fraction.
  private readonly lastText = new Writer();
  private last: EventTime | undefined;
  private fractionAt = 0;
  private fractionSize = 0;

  constructor(
    private readonly spellings: readonly TimeSpelling[],
    /** Ends the sentence "... is not". */
    private readonly expected: string,
    /** Says that the first spelling is `epoch`, so that a whole number need not become text. */
    private readonly countsFirst = false,
  ) {}

  read(source: Bytes, start: number, end: number): EventTime {
    return this.recall(source.view, start, end) ?? this.readAnew(source, start, end);
  }

  private recall(view: DataView, start: number, end: number): EventTime | undefined {
    const { last, lastText, fractionAt, fractionSize } = this;
    if (!last || end - start !== lastText.length) return undefined;
    const after = fractionAt + fractionSize;
    const known = lastText.bytes.view;
    if (!sameBytes(view, start + after, known, after, lastText.length - after)) return undefined;
    if (fractionSize === 0) return last;
    const digits = sameBytes(view, start, known, 0, fractionAt)
      ? digitsAt(view, start + fractionAt, start + after)
      : -1;
    if (digits < 0) return undefined;
    return { seconds: last.seconds, nanoseconds: digits * (FRACTION_SCALES[fractionSize] as number) };
  }

  private readAnew(source: Bytes, start: number, end: number): EventTime {
    for (const spelling of this.spellings) {
      scanner.open(source, start, end);
      const time = spelling(source, start, end);
      if (!time) continue;
      if (end - start > LONGEST_REMEMBERED) return time;
      this.last = undefined;
      this.lastText.length = 0;
      this.lastText.copy(source, start, end);
      this.fractionSize = scanner.fractionEnd - scanner.fractionAt;
      this.fractionAt = this.fractionSize > 0 ? scanner.fractionAt - start : 0;
      this.last = time;
      return time;
    }
    throw new BadInput(`the time ${quoted(source.text(start, Math.min(end, start + 256)))} is not ${this.expected}`);
  }

  /** Reads a text or a number. */
  readValue(value: Value): EventTime {
    const { source, end } = spanOf(toText(value));
    return this.read(source, 0, end);
  }

  /** Reads the MessagePack value at `at`. */
  readPacked(source: Bytes, at: number): EventTime {
    const { view } = source;
    if (isText(view.getUint8(at)))
      return this.read(source, contentAt(view, at), contentAt(view, at) + sizeAt(view, at));
    const count = this.countsFirst ? numberAt(view, at) : undefined;
    return (Number.isInteger(count) && timeFromEpoch(count as number)) || this.readValue(unpack(source, at));
  }
}

export const ANY_TIME = "a number of seconds since 1970, or a real date and time in a common spelling";

const anyTime = new TimeReader([epoch(false), freeForm(Zone.local)], ANY_TIME, true);

/** Reads a count since 1970, or any common spelling, in the local zone unless it names one. Throws `BadInput`. */
export function readTime(value: Value): EventTime {
  return anyTime.readValue(value);
}
