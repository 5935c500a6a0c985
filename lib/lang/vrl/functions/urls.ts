// URLs and domain names.
import { createRequire } from "node:module";
import { domainToASCII, domainToUnicode } from "node:url";
import { BadInput } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import { addMember, OBJECT, objectOf, STRING, type ValueMap } from "../value.ts";
import { unescapeBytes } from "./codecs.ts";

/** The package comes without types. */
const punycode: Record<"encode" | "decode", (label: string) => string> = createRequire(import.meta.url)("punycode.js");

const PREFIX = "xn--";
const KNOWN_PORTS: Readonly<Record<string, number>> = {
  "http:": 80,
  "https:": 443,
  "ws:": 80,
  "wss:": 443,
  "ftp:": 21,
};

// The URL standard's sets, each of which adds to another. Control characters and all beyond ASCII are always encoded.
const QUERY = ' "#<>';
const PATH = `${QUERY}?\`{}`;
const USERINFO = `${PATH}/:;=@[\\]^|`;
const COMPONENT = `${USERINFO}$%&+,`;
const FORM = `${COMPONENT}!'()~`;
const ASCII_SETS = {
  NON_ALPHANUMERIC: `${FORM}*-._`,
  CONTROLS: "",
  FRAGMENT: ' "<>`',
  QUERY,
  SPECIAL: `${QUERY}'`,
  PATH,
  USERINFO,
  COMPONENT,
  WWW_FORM_URLENCODED: FORM,
};

function encodePercent(bytes: Buffer, special: string): string {
  return bytes.toString("latin1").replace(/[^\dA-Za-z]/g, (byte) => {
    if (byte >= " " && byte <= "~" && !special.includes(byte)) return byte;
    return `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

export const decodePercent = (text: string): string => unescapeBytes(text, "%").toString();

export function parseQueryString(text: string): ValueMap {
  const query: ValueMap = new Map();
  for (const [key, value] of new URLSearchParams(text)) addMember(query, key, value);
  return query;
}

function parseUrl(text: string, knownPorts: boolean): ValueMap {
  if (!URL.canParse(text)) throw new BadInput("unable to parse url: it is not a whole, valid URL");
  const url = new URL(text);
  return objectOf({
    scheme: url.protocol.slice(0, -1),
    username: url.username,
    password: url.password,
    host: url.hostname || null,
    port: url.port ? Number(url.port) : ((knownPorts ? KNOWN_PORTS[url.protocol] : null) ?? null),
    path: url.pathname,
    query: new Map(url.searchParams),
    fragment: url.href.includes("#") ? url.hash.slice(1) : null,
  });
}

const eachLabel = (domain: string, convert: (label: string) => string) => domain.split(".").map(convert).join(".");

/** Label by label, as Node would read a whole name that ends in a number as an address. */
function validated(domain: string, convert: (label: string) => string): string {
  return eachLabel(domain, (label) => {
    const converted = /^xn--|[^ -~]/i.test(label) ? convert(label) : label.toLowerCase();
    if (label && !converted) throw new BadInput("unable to convert punycode: it is not a valid domain name");
    return converted;
  });
}

function decodeLabel(label: string): string {
  try {
    return label.startsWith(PREFIX) ? punycode.decode(label.slice(PREFIX.length)) : label;
  } catch {
    return label;
  }
}

const validate = arg.flag("validate", true);

export default {
  parse_url: define([arg.text(), arg.flag("default_known_ports", false)], OBJECT, parseUrl),
  parse_query_string: define([arg.text()], OBJECT, parseQueryString),
  encode_percent: define(
    [arg.bytes(), arg.choice("ascii_set", ASCII_SETS).default("NON_ALPHANUMERIC")],
    STRING,
    encodePercent,
  ),
  decode_percent: define([arg.text()], STRING, decodePercent),

  encode_punycode: define([arg.text(), validate], STRING, (domain, strict) => {
    if (strict) return validated(domain, domainToASCII);
    return eachLabel(domain.toLowerCase(), (label) =>
      /^xn--|^[ -~]*$/.test(label) ? label : PREFIX + punycode.encode(label),
    );
  }),

  decode_punycode: define([arg.text(), validate], STRING, (domain, strict) => {
    if (!domain.includes(PREFIX)) return domain;
    return strict ? validated(domain, domainToUnicode) : eachLabel(domain, decodeLabel);
  }),
} satisfies Functions;
