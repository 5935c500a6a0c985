import { defineParser, parserParams, Regex } from "../../lib/index.ts";
import { KLOG } from "./kubernetes.ts";
import { multilineParser } from "./multiline.ts";

export default defineParser({
  type: "multiline_kubernetes",
  summary: "Like `kubernetes`, and joins the lines that follow a header to its message.",
  params: parserParams({ time_key: "time" }),
  open: (settings) =>
    multilineParser(new Regex(KLOG.expression, "m"), {
      ...settings,
      time_format: KLOG.time_format,
      format_firstline: new Regex(KLOG.firstLine),
    }),
});
