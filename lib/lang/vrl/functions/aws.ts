// The logs of AWS's load balancers, VPCs and CloudWatch.
import { BadInput } from "../../../event/bad-input.ts";
import { parseJson } from "../../../event/json-reader.ts";
import { arg, define, type Functions } from "../signature.ts";
import { Timestamp } from "../timestamp.ts";
import {
  asArray,
  asObject,
  asText,
  INTEGER,
  type Integer,
  OBJECT,
  objectOf,
  ofKinds,
  type Value,
  type ValueMap,
} from "../value.ts";
import { readFloat, readInteger } from "./types.ts";

const words = (text: string) => text.split(/\s+/);

const ALB_FIELDS = words(`type timestamp elb client_host target_host request_processing_time target_processing_time
  response_processing_time elb_status_code target_status_code received_bytes sent_bytes request user_agent ssl_cipher
  ssl_protocol target_group_arn trace_id domain_name chosen_cert_arn matched_rule_priority request_creation_time
  actions_executed redirect_url error_reason target_port_list target_status_code_list classification
  classification_reason`);

const orNull = (text: string | undefined) => (text === "-" || text === undefined ? null : text);

function albValue(name: string, text: string): Value {
  if (name.endsWith("_list")) return text === "-" ? [] : words(text);
  if (name.endsWith("_processing_time")) return readFloat(text);
  return name.endsWith("_bytes") ? readInteger(text) : orNull(text);
}

function parseAlbLog(line: string, strict: boolean): ValueMap {
  const values = Array.from(
    line.matchAll(/"((?:[^"\\]|\\.)*)"|\S+/g),
    ([word, quoted]) => quoted?.replace(/\\(.)/g, "$1") ?? word,
  );
  const fields: ValueMap = new Map();
  for (const name of ALB_FIELDS) {
    const text = values.shift();
    if (text === undefined) throw new BadInput(`failed to get field \`${name}\``);
    if (name !== "request") {
      fields.set(name, albValue(name, text));
      continue;
    }
    const [, method, url, protocol] = /^(\S*) (.*) (\S*)$/.exec(text) ?? [];
    if (url === undefined) throw new BadInput("failed to get field `request_url`");
    fields.set("request_method", orNull(method)).set("request_url", url).set("request_protocol", orNull(protocol));
  }
  fields.set("traceability_id", values[0]?.startsWith("TID_") ? orNull(values.shift()) : null);
  if (strict && values.length > 0) throw new BadInput(`Log should be fully consumed: ${values.length} fields are left`);
  return fields;
}

const FLOW_FIELDS =
  "version account_id interface_id srcaddr dstaddr srcport dstport protocol packets bytes start end action log_status";
const FLOW_INTEGERS = new Set(
  words("version srcport dstport protocol packets bytes start end tcp_flags traffic_path encryption_status"),
);

function parseFlowLog(line: string, names: readonly string[]): ValueMap {
  const values = line.split(" ");
  if (values.length !== names.length)
    throw new BadInput(`the line has ${values.length} fields, and its format ${names.length}`);
  return new Map(
    names.map((name, index) => {
      const text = orNull(values[index]);
      return [name, text !== null && FLOW_INTEGERS.has(name) ? readInteger(text) : text];
    }),
  );
}

function member(object: Value, key: string): Value {
  const value = asObject(object).get(key);
  if (value === undefined) throw new BadInput(`unable to parse: missing field \`${key}\``);
  return value;
}

function parseSubscriptionMessage(json: string): ValueMap {
  const message = parseJson(json);
  const text = (key: string, object: Value = message) => asText(member(object, key));
  const time = (event: Value) =>
    Timestamp.fromNanoseconds(BigInt(ofKinds<Integer>(member(event, "timestamp"), INTEGER)) * 10n ** 6n);
  return objectOf({
    owner: text("owner"),
    message_type: text("messageType"),
    log_group: text("logGroup"),
    log_stream: text("logStream"),
    subscription_filters: asArray(member(message, "subscriptionFilters")),
    log_events: asArray(member(message, "logEvents")).map((event) =>
      objectOf({ id: text("id", event), timestamp: time(event), message: text("message", event) }),
    ),
  });
}

export default {
  parse_aws_alb_log: define([arg.text(), arg.flag("strict_mode", true)], OBJECT, parseAlbLog),
  parse_aws_vpc_flow_log: define(
    [arg.text(), arg.text("format").default(FLOW_FIELDS).map(words)],
    OBJECT,
    parseFlowLog,
  ),
  parse_aws_cloudwatch_log_subscription_message: define([arg.text()], OBJECT, parseSubscriptionMessage),
} satisfies Functions;
