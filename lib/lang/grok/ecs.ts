// The standard patterns with the field names of the Elastic Common Schema ("ecs-v1").
import { bracketed, optional, orDash, STANDARD_PATTERNS } from "./patterns.ts";

/** What becomes of each legacy field that is not the same here. An empty name leaves it out. */
const FIELDS: Readonly<Record<string, string>> = {
  port: "",
  rawrequest: "",
  pam_by: "",
  timestamp8601: "timestamp",
  logsource: "host.hostname",
  program: "process.name",
  pid: "process.pid:integer",
  tid: "process.thread.id:integer",
  facility: "log.syslog.facility.code:integer",
  priority: "log.syslog.priority:integer",
  clientip: "source.address",
  clientport: "source.port:integer",
  ident: "apache.access.user.identity",
  auth: "user.name",
  verb: "http.request.method",
  request: "url.original",
  httpversion: "http.version",
  response: "http.response.status_code:integer",
  bytes: "http.response.body.bytes:integer",
  loglevel: "log.level",
  module: "apache.error.module",
  proxy_errorcode: "apache.error.proxy.error.code",
  proxy_message: "apache.error.proxy.error.message",
  errorcode: "error.code",
  pam_module: "system.auth.pam.module",
  pam_caller: "system.auth.pam.origin",
  pam_session_state: "system.auth.pam.session_state",
  username: "user.name",
  user: "user.name",
  action: "system.cron.action",
  syslog5424_pri: "log.syslog.priority:integer",
  syslog5424_ver: "system.syslog.version",
  syslog5424_ts: "timestamp",
  syslog5424_host: "host.hostname",
  syslog5424_app: "process.name",
  syslog5424_proc: "process.pid:integer",
  syslog5424_msgid: "event.code",
  syslog5424_sd: "system.syslog.structured_data",
  syslog5424_msg: "message",
  class: "java.log.origin.class.name",
  method: "log.origin.function",
  file: "log.origin.file.name",
  line: "log.origin.file.line:integer",
  level: "log.level",
  logmessage: "message",
};

/** The patterns that differ by more than their fields' names, or are new. */
const RESHAPED = {
  HTTPD_COMBINEDLOG: `%{HTTPD_COMMONLOG} "${orDash("%{DATA:http.request.referrer}")}" "${orDash("%{DATA:user_agent.original}")}"`,
  SYSLOGBASE2: `(?:%{SYSLOGTIMESTAMP:timestamp}|%{TIMESTAMP_ISO8601:timestamp})${[" %{SYSLOGFACILITY}", " %{SYSLOGHOST:logsource}", " %{SYSLOGPROG}:"].map(optional).join("")}`,
  CATALINA7_DATESTAMP: "%{MONTH} %{MONTHDAY}, %{YEAR} %{TIME} [AP]M",
  CATALINA8_DATESTAMP: "%{MONTHDAY}-%{MONTH}-%{YEAR} %{TIME}",
  CATALINA_DATESTAMP: "%{CATALINA8_DATESTAMP}|%{CATALINA7_DATESTAMP}",
  CATALINA7_LOG: [
    "%{CATALINA7_DATESTAMP:timestamp}",
    String.raw`%{JAVACLASS:class}${optional(" %{JAVAMETHOD:method}")}\s*${optional("%{LOGLEVEL:level}:")}`,
    "%{JAVALOGMESSAGE:message}",
  ].join(" "),
  CATALINA8_LOG: [
    "%{CATALINA8_DATESTAMP:timestamp} %{LOGLEVEL:level}",
    bracketed("%{DATA:java.log.origin.thread.name}"),
    String.raw`%{JAVACLASS:class}\.%{JAVAMETHOD:method}? %{JAVALOGMESSAGE:message}`,
  ].join(" "),
  CATALINALOG: "%{CATALINA8_LOG}|%{CATALINA7_LOG}",
  TOMCAT7_LOG: "%{CATALINA7_LOG}",
  TOMCAT8_LOG: "%{CATALINA8_LOG}",
  TOMCATLEGACY_DATESTAMP: `%{YEAR}-%{MONTHNUM}-%{MONTHDAY} %{TIME}${optional(" %{ISO8601_TIMEZONE}")}`,
  TOMCATLEGACY_LOG: (STANDARD_PATTERNS.get("TOMCATLOG") as string).replace("TOMCAT_", "TOMCATLEGACY_"),
  TOMCAT_DATESTAMP: "%{CATALINA_DATESTAMP}|%{TOMCATLEGACY_DATESTAMP}",
  TOMCATLOG: "%{CATALINALOG}|%{TOMCATLEGACY_LOG}",
};

function renamed(pattern: string): string {
  return pattern.replace(/%\{(\w+):(\w+)\}/g, (_, name: string, legacy: string) => {
    const field = FIELDS[legacy] ?? legacy;
    const reference = field ? `%{${name}:${field}}` : `%{${name}}`;
    // A user who is not known has no field.
    return name === "HTTPDUSER" ? orDash(reference) : reference;
  });
}

export const ECS_PATTERNS: ReadonlyMap<string, string> = new Map(
  [...STANDARD_PATTERNS, ...Object.entries(RESHAPED)].map(([name, pattern]) => [name, renamed(pattern)]),
);
