// Reads the pieces that timestamps are made of, straight from bytes.
import { Bytes } from "../../event/bytes.ts";
import { DAY, HOUR, MINUTE, MONTH, NANOSECOND, Parts, SECOND, YEAR } from "./parts.ts";
import type { Zone } from "./zone.ts";
import { zoneByName } from "./zone-names.ts";

const code = (character: string) => character.charCodeAt(0);
const [SPACE, PLUS, COMMA, MINUS, POINT, SLASH, ZERO, COLON] = [0x20, 0x2b, 0x2c, 0x2d, 0x2e, 0x2f, 0x30, 0x3a];
const LETTER_T = code("t");
const LETTER_Z = code("z");
const UNDERSCORE = code("_");
const LOWER_CASE = 0x20;
const LONGEST_ZONE_NAME = 40;
export const FRACTION_SCALES = [0, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1];

const isDigit = (byte: number) => byte >= ZERO && byte <= ZERO + 9;
const isLetter = (byte: number) => (byte | LOWER_CASE) >= 0x61 && (byte | LOWER_CASE) <= 0x7a;

/** The number that up to 15 digits spell, or else -1. */
export function digitsAt(view: DataView, start: number, end: number): number {
  if (end === start || end - start > 15) return -1;
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = view.getUint8(at) - 0x30;
    if (digit < 0 || digit > 9) return -1;
    value = value * 10 + digit;
  }
  return value;
}

/** Each method that returns a boolean says whether its piece was there. */
class TimeScanner {
  readonly parts = new Parts();
  at = 0;
  /** Where the digits that gave the nanoseconds lie. Empty if none did. */
  fractionAt = 0;
  fractionEnd = 0;
  private source = Bytes.of("");
  private view = this.source.view;
  private end = 0;

  open(source: Bytes, start: number, end: number): this {
    this.source = source;
    this.view = source.view;
    this.at = start;
    this.end = end;
    this.fractionAt = this.fractionEnd = start;
    this.parts.reset();
    return this;
  }

  /** 0 at the end. */
  private peek(ahead = 0): number {
    return this.at + ahead < this.end ? this.view.getUint8(this.at + ahead) : 0;
  }

  get atEnd(): boolean {
    return this.at >= this.end;
  }

  get atDigit(): boolean {
    return isDigit(this.peek());
  }

  take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  skipSpaces(): void {
    for (let byte = this.peek(); byte === SPACE || (byte >= 9 && byte <= 13); byte = this.peek()) this.at++;
  }

  /** Reads up to `most` digits. -1 if there are fewer than `least`. */
  digits(least: number, most: number): number {
    const { view, at: start } = this;
    const limit = Math.min(this.end, start + most);
    let value = 0;
    let at = start;
    for (; at < limit && isDigit(view.getUint8(at)); at++) value = value * 10 + (view.getUint8(at) - ZERO);
    if (at - start < least) return -1;
    this.at = at;
    return value;
  }

  private field(field: number, width: number): boolean {
    const value = this.digits(width, width);
    if (value >= 0) this.parts.set(field, value);
    return value >= 0;
  }

  /** The digits after a decimal point: `most` of them, or else all, of which nine count. */
  fraction(most?: number): boolean {
    const start = this.at;
    const value = this.digits(1, Math.min(most ?? 9, 9));
    if (value < 0) return false;
    this.parts.set(NANOSECOND, value * (FRACTION_SCALES[this.at - start] as number));
    this.fractionAt = start;
    this.fractionEnd = this.at;
    while (most === undefined && this.atDigit) this.at++;
    return true;
  }

  /** Reads a point or a comma and the digits after it, if they are there. */
  optionalFraction(): void {
    if ((this.peek() !== POINT && this.peek() !== COMMA) || !isDigit(this.peek(1))) return;
    this.at++;
    this.fraction();
  }

  /** The place in `names`, which are in lower case, of the name that comes next, whole or as three letters; or -1. */
  name(names: readonly string[]): number {
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      let length = 0;
      while (length < name.length && (this.peek(length) | LOWER_CASE) === name.charCodeAt(length)) length++;
      if (length < Math.min(name.length, 3)) continue;
      this.at += length === name.length ? length : 3;
      return index;
    }
    return -1;
  }

  /** `Z`, `+9`, `-0330`, `+05:45`, `GMT+8`, `PDT` or `Asia/Tokyo`. */
  zone(usualZone: Zone): boolean {
    if (!isLetter(this.peek())) return this.offset();
    const start = this.at++;
    if ((this.view.getUint8(start) | LOWER_CASE) === LETTER_Z && !isLetter(this.peek())) {
      this.parts.zone = 0;
      return true;
    }
    const inName = (byte: number) => isLetter(byte) || byte === SLASH || byte === UNDERSCORE;
    while (inName(this.peek()) && this.at - start < LONGEST_ZONE_NAME) this.at++;
    this.parts.zone = zoneByName(this.source.text(start, this.at), usualZone);
    if (this.parts.zone === 0 && isDigit(this.peek(1))) this.offset();
    return this.parts.zone !== undefined;
  }

  private offset(): boolean {
    const sign = this.take(PLUS) ? 1 : this.take(MINUS) ? -1 : 0;
    if (sign === 0) return false;
    const threeDigits = isDigit(this.peek(1)) && isDigit(this.peek(2)) && !isDigit(this.peek(3));
    const hours = this.digits(1, threeDigits ? 1 : 2);
    const minutes = this.sixtieths();
    const seconds = this.sixtieths();
    if (hours < 0 || hours > 23 || minutes > 59 || seconds > 59) return false;
    this.parts.zone = sign * (hours * 3600 + minutes * 60 + seconds) || 0;
    return true;
  }

  private sixtieths(): number {
    if (this.peek() === COLON && isDigit(this.peek(1)) && isDigit(this.peek(2))) this.at++;
    return Math.max(0, this.digits(2, 2));
  }

  /** A date, maybe with a time and a zone, in ISO 8601's long or short form. A space may stand for the `T`. */
  iso8601(usualZone: Zone): boolean {
    if (!this.field(YEAR, 4)) return false;
    const long = this.take(MINUS);
    if (!this.field(MONTH, 2) || (long && !this.take(MINUS)) || !this.field(DAY, 2)) return false;
    if (((this.peek() | LOWER_CASE) === LETTER_T || this.peek() === SPACE) && isDigit(this.peek(1))) this.at++;
    else if (long || !this.atDigit) return !this.atDigit;
    if (!this.field(HOUR, 2)) return false;
    this.take(COLON);
    if (!this.field(MINUTE, 2)) return false;
    if ((this.take(COLON) || this.atDigit) && !this.field(SECOND, 2)) return false;
    this.optionalFraction();
    this.optionalZone(usualZone);
    return true;
  }

  /** Reads a zone, maybe after spaces, if one is there. */
  optionalZone(usualZone: Zone): void {
    const { at } = this;
    this.skipSpaces();
    if (!this.zone(usualZone)) this.at = at;
  }
}

/** Reading a time is synchronous, so one serves all. */
export const scanner = new TimeScanner();
