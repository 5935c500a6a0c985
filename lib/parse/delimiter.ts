import { param } from "../config/params.ts";
import { BadInput } from "../event/bad-input.ts";
import { Bytes, sameBytes } from "../event/bytes.ts";

const USUAL_DELIMITERS = [";", "\t", ",", "|"];

const isWhite = (byte: number) => byte === 0x20 || (byte >= 9 && byte <= 13);

/** What stands between the fields of a line. Buffer's own search would run on past the line's end. */
export class Delimiter {
  readonly size: number;
  readonly first: number;
  /** As in Ruby's `split`, `find` and `after` take a single space for any run of white space. */
  readonly isSpace: boolean;
  private readonly view: DataView;

  constructor(readonly text: string) {
    this.view = Bytes.of(text).view;
    this.size = this.view.byteLength;
    this.first = this.view.getUint8(0);
    this.isSpace = text === " ";
  }

  isAt(view: DataView, at: number, end: number): boolean {
    return at + this.size <= end && sameBytes(view, at, this.view, 0, this.size);
  }

  /** Where the next one starts, or else `end`. */
  find(view: DataView, start: number, end: number): number {
    const { first, isSpace } = this;
    for (let at = start; at < end; at++) {
      const byte = view.getUint8(at);
      if (isSpace ? isWhite(byte) : byte === first && this.isAt(view, at, end)) return at;
    }
    return end;
  }

  /** Where the field after the one found at `found` starts: past `end` if none was found. */
  after(view: DataView, found: number, end: number): number {
    let at = found + this.size;
    while (this.isSpace && at < end && isWhite(view.getUint8(at))) at++;
    return at;
  }

  /** For a line without this delimiter: throws if another gives a value for each key, as it would else be one value. */
  refuseAnother(line: string, keys: number): void {
    // With fewer keys, any sentence with a comma in it would do.
    const other = keys > 2 && USUAL_DELIMITERS.find((usual) => line.split(usual, keys + 1).length === keys);
    if (other && !line.includes(this.text))
      throw new BadInput(`the values seem to stand between ${JSON.stringify(other)}; set delimiter to that`);
  }
}

/** A tab may be written `\t` without double quotes too, or as `TAB`. */
export const delimiterParam = (description: string) =>
  param.name(description).map((text) => new Delimiter(text === "\\t" || text === "TAB" ? "\t" : text));
