// `URI` and `CGI`.
import { unescape as percentDecoded } from "node:querystring";
import { toS } from "../convert.ts";
import { asString, type Ruby, RubyError, Uri } from "../values.ts";
import type { Methods } from "./table.ts";

// Not `URL`, which refuses a bare path and rewrites what it accepts.
const PARTS =
  /^(?:(?<scheme>[a-z][a-z\d+.-]*):)?(?:\/\/(?:(?<user>[^/?#@:]*)(?::(?<password>[^/?#@]*))?@)?(?<host>\[[^\]]*\]|[^/?#:]*)(?::(?<port>\d*))?(?![^/?#]))?(?<path>[^?#]*)(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?$/is;
const USUAL_PORTS = new Map(Object.entries({ http: 80, https: 443, ws: 80, wss: 443, ftp: 21, ldap: 389, ldaps: 636 }));

function parse(_: null, value: Ruby): Uri {
  const text = asString(value);
  const parts = /[^ -~]|^[^?]*[ "<>\\^`{|}]/.test(text) ? undefined : PARTS.exec(text)?.groups;
  if (!parts) throw new RubyError("URI::InvalidURIError", "bad URI");
  return new Uri(text, { ...parts, scheme: parts.scheme?.toLowerCase() });
}

const part =
  (name: string) =>
  ({ parts }: Uri) =>
    parts[name];

export const uriMethods: Methods<Uri> = {
  ...Object.fromEntries(
    ["scheme", "user", "password", "host", "path", "query", "fragment"].map((name) => [name, part(name)]),
  ),
  hostname: ({ parts }) => parts.host?.replace(/^\[|\]$/g, ""),
  port: ({ parts }) => (parts.port ? Number(parts.port) : USUAL_PORTS.get(parts.scheme ?? "")),
};

const formEncoded = (text: Ruby) => new URLSearchParams({ "": toS(text) }).toString().slice(1);

export const uriFunctions: Methods<null> = {
  "URI URI.parse(1)": parse,
  "URI.encode_www_form_component(1)": (_, text) => formEncoded(text),
  "CGI.escape(1)": (_, text) => formEncoded(text).replaceAll("*", "%2A").replaceAll("%7E", "~"),
  "URI.decode_www_form_component CGI.unescape(1)": (_, text) => percentDecoded(asString(text).replaceAll("+", " ")),
  "URI.decode_uri_component URI::DEFAULT_PARSER.unescape(1)": (_, text) => percentDecoded(asString(text)),
  "URI.decode_www_form(1)": (_, text) => [...new URLSearchParams(asString(text))],
};
