import { defineParser, regexParser } from "../../lib/index.ts";
import { presetParams } from "./apache.ts";

const bracketed = (name: string, before = "") => String.raw`\[${before}(?<${name}>[^\]]*)\]`;
const labelled = (name: string) => `(?: ${bracketed(name, `${name} `)})?`;

/** Apache 2.4's time and 2.2's, which are quicker to read with a format than without. */
const time_format_fallbacks = ["%b %d %T.%N %Y", "%b %d %T %Y"];

export default defineParser({
  type: "apache_error",
  summary: "Reads Apache's error log.",
  params: presetParams(
    `^${bracketed("time", "[^ ]* ")} ${bracketed("level")}${labelled("pid")}${labelled("client")} (?<message>.*)$`,
  ),
  open: (settings) =>
    regexParser(
      settings.expression,
      settings.time_format_fallbacks ? settings : { ...settings, time_format_fallbacks },
      "Apache's error log format",
    ),
});
