import { defineParser, joinedFrom, param } from "../../lib/index.ts";
import { grokParams, grokParser } from "./grok.ts";

export default defineParser({
  type: "multiline_grok",
  summary: "Joins lines, and matches grok patterns in which the dot matches newlines.",
  params: {
    multiline_start_regexp: param.regex("Matches the line that starts an event.").optional(),
    ...grokParams,
    multiline: param.ignored("The dot always matches newlines."),
  },
  async open(settings, context) {
    const parser = await grokParser({ ...settings, multiline: true }, context);
    const { multiline_start_regexp: firstLine } = settings;
    return firstLine ? { ...parser, ...joinedFrom(firstLine), bounded: false } : parser;
  },
});
