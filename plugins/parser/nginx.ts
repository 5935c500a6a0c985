import { defineParser, regexParser } from "../../lib/index.ts";
import { ACCESS_LOG, presetParams } from "./apache.ts";

const { timeFormat, userAndTime, requestAndResult, pathAndProtocol, refererAndAgent } = ACCESS_LOG;
const request = requestAndResult(pathAndProtocol('[^"]*?'));
const headers = String.raw`${refererAndAgent('[^"]*')}(?:\s+"?(?<http_x_forwarded_for>[^"]*)"?)?`;

export default defineParser({
  type: "nginx",
  summary: "Reads nginx's access log, in its default format with or without X-Forwarded-For.",
  params: presetParams(`^(?<remote>[^ ]*) (?<host>[^ ]*) ${userAndTime} ${request}(?: ${headers})?$`, timeFormat),
  open: (settings) => regexParser(settings.expression, settings, "nginx's access log format"),
});
