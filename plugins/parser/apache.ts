import { defineParser, param, parserParams, regexParser } from "../../lib/index.ts";

/** The pieces of the Common and the Combined Log Format, which nginx's is built on too. */
export const ACCESS_LOG = {
  timeFormat: "%d/%b/%Y:%H:%M:%S %z",
  userAndTime: String.raw`(?<user>[^ ]*) \[(?<time>[^\]]*)\]`,
  /** `path` is what stands between the method and the closing quote. */
  requestAndResult: (path: string) => String.raw`"(?<method>\S+)(?: +${path})?" (?<code>[^ ]*) (?<size>[^ ]*)`,
  /** A path that may hold spaces, and the protocol. Each run of spaces is taken whole, or a long one would take ages. */
  pathAndProtocol: (path: string) => String.raw`(?! )(?<path>${path})(?:(?<! ) +\S*)?`,
  refererAndAgent: (text: string) => `"(?<referer>${text})" "(?<agent>${text})"`,
};

/** The parameters of a parser that is `regexp` with defaults of its own. */
export const presetParams = (expression: string, time_format?: string) => ({
  expression: param.regex("Takes the place of the built-in expression.").default(`/${expression}/`),
  ...parserParams({ time_key: "time", time_format }),
});

const { timeFormat, userAndTime, requestAndResult, refererAndAgent } = ACCESS_LOG;
const request = requestAndResult(String.raw`(?<path>[^ ]*) +\S*`);

export default defineParser({
  type: "apache",
  summary: "Reads Apache's access log, keeping every field as text.",
  params: presetParams(`^(?<host>[^ ]*) [^ ]* ${userAndTime} ${request}(?: ${refererAndAgent('[^"]*')})?$`, timeFormat),
  open: (settings) => regexParser(settings.expression, settings, "Apache's access log format"),
});
