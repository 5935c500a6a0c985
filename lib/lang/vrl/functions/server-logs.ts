// The logs of Apache, nginx and Google's libraries, under the field names that Vector gives them.
import { BadInput } from "../../../event/bad-input.ts";
import { Zone } from "../../time/zone.ts";
import { arg, choose, define, type Functions } from "../signature.ts";
import { OBJECT, type Value, type ValueMap } from "../value.ts";
import { TimeFormat, timeFormat } from "./time.ts";
import { readFloat, readInteger } from "./types.ts";

const { raw } = String;

const INTEGERS =
  "status size pid tid cid port id line body_bytes_size request_length upstream_response_length upstream_status";
const GLOG_LEVELS = { I: "info", W: "warning", E: "error", F: "fatal" };

/** How the fields that are not text are read. */
const READERS = new Map<string, (text: string) => Value>([
  ...INTEGERS.split(" ").map((name) => [name, readInteger] as const),
  ...["excess", "request_time", "upstream_response_time"].map((name) => [name, readFloat] as const),
  ["level", (letter) => choose("the log level", GLOG_LEVELS, letter)],
]);

const field = (name: string, form = raw`\S+`) => `(?<${name}>${form})`;
/** A dash stands for no value, and the field is then left out. */
const orDash = (form: string) => `(?:-|${form})`;
const maybe = (name: string, form?: string) => orDash(field(name, form));
const count = (name: string) => field(name, raw`\d+`);
const quoted = (name: string) => `"${field(name, '[^"]*')}"`;
const quotedOrDash = (name: string) => `"${maybe(name, '[^"]*')}"`;
const bracketed = (form: string) => raw`\[${form}\]`;
const TO_BRACKET = raw`[^\]]+`;
const TIME = bracketed(field("timestamp", TO_BRACKET));

/** Parts with white space between them. */
const line = (parts: readonly string[], ending = "$") => new RegExp(`^${parts.join(raw`\s+`)}${ending}`);

const APACHE_REQUEST = field(
  "message",
  raw`${field("method", raw`\w+`)}\s+${field("path")}\s+${field("protocol", ".*?")}|.*?`,
);
const APACHE_ACCESS = [
  maybe("host"),
  maybe("identity"),
  maybe("user", ".*?"),
  orDash(bracketed(maybe("timestamp", TO_BRACKET))),
  orDash(raw`"${orDash(raw`\s*${APACHE_REQUEST}\s*`)}"`),
  orDash(count("status")),
  orDash(count("size")),
];
const APACHE_ERROR = [
  TIME,
  bracketed(`${maybe("module", "[^:]*")}:${field("severity", TO_BRACKET)}`),
  bracketed(raw`pid\s*${count("pid")}(?::\s*tid\s*${field("thread", raw`\d+`)})?`),
];
const APACHE_CLIENT = bracketed(raw`client\s*${field("client", TO_BRACKET)}:${count("port")}`);

const COMMON = [line(APACHE_ACCESS)];
const APACHE = {
  common: COMMON,
  combined: [
    line([...APACHE_ACCESS, ...["referrer", "agent"].map((name) => orDash(`"${maybe(name, ".*?")}"`))], raw`(?:\s|$)`),
  ],
  error: [
    line([...[...APACHE_ERROR, APACHE_CLIENT].map(orDash), maybe("message", ".*")]),
    // An error from the system comes before the client, who may be missing.
    line([
      ...APACHE_ERROR,
      raw`${field("message1", raw`(?:[^[]*?:\s+){1,2}`)}?(?:${APACHE_CLIENT}\s+)?${field("message2", ".*")}`,
    ]),
  ],
};

const nginxAccess = (client: string, user: string, size: string) => [
  maybe(client),
  "-",
  maybe(user),
  TIME,
  quoted("request"),
  count("status"),
  count(size),
];
const NGINX_MAIN = [
  ...nginxAccess("remote_addr", "remote_user", "body_bytes_size"),
  quotedOrDash("http_referer"),
  quotedOrDash("http_user_agent"),
];
const NGINX_ERROR_DETAILS = [
  raw`excess:\s+${field("excess", raw`[^\s,]+`)},? by zone ${quoted("zone")}`,
  ...["client", "server"].map((name) => raw`${name}:\s+${field(name, "[^,]*")}`),
  ...["request", "upstream", "host"].map((name) => raw`${name}:\s+${quoted(name)}`),
  raw`referr?er:\s+${quoted("referer")}`,
];

const NGINX = {
  combined: [
    line(
      [...nginxAccess("client", "user", "size"), quoted("referer"), quoted("agent")],
      raw`(?:\s+${quotedOrDash("compression")})?$`,
    ),
  ],
  main: [line([...NGINX_MAIN, quotedOrDash("http_x_forwarded_for")])],
  ingress_upstreaminfo: [
    line([
      ...NGINX_MAIN,
      count("request_length"),
      field("request_time"),
      bracketed(field("proxy_upstream_name", TO_BRACKET)),
      bracketed(`${field("proxy_alternative_upstream_name", TO_BRACKET)}?`),
      field("upstream_addr"),
      ...["upstream_response_length", "upstream_response_time", "upstream_status"].map((name) => maybe(name)),
      field("req_id"),
    ]),
  ],
  error: [
    line([
      field("timestamp", ".+?"),
      bracketed(field("severity", raw`\w+`)),
      raw`${count("pid")}#${count("tid")}:(?:\s+\*${count("cid")})?`,
      field("message", ".+?") + NGINX_ERROR_DETAILS.map((detail) => raw`(?:,\s+${detail})?`).join(""),
    ]),
  ],
};

function readLine(text: string, forms: readonly RegExp[], format: TimeFormat, zone: Zone): ValueMap {
  const trimmed = text.trim();
  for (const form of forms) {
    const groups = form.exec(trimmed)?.groups;
    if (!groups) continue;
    const fields: ValueMap = new Map();
    for (const name in groups) {
      const part = groups[name];
      if (part !== undefined)
        fields.set(name, name === "timestamp" ? format.read(part, zone) : (READERS.get(name)?.(part) ?? part));
    }
    return fields;
  }
  throw new BadInput("failed parsing log line");
}

function glog(dateDigits: number, dateFormat: string) {
  const start = field("level", raw`\w`) + field("timestamp", raw`\d{${dateDigits}} [\d:.]+`);
  const forms = [
    line([start, count("id"), raw`${field("file", ".+?")}:${count("line")}\]`], raw`\s?${field("message", ".*")}$`),
  ];
  const format = new TimeFormat(`${dateFormat} %T%.f`);
  return define([arg.text()], OBJECT, (text) => readLine(text, forms, format, Zone.utc));
}

const ACCESS_TIME = new TimeFormat("%d/%b/%Y:%T %z");
const NGINX_ERROR_TIME = new TimeFormat("%Y/%m/%d %T");
const timestampFormat = timeFormat("timestamp_format").optional();

const serverLog = (formats: Readonly<Record<string, readonly RegExp[]>>) =>
  define([arg.text(), arg.choice("format", formats), timestampFormat, arg.site], OBJECT, (text, forms, format, site) =>
    readLine(text, forms, format ?? (forms === NGINX.error ? NGINX_ERROR_TIME : ACCESS_TIME), site.environment.zone),
  );

export default {
  parse_apache_log: serverLog(APACHE),
  parse_nginx_log: serverLog(NGINX),

  parse_common_log: define([arg.text(), timestampFormat, arg.site], OBJECT, (text, format, site) =>
    readLine(text, COMMON, format ?? ACCESS_TIME, site.environment.zone),
  ),

  parse_glog: glog(8, "%Y%m%d"),
  parse_klog: glog(4, "%m%d"),
} satisfies Functions;
