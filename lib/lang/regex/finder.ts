import { BadInput } from "../../event/bad-input.ts";
import { Bytes } from "../../event/bytes.ts";
import { Text } from "../../event/text.ts";
import { Writer } from "../../event/writer.ts";
import { watch } from "../watchdog.ts";
import { type ByteMatcher, byteMatcher } from "./byte-matcher.ts";
import { decodeRaw, encodeRaw, hasStandIns, rawLength } from "./raw-bytes.ts";
import type { Regex } from "./regex.ts";

/** Matches a regex against bytes, valid UTF-8 or not, and gives each group as bytes. */
export class Finder {
  /** After a match: the bytes that hold the groups. */
  source = Bytes.of("");
  /** Needs no watchdog around it. */
  readonly bounded: boolean;
  /** The start and the end of the match in the text, then those of each group in `source`. */
  private readonly places: Int32Array;
  private readonly matcher: ByteMatcher | undefined;
  private readonly rest = new Text();
  private readonly pieces = new Writer();
  /** What follows the last match, if that was made on a string. */
  private restSubject: string | undefined;

  /** `timeout` is in seconds, in place of the watchdog's own limit. */
  constructor(
    private readonly regex: Regex,
    private readonly timeout?: number,
  ) {
    const groups = new RegExp(`${regex.native.source}|`, regex.native.flags).exec("")?.length ?? 1;
    this.places = new Int32Array(groups * 2);
    this.matcher = byteMatcher(regex.native, this.places);
    this.bounded = regex.bounded || this.matcher !== undefined;
  }

  /** -1 for a group that took no part. Group 0 is the whole match, and lies in the text's own bytes. */
  start(group: number): number {
    return this.places[group * 2] as number;
  }

  end(group: number): number {
    return this.places[group * 2 + 1] as number;
  }

  find(text: Text): boolean {
    this.restSubject = undefined;
    return this.search(text);
  }

  /** Matches what follows the last match and `skipped` more ASCII bytes, as if that were all of `text`. */
  findNext({ source, end }: Text, skipped: number): boolean {
    this.restSubject = this.restSubject?.slice(skipped);
    return this.search(this.rest.load(source, this.end(0) + skipped, end));
  }

  private search(text: Text): boolean {
    this.source = text.source;
    const found = this.matcher?.(text.source.view, text.start, text.end);
    if (found !== undefined) {
      this.restSubject = undefined;
      return found;
    }
    const subject = this.restSubject ?? decodeRaw(text);
    const match = this.matcher ? this.execWatched(subject) : this.regex.exec(subject);
    if (match) this.locate(match, text);
    return match !== null;
  }

  private execWatched(subject: string): RegExpExecArray | null {
    let match: RegExpExecArray | null = null;
    const resume = () => {
      match = this.regex.exec(subject);
    };
    let failure: string | undefined;
    const abandon = (reason: string) => {
      failure = reason;
    };
    watch({ resume: () => failure ?? resume(), position: () => 0, abandon }, this.timeout);
    if (failure) throw new BadInput(failure);
    return match;
  }

  private locate(match: RegExpExecArray, text: Text): void {
    const { places, pieces } = this;
    const { input: subject, index } = match;
    const isBytewise = subject.length === text.end - text.start;
    places[0] = text.start + (isBytewise ? index : rawLength(subject.slice(0, index)));
    places[1] = this.start(0) + (isBytewise ? match[0].length : rawLength(match[0]));
    this.restSubject = subject.slice(index + match[0].length);
    pieces.length = 0;
    let from = index;
    for (const { index: group } of this.regex.groups) {
      const piece = match[group];
      if (piece === undefined) {
        places[group * 2] = -1;
      } else if (isBytewise) {
        // V8 is slow to say where a group is, but any place with the same characters has the same bytes.
        let at = subject.indexOf(piece, from);
        if (at < 0) at = subject.indexOf(piece);
        from = at + piece.length;
        places[group * 2] = text.start + at;
        places[group * 2 + 1] = text.start + from;
      } else {
        places[group * 2] = pieces.length;
        if (hasStandIns(piece)) pieces.write(encodeRaw(piece));
        else pieces.text(piece);
        places[group * 2 + 1] = pieces.length;
        this.source = pieces.bytes;
      }
    }
  }
}
