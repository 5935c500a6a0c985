import { defineParser, param, parserParams, Regex, regexParser } from "../../lib/index.ts";

export default defineParser({
  type: "regexp",
  summary: "Makes a field of each named group of a regular expression.",
  params: {
    expression: param.regex("A Ruby regular expression with named groups."),
    ignorecase: param.boolean("The same as the flag in `/pattern/i`.").default(false),
    multiline: param.boolean("The same as the flag in `/pattern/m`: the dot matches newlines.").default(false),
    ...parserParams({ time_key: "time" }),
  },
  open(settings) {
    const { expression, ignorecase, multiline } = settings;
    const flags = new Set(expression.flags + (ignorecase ? "i" : "") + (multiline ? "m" : ""));
    const regex = ignorecase || multiline ? new Regex(expression.source, [...flags].join("")) : expression;
    return regexParser(regex, settings, "the expression");
  },
});
