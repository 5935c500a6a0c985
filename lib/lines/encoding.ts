// Text in other encodings. Inside the router, all text is UTF-8.
import { createRequire } from "node:module";
import { BadInput } from "../event/bad-input.ts";

export interface Encoding {
  /** The size of a code unit, in bytes. */
  readonly unit: number;
  encode(text: string): Buffer;
  /** What cannot be decoded becomes U+FFFD. */
  decode(bytes: Buffer): string;
}

const UNCONVERTED = /^(?:utf-?8|cp65001|ascii-8bit|binary|(?:us-)?ascii)$/i;
/** Ruby's names that iconv-lite knows by another. */
const OTHER_NAMES: Readonly<Record<string, string>> = { cp51932: "euc-jp", "eucjp-ms": "euc-jp" };

/** Undefined for an encoding whose bytes are taken as they are. */
export function encodingNamed(stated: string): Encoding | undefined {
  if (UNCONVERTED.test(stated)) return undefined;
  if (/^(?:utf-?(?:16|32)|ucs-?[24])$/i.test(stated))
    throw new BadInput(`name the byte order too: ${stated}LE, as on Windows, or ${stated}BE`);
  const iconv: typeof import("iconv-lite") = createRequire(import.meta.url)("iconv-lite");
  const name = OTHER_NAMES[stated.toLowerCase()] ?? stated;
  if (!iconv.encodingExists(name)) throw new BadInput("it is no known encoding, such as Shift_JIS, GBK or UTF-16LE");
  return {
    unit: iconv.encode("\n", name).length,
    encode: (text) => iconv.encode(text, name),
    decode: (bytes) => iconv.decode(bytes, name),
  };
}
