// The standard grok names, as Ruby regular expressions. Field names are those that grok users know ("legacy").
const r = String.raw;

const oneOf = (...choices: string[]) => `(?:${choices.join("|")})`;
const separated = (item: string, separator: string, count: number) => `${item}(?:${separator}${item}){${count - 1}}`;

const OCTET = r`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
const DOTTED_QUAD = separated(OCTET, r`\.`, 4);

/** RFC 3986's rule: eight groups, of which the last two may be an IPv4 address and one run may be left out as `::`. */
function ipv6(): string {
  const group = r`\h{1,4}`;
  const groups = (least: number, most: number) => `(?:${group}:){${least},${most}}`;
  const shortened = [7, 6, 5, 4, 3, 2, 1, 0].map((before) => {
    const room = 7 - before;
    const after = [
      ...(room >= 2 ? [groups(0, room - 2) + DOTTED_QUAD] : []),
      ...(room >= 1 ? [groups(0, room - 1) + group] : []),
    ];
    return `${before === 0 ? ":" : groups(before, before)}:${oneOf(...after, "")}`;
  });
  const whole = groups(6, 6) + oneOf(DOTTED_QUAD, `${group}:${group}`);
  // The look ahead spares every other word all these alternatives.
  return r`(?=\h{0,4}:)${oneOf(whole, ...shortened)}(?:%[\w.~-]+)?`;
}

const quotedBy = (quote: string) => r`${quote}[^\\${quote}]*(?:\\.[^\\${quote}]*)*${quote}`;

/** Each word capitalised or not, or else in capitals. What stands in parentheses may be left out. */
function words(list: string, capitalsToo: boolean): string {
  const spellings = list.split(" ").flatMap((word) => {
    const initial = word.slice(0, 1);
    return [`[${initial.toUpperCase()}${initial}]${word.slice(1)}`, ...(capitalsToo ? [word.toUpperCase()] : [])];
  });
  return oneOf(...spellings.map((spelling) => spelling.replaceAll("(", "(?:").replaceAll(")", ")?")));
}

const TEXT = {
  DATA: ".*?",
  GREEDYDATA: ".*",
  SPACE: r`\s*`,
  NOTSPACE: r`\S+`,
  WORD: r`\b\w+\b`,
  QUOTEDSTRING: r`(?<!\\)${oneOf(...['"', "'", "`"].map(quotedBy))}`,
  QS: "%{QUOTEDSTRING}",
  USERNAME: r`[\w.-]+`,
  USER: "%{USERNAME}",
  UUID: r`\h{8}-\h{4}-\h{4}-\h{4}-\h{12}`,
  LOGLEVEL: words(
    "trace debug inf(o)(rmation) notice war(n)(ing) er(r)(or) cri(t)(ical) alert severe fatal emerg(ency)",
    true,
  ),
};

const NUMBERS = {
  INT: r`[-+]?\d+`,
  POSINT: r`\b[1-9]\d*\b`,
  NONNEGINT: r`\b\d+\b`,
  // A number is taken whole or not at all.
  BASE10NUM: r`(?<![-+.\d])[-+]?(?:\d*\.\d+|\d+(?!\.\d))(?!\d)`,
  NUMBER: "%{BASE10NUM}",
  BASE16NUM: r`(?<!\h)[-+]?(?:0x)?\h+`,
  BASE16FLOAT: r`\b(?<![\h.])[-+]?(?:0x)?(?:\h+(?:\.\h*)?|\.\h+)\b`,
};

const NETWORK = {
  COMMONMAC: separated(r`\h\h`, ":", 6),
  WINDOWSMAC: separated(r`\h\h`, "-", 6),
  CISCOMAC: separated(r`\h{4}`, r`\.`, 3),
  MAC: "%{COMMONMAC}|%{WINDOWSMAC}|%{CISCOMAC}",
  IPV4: r`(?<!\d)${DOTTED_QUAD}(?!\d)`,
  IPV6: ipv6(),
  IP: "%{IPV6}|%{IPV4}",
  HOSTNAME: r`\b[a-zA-Z\d][-a-zA-Z\d]{0,62}(?:\.[a-zA-Z\d][-a-zA-Z\d]{0,62})*\.?`,
  IPORHOST: "%{IP}|%{HOSTNAME}",
  HOSTPORT: "%{IPORHOST}:%{POSINT}",
  EMAILLOCALPART: r`[a-zA-Z][-\w.+,/:;<=]+`,
  EMAILADDRESS: "%{EMAILLOCALPART}@%{HOSTNAME}",
};

const PLACES = {
  UNIXPATH: "/[-/_%!$@:.,+~[:alnum:]]*",
  WINPATH: r`(?:[a-zA-Z]+:|\\)\\[^?*]*`,
  PATH: "%{UNIXPATH}|%{WINPATH}",
  TTY: r`/dev/(?:pts|tty)\w*/?\d+`,
  URIPROTO: r`[a-zA-Z][-+.a-zA-Z\d]+`,
  URIHOST: "%{IPORHOST}(?::%{POSINT:port})?",
  URIPATH: r`/[-\w/.~!$&'()*+,;=:@%#{}]*`,
  URIQUERY: r`[-\w/.~!$&'()*+,;=:@%#{}?|<>\[\]]*`,
  URIPARAM: r`\?%{URIQUERY}`,
  URIPATHPARAM: "%{URIPATH}%{URIPARAM}?",
  URI: "%{URIPROTO}://(?:%{USER}(?::[^@]*)?@)?%{URIHOST}?%{URIPATHPARAM}?",
  URN: r`urn:[a-zA-Z\d][-a-zA-Z\d]{0,31}:(?:[-\w/.!$'()*+,;=:@?#]|%\h\h)+`,
};

const ENGLISH_MONTHS =
  "jan(uary) feb(ruary) mar(ch) apr(il) may jun(e) jul(y) aug(ust) sep(tember) oct(ober) nov(ember) dec(ember)";
const GERMAN_MONTHS = "januar februar mär(z) mrz mai juni juli okt(ober) dez(ember)";

const TIMES = {
  YEAR: r`\d\d(?:\d\d)?`,
  MONTH: r`\b${words(`${ENGLISH_MONTHS} ${GERMAN_MONTHS}`, false)}\b`,
  MONTHNUM: "1[0-2]|0?[1-9]",
  MONTHNUM2: "1[0-2]|0[1-9]",
  MONTHDAY: r`3[01]|[12]\d|0?[1-9]`,
  DAY: "(?:Mon|Fri|Sun)(?:day)?|Tue(?:sday)?|Wed(?:nesday)?|Thu(?:rsday)?|Sat(?:urday)?",
  HOUR: r`2[0-3]|[01]?\d`,
  MINUTE: r`[0-5]\d`,
  SECOND: r`(?:60|[0-5]?\d)(?:[.,:]\d+)?`,
  TIME: r`%{HOUR}:%{MINUTE}:%{SECOND}(?!\d)`,
  TZ: "UTC|[ACEMP][DS]T",
  ISO8601_SECOND: "%{SECOND}",
  ISO8601_TIMEZONE: "Z|[-+]%{HOUR}:?%{MINUTE}",
  TIMESTAMP_ISO8601: "%{YEAR}-%{MONTHNUM}-%{MONTHDAY}[T ]%{HOUR}:?%{MINUTE}(?::?%{SECOND})?%{ISO8601_TIMEZONE}?",
  DATE_US: "%{MONTHNUM}[-/]%{MONTHDAY}[-/]%{YEAR}",
  DATE_EU: "%{MONTHDAY}[-./]%{MONTHNUM}[-./]%{YEAR}",
  DATE: "%{DATE_US}|%{DATE_EU}",
  DATESTAMP: "%{DATE}[ -]%{TIME}",
  DATESTAMP_RFC822: "%{DAY} %{MONTH} %{MONTHDAY} %{YEAR} %{TIME} %{TZ}",
  DATESTAMP_RFC2822: "%{DAY}, %{MONTHDAY} %{MONTH} %{YEAR} %{TIME} %{ISO8601_TIMEZONE}",
  DATESTAMP_OTHER: "%{DAY} %{MONTH} %{MONTHDAY} %{TIME} %{TZ} %{YEAR}",
  DATESTAMP_EVENTLOG: "%{YEAR}%{MONTHNUM2}%{MONTHDAY}%{HOUR}%{MINUTE}%{SECOND}",
};

export const orDash = (pattern: string) => `(?:-|${pattern})`;
export const bracketed = (pattern: string) => r`\[${pattern}\]`;
export const optional = (pattern: string) => `(?:${pattern})?`;

const HTTPD = {
  HTTPDATE: "%{MONTHDAY}/%{MONTH}/%{YEAR}:%{TIME} %{INT}",
  HTTPDERROR_DATE: "%{DAY} %{MONTH} %{MONTHDAY} %{TIME} %{YEAR}",
  HTTPDUSER: "%{EMAILADDRESS}|%{USER}",
  HTTPD_COMMONLOG: [
    "%{IPORHOST:clientip} %{HTTPDUSER:ident} %{HTTPDUSER:auth}",
    bracketed("%{HTTPDATE:timestamp}"),
    `"${oneOf(`%{WORD:verb} %{NOTSPACE:request}${optional(" HTTP/%{NUMBER:httpversion}")}`, "%{DATA:rawrequest}")}"`,
    orDash("%{NUMBER:response}"),
    orDash("%{NUMBER:bytes}"),
  ].join(" "),
  HTTPD_COMBINEDLOG: "%{HTTPD_COMMONLOG} %{QS:referrer} %{QS:agent}",
  COMMONAPACHELOG: "%{HTTPD_COMMONLOG}",
  COMBINEDAPACHELOG: "%{HTTPD_COMBINEDLOG}",
  HTTPD20_ERRORLOG: [
    bracketed("%{HTTPDERROR_DATE:timestamp}"),
    bracketed("%{LOGLEVEL:loglevel}") + optional(` ${bracketed("client %{IPORHOST:clientip}")}`),
    "%{GREEDYDATA:message}",
  ].join(" "),
  HTTPD24_ERRORLOG: [
    bracketed("%{HTTPDERROR_DATE:timestamp}"),
    bracketed("%{WORD:module}?:%{LOGLEVEL:loglevel}"),
    bracketed(`pid %{POSINT:pid}${optional(":tid %{NUMBER:tid}")}`) +
      optional(r` \(%{POSINT:proxy_errorcode}\)%{DATA:proxy_message}:`) +
      optional(` ${bracketed("client %{IPORHOST:clientip}:%{POSINT:clientport}")}`) +
      optional(" %{DATA:errorcode}:"),
    "%{GREEDYDATA:message}",
  ].join(" "),
  HTTPD_ERRORLOG: "%{HTTPD20_ERRORLOG}|%{HTTPD24_ERRORLOG}",
};

const SYSLOG_ORIGIN = `${optional("%{SYSLOGFACILITY} ")}%{SYSLOGHOST:logsource}`;

const SYSLOG = {
  SYSLOGTIMESTAMP: "%{MONTH} +%{MONTHDAY} %{TIME}",
  SYSLOGHOST: "%{IPORHOST}",
  SYSLOGFACILITY: "<%{NONNEGINT:facility}.%{NONNEGINT:priority}>",
  PROG: r`[!-Z\\^-~]+`,
  SYSLOGPROG: `%{PROG:program}${optional(bracketed("%{POSINT:pid}"))}`,
  SYSLOGBASE: `%{SYSLOGTIMESTAMP:timestamp} ${SYSLOG_ORIGIN} %{SYSLOGPROG}:`,
  SYSLOGBASE2: `${oneOf("%{SYSLOGTIMESTAMP:timestamp}", "%{TIMESTAMP_ISO8601:timestamp8601}")} ${SYSLOG_ORIGIN}${optional(" %{SYSLOGPROG}:")}`,
  SYSLOGLINE: "%{SYSLOGBASE2} %{GREEDYDATA:message}",
  SYSLOGPAMSESSION: [
    "%{SYSLOGBASE}",
    r`(?=%{GREEDYDATA:message})%{WORD:pam_module}\(%{DATA:pam_caller}\):`,
    `session %{WORD:pam_session_state} for user %{USERNAME:username}${optional(" by %{GREEDYDATA:pam_by}")}`,
  ].join(" "),
  CRON_ACTION: "[ A-Z]+",
  CRONLOG: r`%{SYSLOGBASE} \(%{USER:user}\) %{CRON_ACTION:action} \(%{DATA:message}\)`,
  SYSLOG5424PRINTASCII: "[!-~]+",
  SYSLOG5424PRI: "<%{NONNEGINT:syslog5424_pri}>",
  SYSLOG5424SD: r`(?:\[(?:\\.|[^\\\]])*\])+|\[.*?\]+`,
  SYSLOG5424BASE: [
    "%{SYSLOG5424PRI}%{NONNEGINT:syslog5424_ver}",
    orDash("%{TIMESTAMP_ISO8601:syslog5424_ts}"),
    orDash("%{IPORHOST:syslog5424_host}"),
    ...["app", "proc", "msgid"].map((name) => orDash(`%{SYSLOG5424PRINTASCII:syslog5424_${name}}`)),
    `${orDash("%{SYSLOG5424SD:syslog5424_sd}")}?`,
  ].join(" +"),
  SYSLOG5424LINE: "%{SYSLOG5424BASE} +%{GREEDYDATA:syslog5424_msg}",
};

const JAVA_NAME = r`[a-zA-Z_$][\w$]*`;
const JAVA_CLOCK = "%{HOUR}:?%{MINUTE}:?%{SECOND}";

const JAVA = {
  JAVACLASS: r`${JAVA_NAME}(?:\.${JAVA_NAME})*`,
  JAVAMETHOD: `<init>|<clinit>|${JAVA_NAME}`,
  JAVAFILE: r`[-\w$. ]+`,
  JAVATHREAD: r`[A-Z][A-Z]-Processor\d+`,
  JAVALOGMESSAGE: ".*",
  JAVASTACKTRACEPART: r`\s*at %{JAVACLASS:class}\.%{JAVAMETHOD:method}\(%{JAVAFILE:file}${optional(":%{NUMBER:line}")}\)`,
  CATALINA_DATESTAMP: `%{MONTH} %{MONTHDAY}, 20%{YEAR} ${JAVA_CLOCK} [AP]M`,
  CATALINALOG: "%{CATALINA_DATESTAMP:timestamp} %{JAVACLASS:class} %{JAVALOGMESSAGE:logmessage}",
  TOMCAT_DATESTAMP: `20%{YEAR}-%{MONTHNUM}-%{MONTHDAY} ${JAVA_CLOCK} %{ISO8601_TIMEZONE}`,
  TOMCATLOG: [
    "%{TOMCAT_DATESTAMP:timestamp}",
    "%{LOGLEVEL:level}",
    "%{JAVACLASS:class} - %{JAVALOGMESSAGE:logmessage}",
  ].join(r` \| `),
};

export const STANDARD_PATTERNS: ReadonlyMap<string, string> = new Map(
  Object.entries({ ...TEXT, ...NUMBERS, ...NETWORK, ...PLACES, ...TIMES, ...HTTPD, ...SYSLOG, ...JAVA }),
);
