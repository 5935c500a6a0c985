// The parameters that every `<parse>` takes.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { timeReadingParams } from "../plugin/time-params.ts";
import { readTypes } from "./types.ts";

/** `usual` holds the parser's own defaults. */
export function parserParams(usual: { time_key?: string; time_format?: string } = {}) {
  const timeKey = param.string("The field that holds the event's time.").optional();
  const { time_format } = timeReadingParams;
  return {
    time_key: usual.time_key ? timeKey.default(usual.time_key) : timeKey,
    keep_time_key: param.boolean("Leaves that field in the record.").default(false),
    ...timeReadingParams,
    time_format: usual.time_format ? time_format.default(usual.time_format) : time_format,
    types: param
      .hash("Converts fields, as in `code:integer,tags:array`: to string, integer, float, bool, time or array.")
      .map(readTypes)
      .optional(),
    null_value_pattern: param.regex("Text that matches becomes null.").optional(),
    null_empty_string: param.boolean("Empty text becomes null.").default(false),
    estimate_current_event: param
      .boolean("In the parser filter, an event whose text holds no time gets the present one, not the one it had.")
      .default(true),
    timeout: param.duration("How long one text may take before it is given up.").optional(),
  };
}

export type ParserSettings = Settings<ReturnType<typeof parserParams>>;
