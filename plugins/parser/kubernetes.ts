import { defineParser, parserParams, Regex, regexParser } from "../../lib/index.ts";

/** klog's header: `I0405 06:07:08.123456  812 file.go:42] `. */
export const KLOG = {
  firstLine: String.raw`^\w\d{4}`,
  expression: String.raw`^(?<severity>\w)(?<time>\d{4} \S*)\s+(?<pid>\d+)\s+(?<source>[^ \]]+)\] (?<message>.*)`,
  time_format: "%m%d %H:%M:%S.%N",
};

export default defineParser({
  type: "kubernetes",
  summary: "Reads the logs of Kubernetes' own components, in klog's format. The time's format is fixed.",
  params: parserParams({ time_key: "time" }),
  open: (settings) =>
    regexParser(new Regex(KLOG.expression, "m"), { ...settings, time_format: KLOG.time_format }, "klog's format"),
});
