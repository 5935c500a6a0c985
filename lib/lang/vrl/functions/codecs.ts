// Bytes as text, compressed, and in other character sets.
import zlib from "node:zlib";
import { BadInput, messageOf } from "../../../event/bad-input.ts";
import { encodingNamed } from "../../../lines/encoding.ts";
import { MOST_BYTES } from "../operators.ts";
import { arg, define, type Functions } from "../signature.ts";
import { fromBytes, STRING } from "../value.ts";
import { countWithin } from "./numbers.ts";

const alphabet = arg.choice("charset", { standard: "base64", url_safe: "base64url" } as const).default("standard");

const unpadded = (text: string) => text.replace(/={1,2}$/, "");

/** Node skips what is not of the alphabet, so the result is checked by writing it again. */
function decodeStrictly(text: string, encoding: "base64" | "base64url" | "hex"): Buffer {
  const bytes = Buffer.from(text, encoding);
  if (unpadded(bytes.toString(encoding)) === (encoding === "hex" ? text.toLowerCase() : unpadded(text))) return bytes;
  throw new BadInput(`unable to decode value from ${encoding === "hex" ? "base16" : "base64"}`);
}

/** Byte 9 names the operating system. Vector says "unknown", so that the result is the same everywhere. */
const gzip = (bytes: Buffer, options: zlib.ZlibOptions) => zlib.gzipSync(bytes, options).fill(0xff, 9, 10);

const compression = (compress: (bytes: Buffer, options: zlib.ZlibOptions) => Buffer) =>
  define([arg.bytes(), countWithin("compression_level", 0, 10).default(6)], STRING, (bytes, level) =>
    fromBytes(compress(bytes, { level: Math.min(level, zlib.constants.Z_BEST_COMPRESSION) })),
  );

const decompression = (decompress: typeof zlib.gunzipSync) =>
  define([arg.bytes()], STRING, (bytes) => {
    try {
      return fromBytes(decompress(bytes, { maxOutputLength: MOST_BYTES }));
    } catch (error) {
      const why = error instanceof RangeError ? `it would be over ${MOST_BYTES} bytes` : messageOf(error);
      throw new BadInput(`unable to decode value: ${why}`);
    }
  });

/** VRL takes the web's names for character sets, where these all mean windows-1252. */
const charsetNamed = (name: string) =>
  encodingNamed(
    name.replace(/^(?:(?:us-)?ascii|latin1|iso-?8859-?1)$/i, "windows-1252").replace(/^utf-16$/i, "utf-16le"),
  );

const decodeCharset = (bytes: Buffer, charset: ReturnType<typeof charsetNamed>) =>
  charset?.decode(bytes) ?? bytes.toString();

/** The bytes of a text in which `mark` and two hex digits stand for one. */
export function unescapeBytes(text: string, mark: "%" | "="): Buffer {
  const escapes = mark === "%" ? /%([\da-f]{2})/gi : /=([\da-f]{2})/gi;
  const bytes = Buffer.from(text).toString("latin1");
  return Buffer.from(
    bytes.replace(escapes, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    "latin1",
  );
}

function decodeWord(_: string, charset: string, encoding: string, text: string): string {
  if (!/^[bq]$/i.test(encoding)) throw new BadInput(`Invalid encoding: ${JSON.stringify(encoding)}`);
  const bytes = /b/i.test(encoding) ? decodeStrictly(text, "base64") : unescapeBytes(text.replaceAll("_", " "), "=");
  return decodeCharset(bytes, charsetNamed(charset || "utf-8"));
}

/** RFC 2047's encoded words, or else one that lacks its `=?` and `?=`. */
function decodeMime(text: string): string {
  const decoded = text.replace(/=\?([^?]*)\?([^?]*)\?([^?]*)\?=/g, decodeWord);
  return decoded === text ? text.replace(/^([^?]*)\?([bq])\?([^?]*)$/i, decodeWord) : decoded;
}

export default {
  encode_base16: define([arg.bytes()], STRING, (bytes) => bytes.toString("hex")),
  decode_base16: define([arg.text()], STRING, (text) => fromBytes(decodeStrictly(text, "hex"))),

  encode_base64: define([arg.bytes(), arg.flag("padding", true), alphabet], STRING, (bytes, padding, encoding) => {
    const text = unpadded(bytes.toString(encoding));
    return padding ? text.padEnd(Math.ceil(text.length / 4) * 4, "=") : text;
  }),
  decode_base64: define([arg.text(), alphabet], STRING, (text, encoding) => fromBytes(decodeStrictly(text, encoding))),

  encode_gzip: compression(gzip),
  decode_gzip: decompression(zlib.gunzipSync),
  encode_zlib: compression(zlib.deflateSync),
  decode_zlib: decompression(zlib.inflateSync),

  encode_charset: define([arg.text(), arg.text("to_charset").map(charsetNamed)], STRING, (text, charset) =>
    charset ? fromBytes(charset.encode(text)) : text,
  ),
  decode_charset: define([arg.bytes(), arg.text("from_charset").map(charsetNamed)], STRING, decodeCharset),
  decode_mime_q: define([arg.text()], STRING, decodeMime),
} satisfies Functions;
