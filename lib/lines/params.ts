// The parameters that inputs which read logs line by line have in common.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";

export const USUAL_WAIT_SECONDS = 5;

export const lineInputParams = {
  encoding: param.name("The text's encoding. Events are always in UTF-8.").optional(),
  from_encoding: param.name("The text's encoding, if `encoding` names the one to convert to.").optional(),
  max_line_size: param
    .size("A longer line, with its newline, is passed over, and its start is kept as a dead letter.")
    .default("8m"),
  emit_unmatched_lines: param
    .boolean('Emits a line that cannot be parsed as `{"unmatched_line": ...}`, rather than as a dead letter.')
    .default(false),
  multiline_flush_interval: param
    .duration("How long a multiline event waits for another line.")
    .default(USUAL_WAIT_SECONDS),
  multiline: param
    .section("Joins lines into one event before they are parsed.", {
      pattern: param.regex("What a line is tested against.").optional(),
      grok_pattern: param.name("The same as a grok pattern, such as `^%{TIMESTAMP_ISO8601} `.").optional(),
      negate: param.boolean("Joins the lines that do not match, rather than those that do.").default(false),
      match: param
        .choice("Whether such a line goes after the previous line, or before the next.", ["after", "before"])
        .default("after"),
      timeout: param.duration("Takes the place of `multiline_flush_interval`.").optional(),
      max_lines: param.integer("An event ends at this many lines, and the next line starts another.", 1).default(500),
      multiline_tag: param.name("Added to the `tags` of each event that has several lines.").optional(),
    })
    .optional(),
};

export type LineInputSettings = Settings<typeof lineInputParams>;
