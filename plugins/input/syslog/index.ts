import { defineInput, hostOf, loadLines, param, SettingError, serverParams } from "../../../lib/index.ts";
import { datagramLimit } from "../socket/datagrams.ts";
import { eitherTransport, serveEither } from "../socket/either.ts";
import { senderParams } from "../socket/senders.ts";
import { streamParams } from "../socket/streams.ts";
import { Priorities } from "./priority.ts";

const { LineFeed, chosenFraming, delimited, octetCounted } = await loadLines();

/** The input reads the priority itself, so the parser never meets one, whatever `with_priority` says. */
const parse = param.customSection(
  "How the message after its priority becomes a record.",
  { "@type": param.name("The parser.").default("syslog") },
  (reader) => {
    const section = reader.section.withDefaults({ "@type": "syslog" });
    section.settings.delete("with_priority");
    return hostOf(reader).openHelper("parser", reader.nested(section, ["@type"]));
  },
);

/** A delimited message starts with `<`, so a connection that starts like `83 <` counts octets (RFC 6587, 3.4). */
const traditionalFraming = (delimiter: string) =>
  chosenFraming((head, isAll) => {
    if (/^[1-9]\d{0,8} </.test(head)) return octetCounted;
    return /^(?:[1-9]\d{0,8} ?)?$/.test(head) && !isAll ? undefined : delimited(delimiter);
  });

export default defineInput({
  type: "syslog",
  summary: "Takes syslog messages over UDP, TCP or TLS, and tags each with its facility and severity.",
  params: {
    tag: param.name("The start of the tag, which ends in the facility and the severity."),
    ...serverParams(5140),
    transport: eitherTransport("udp"),
    protocol_type: param.choice("The older way to name the protocol.", ["udp", "tcp"]).optional(),
    frame_type: param
      .choice("On TCP, whether a delimiter or a length bounds each message. `traditional` also recognises a length.", [
        "traditional",
        "octet_count",
      ])
      .default("traditional"),
    ...streamParams,
    message_length_limit: datagramLimit,
    severity_key: param.name("The key for the severity's name.").optional().alias("priority_key"),
    facility_key: param.name("The key for the facility's name.").optional(),
    ...senderParams,
    include_source_host: param.boolean("The older way to add the sender's address.").default(false),
    source_host_key: param.name("The key that `include_source_host` uses.").default("source_host"),
    emit_unmatched_lines: param
      .boolean("Emits what cannot be parsed as `unmatched_line`, with a tag that ends in `.unmatched`.")
      .default(false),
    parse,
    resolve_hostname: param.ignored("Names are looked up when `source_hostname_key` is set."),
  },
  open(stated, context) {
    const { tag, transport, include_source_host } = stated;
    if (include_source_host && stated.source_address_key)
      throw new SettingError("include_source_host", "source_address_key does the same", "keep one of the two");
    const priorities = new Priorities(tag);
    const feed = new LineFeed(context, {
      parser: stated.parse,
      parse: priorities.before(stated.parse),
      framing: stated.frame_type === "octet_count" ? octetCounted : traditionalFraming(stated.delimiter),
      lingers: true,
      emitUnmatched: stated.emit_unmatched_lines,
      unmatchedTag: `${tag}.unmatched`,
    });
    // `protocol_type` wins, as in Fluentd, but it never turns TLS off.
    const protocol = transport.protocol === "tls" ? transport.protocol : (stated.protocol_type ?? transport.protocol);
    const settings = {
      ...stated,
      transport: { ...transport, protocol },
      source_address_key: include_source_host ? stated.source_host_key : stated.source_address_key,
      decorate: priorities.naming(stated.severity_key, stated.facility_key),
    };
    return serveEither(settings, feed, context);
  },
});
