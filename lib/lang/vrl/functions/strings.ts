// Plain text, and file paths.
import { posix } from "node:path";
import { float } from "../../../event/value.ts";
import { arg, define, type Functions } from "../signature.ts";
import { ARRAY, asText, BOOLEAN, FLOAT, INTEGER, NULL, STRING } from "../value.ts";
import { tally } from "./arrays.ts";

const ESCAPE = "\x1b";
/** A control sequence, a command to the terminal, or a short escape. Node's own stripper misses private parameters. */
const ANSI_ESCAPE = new RegExp(`${ESCAPE}(?:\\[[0-?]*[ -/]*[@-~]|\\][^\x07${ESCAPE}]*\x07?|[ -/]*[0-~])`, "g");

const caseSensitive = arg.flag("case_sensitive", true);

const search = (finds: (text: string, part: string) => boolean) =>
  define([arg.text(), arg.text("substring"), caseSensitive], BOOLEAN, (text, part, sensitive) =>
    sensitive ? finds(text, part) : finds(text.toLowerCase(), part.toLowerCase()),
  );

function truncate(text: string, limit: number, suffix: string): string {
  let end = 0;
  for (let left = limit; left > 0 && end < text.length; left--)
    end += (text.codePointAt(end) as number) > 0xffff ? 2 : 1;
  return end < text.length ? text.slice(0, end) + suffix : text;
}

/** As Rust sees a path: the root is a part, and `.` is one only at the start. */
function pathParts(path: string): string[] {
  const parts = path.split("/").filter((part, index) => part !== "" && (part !== "." || index === 0));
  return path.startsWith("/") ? ["/", ...parts] : parts;
}

const SEGMENTATIONS: Readonly<Record<string, (bytes: Buffer) => Iterable<unknown>>> = {
  byte: (bytes) => bytes,
  codepoint: (bytes) => bytes.toString(),
  grapheme: (bytes) => Array.from(new Intl.Segmenter().segment(bytes.toString()), ({ segment }) => segment),
};

export default {
  downcase: define([arg.text()], STRING, (text) => text.toLowerCase()),
  upcase: define([arg.text()], STRING, (text) => text.toUpperCase()),
  strip_whitespace: define([arg.text()], STRING, (text) => text.trim()),
  strip_ansi_escape_codes: define([arg.text()], STRING, (text) => text.replace(ANSI_ESCAPE, "")),
  strlen: define([arg.text()], INTEGER, (text) => text.length - (text.match(/[\udc00-\udfff]/g)?.length ?? 0)),
  truncate: define([arg.text(), arg.count("limit"), arg.text("suffix").default("")], STRING, truncate),

  contains: search((text, part) => text.includes(part)),
  starts_with: search((text, part) => text.startsWith(part)),
  ends_with: search((text, part) => text.endsWith(part)),

  contains_all: define([arg.text(), arg.array("substrings"), caseSensitive], BOOLEAN, (text, parts, sensitive) => {
    const whole = sensitive ? text : text.toLowerCase();
    return parts.map(asText).every((part) => whole.includes(sensitive ? part : part.toLowerCase()));
  }),

  shannon_entropy: define(
    [arg.bytes(), arg.choice("segmentation", SEGMENTATIONS).default("byte")],
    FLOAT,
    (bytes, cut) => {
      const counts = [...tally(cut(bytes)).values()];
      const total = counts.reduce((sum, count) => sum + count, 0);
      return float(counts.reduce((entropy, count) => entropy - (count / total) * Math.log2(count / total), 0));
    },
  ),

  split_path: define([arg.text()], ARRAY, pathParts),
  dirname: define([arg.text()], STRING, posix.dirname),

  basename: define([arg.text()], STRING | NULL, (path) => {
    const last = pathParts(path).at(-1) ?? "/";
    return ["/", ".", ".."].includes(last) ? null : last;
  }),
} satisfies Functions;
