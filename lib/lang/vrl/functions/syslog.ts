// Syslog as Vector reads it: either RFC, with most parts optional, and the structured data taken apart.
import { BadInput } from "../../../event/bad-input.ts";
import type { Zone } from "../../time/zone.ts";
import { arg, define, type Functions } from "../signature.ts";
import { Timestamp } from "../timestamp.ts";
import { INTEGER, OBJECT, objectOf, STRING, type Value, type ValueMap } from "../value.ts";
import { TimeFormat } from "./time.ts";

const SEVERITIES = ["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"];
const OTHER_SPELLINGS = new Map([
  ["panic", "emerg"],
  ["error", "err"],
  ["warn", "warning"],
]);

const facilitiesWith = (disputed: string) => [
  ...`kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp ${disputed}`.split(" "),
  ...Array.from({ length: 8 }, (_, number) => `local${number}`),
];
// Vector's functions do not agree on the names of 13 to 15.
const FACILITIES = facilitiesWith("security console solaris-cron");
const PARSED_FACILITIES = facilitiesWith("audit alert clockd");

const PRIORITY = /^<(\d{1,3})>/;
const RFC_5424 = /^(\d+) +(\S+) +(\S+) +(\S+) +(\S+) +(\S+) *(.*)/s;
const RFC_3164 = /^ *([A-Za-z]{3} +\d\d? +(?:\d{4} +)?\d\d?:\d\d:\d\d(?:\.\d+)?|\d{4}-\S+[\dZz]):?(.*)/s;
/** A host, which may be an IPv6 address, and a tag. Either may be missing. */
const SENDER = /^(?: +([\da-f]*:[\da-f:]+[\da-f](?= )|[^\s:]+))?(?: ([^\s:]+))? *:? *(.*)/is;
const ELEMENT = /\[([^\s\]="]+)((?: +[^\s\]="]+= *"(?:[^"\\]|\\.)*")*) *\]/gsy;
const PARAMETER = /([^\s=]+)= *"((?:[^"\\]|\\.)*)"/gs;

const [WITH_YEAR, WITHOUT_YEAR] = [new TimeFormat("%b %e %Y %T%.f"), new TimeFormat("%b %e %T%.f")];

const stated = (word: string | undefined) => (word === "-" ? undefined : word);
const processId = (word: string | undefined) => (word && /^\d{1,9}$/.test(word) ? Number(word) : stated(word));

/** Adds the structured data and the message. In RFC 3164, brackets with no parameter in them are part of the message. */
function withBody(fields: ValueMap, body: string, modern: boolean): ValueMap {
  let end = (modern && /^(?:-|\[\])(?= |$)/.exec(body)?.[0].length) || 0;
  for (const [element, id = "", parameters = ""] of body.matchAll(ELEMENT)) {
    if (!modern && !parameters) break;
    const pairs = Array.from(parameters.matchAll(PARAMETER), ([, name = "", value = ""]): [string, Value] => [
      name,
      value.replace(/\\(["\\\]n])/g, (_, character) => (character === "n" ? "\n" : character)),
    ]);
    fields.set(id, new Map(pairs));
    end += element.length;
  }
  return fields.set("message", body.slice(end).trimStart());
}

function readModern([, version, time = "", hostname, appname, procid, msgid, body = ""]: RegExpExecArray): ValueMap {
  const header = objectOf({
    version: Number(version),
    timestamp: stated(time) && Timestamp.parse(time),
    hostname: stated(hostname),
    appname: stated(appname),
    procid: processId(procid),
    msgid: stated(msgid),
  });
  return withBody(header, body, true);
}

function readTraditional([, time = "", rest = ""]: RegExpExecArray, zone: Zone): ValueMap {
  const [, first, second, body = ""] = SENDER.exec(rest) ?? [];
  const [hostname, tag] = second === undefined && first?.endsWith("]") ? [undefined, first] : [first, second];
  const [, appname = tag, procid] = /^([^[]*)\[(.*)\]$/.exec(tag ?? "") ?? [];
  const format = / \d{4} /.test(time) ? WITH_YEAR : WITHOUT_YEAR;
  const timestamp = /^\d/.test(time) ? Timestamp.parse(time) : format.read(time, zone);
  return withBody(
    objectOf({ timestamp, hostname: stated(hostname), appname: stated(appname), procid: processId(procid) }),
    body,
    false,
  );
}

const parseSyslog = define([arg.text(), arg.site], OBJECT, (text, { environment }) => {
  const [mark = "", priority] = PRIORITY.exec(text.trim()) ?? [];
  const rest = text.trim().slice(mark.length);
  const modern = RFC_5424.exec(rest);
  const traditional = modern ? null : RFC_3164.exec(rest);
  const fields = modern ? readModern(modern) : traditional && readTraditional(traditional, environment.zone);
  if (!fields) throw new BadInput("unable to parse input as valid syslog message");
  if (!priority) return fields;
  const code = Number(priority);
  return new Map([...objectOf({ facility: PARSED_FACILITIES[code >> 3], severity: SEVERITIES[code & 7] }), ...fields]);
});

const nameOf = (what: string, names: readonly string[]) =>
  define([arg.count()], STRING, (code) => {
    const name = names[code];
    if (!name) throw new BadInput(`${what} ${code} not valid`);
    return name;
  });

const codeOf = (what: string, names: readonly string[]) =>
  define([arg.text()], INTEGER, (name) => {
    const code = names.indexOf(OTHER_SPELLINGS.get(name) ?? name);
    if (code < 0) throw new BadInput(`${what} ${name} not valid`);
    return code;
  });

export default {
  parse_syslog: parseSyslog,
  parse_linux_authorization: parseSyslog,
  to_syslog_facility: nameOf("facility code", FACILITIES),
  to_syslog_facility_code: codeOf("syslog facility", FACILITIES),
  to_syslog_level: nameOf("severity level", SEVERITIES),
  to_syslog_severity: codeOf("syslog level", SEVERITIES),
} satisfies Functions;
