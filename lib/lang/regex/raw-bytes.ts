// Lets a regex run over text that is not valid UTF-8, and gives the very bytes back. Each invalid byte is stood in for by
// a lone surrogate, which no valid text decodes to, and which a regex takes for one character.
import type { Text } from "../../event/text.ts";

const STAND_IN_BASE = 0xdc00;
const STAND_IN = /([\udc80-\udcff]+)/u;

/** Over one character for each byte: a run of well-formed sequences, or else one invalid byte. */
const SEQUENCES =
  /((?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]){1,1000}|[\x80-\xff]/g;

/** The text, with stand-ins if it needs any. */
export function decodeRaw(text: Text): string {
  const decoded = text.toString();
  if (!decoded.includes("\ufffd")) return decoded;
  return text.source.buffer
    .toString("latin1", text.start, text.end)
    .replace(SEQUENCES, (bytes, valid) =>
      valid ? Buffer.from(bytes, "latin1").toString() : String.fromCharCode(STAND_IN_BASE + bytes.charCodeAt(0)),
    );
}

export function encodeRaw(text: string): Buffer {
  // Latin-1 keeps each stand-in's low byte.
  return Buffer.concat(text.split(STAND_IN).map((piece, index) => Buffer.from(piece, index % 2 ? "latin1" : "utf8")));
}

export const hasStandIns = (text: string): boolean => STAND_IN.test(text);

/** How many bytes the text stands for. */
export const rawLength = (text: string): number =>
  hasStandIns(text) ? encodeRaw(text).length : Buffer.byteLength(text);
