// Finds functions by name. A subject that needs a library or a parser is loaded only if the program names one of its own.
import { didYouMean } from "../../../config/problems.ts";
import type { Definition, Functions } from "../signature.ts";
import { Diagnostic, type Name } from "../syntax.ts";
import arrays from "./arrays.ts";
import casing from "./casing.ts";
import iteration from "./iteration.ts";
import json from "./json.ts";
import matching from "./matching.ts";
import numbers from "./numbers.ts";
import objects from "./objects.ts";
import strings from "./strings.ts";
import system from "./system.ts";
import types from "./types.ts";

const ALWAYS: Functions = {
  ...arrays,
  ...casing,
  ...iteration,
  ...json,
  ...matching,
  ...numbers,
  ...objects,
  ...strings,
  ...system,
  ...types,
};

const ON_DEMAND: readonly (readonly [names: string, load: () => Promise<{ default: Functions }>])[] = [
  [
    "is_ipv4 is_ipv6 ip_pton ip_ntop ip_aton ip_ntoa ip_cidr_contains ip_subnet ip_to_ipv6 ipv6_to_ipv4",
    () => import("./addresses.ts"),
  ],
  ["parse_aws_alb_log parse_aws_vpc_flow_log parse_aws_cloudwatch_log_subscription_message", () => import("./aws.ts")],
  ["parse_cef", () => import("./cef.ts")],
  [
    `encode_base16 decode_base16 encode_base64 decode_base64 encode_gzip decode_gzip encode_zlib decode_zlib
     encode_charset decode_charset decode_mime_q`,
    () => import("./codecs.ts"),
  ],
  [
    "parse_key_value encode_key_value parse_logfmt encode_logfmt parse_csv encode_csv parse_tokens",
    () => import("./delimited.ts"),
  ],
  ["md5 sha1 sha2 sha3 hmac redact", () => import("./hashes.ts")],
  ["parse_influxdb", () => import("./influxdb.ts")],
  ["random_bool random_bytes random_float random_int uuid_v4 uuid_v7", () => import("./random.ts")],
  ["to_regex", () => import("./regexes.ts")],
  ["parse_ruby_hash", () => import("./ruby-hash.ts")],
  ["parse_apache_log parse_nginx_log parse_common_log parse_glog parse_klog", () => import("./server-logs.ts")],
  ["parse_etld", () => import("./suffixes.ts")],
  [
    `parse_syslog parse_linux_authorization to_syslog_facility to_syslog_facility_code to_syslog_level
     to_syslog_severity`,
    () => import("./syslog.ts"),
  ],
  ["format_timestamp parse_timestamp from_unix_timestamp to_unix_timestamp", () => import("./time.ts")],
  ["parse_duration parse_bytes", () => import("./units.ts")],
  [
    "parse_url parse_query_string encode_percent decode_percent encode_punycode decode_punycode",
    () => import("./urls.ts"),
  ],
  ["parse_yaml", () => import("./yaml.ts")],
  ["parse_xml", () => import("./xml.ts")],
  ["parse_grok parse_groks", () => import("./grok.ts")],
];

const loaders = new Map(ON_DEMAND.flatMap(([names, load]) => names.split(/\s+/).map((name) => [name, load] as const)));

export const FUNCTION_NAMES: readonly string[] = [...Object.keys(ALWAYS), ...loaders.keys()];

export class Catalog {
  private constructor(
    private readonly functions: Functions,
    /** False if a function may run a regex that the program does not show. */
    readonly bounded: boolean,
  ) {}

  static async load(names: Iterable<string>): Promise<Catalog> {
    const subjects = await Promise.all([...names].flatMap((name) => loaders.get(name)?.() ?? []));
    return new Catalog(Object.assign({}, ALWAYS, ...subjects.map((subject) => subject.default)), subjects.length === 0);
  }

  find(callee: Name): Definition {
    const { name } = callee;
    if (Object.hasOwn(this.functions, name)) return this.functions[name] as Definition;
    const hint = didYouMean(name, FUNCTION_NAMES) ?? "docs/vector.md lists the functions of Vector's that are not here";
    throw new Diagnostic(callee, `call to undefined function ${name}`, hint);
  }
}
