import {
  addJsonRecords,
  BadInput,
  Bytes,
  checkTag,
  defineInput,
  type Event,
  extractor,
  Field,
  loadLines,
  Packed,
  type Parser,
  SettingError,
  type Span,
  TcpServer,
  Text,
  toText,
} from "../../../lib/index.ts";
import { Connection } from "./connection.ts";
import { type BeatsSettings, params } from "./params.ts";

const { MessageParser } = await loadLines();

const BEAT = Field.parse("$['@metadata']['beat']");

/** Reads one event's JSON, and takes its time and perhaps its tag from it. */
function eventParser({ metadata_as_tag }: BeatsSettings): Parser {
  const extractTime = extractor({ time_key: "@timestamp", keep_time_key: true, time_type: "string" });
  const edit = (event: Event) => {
    extractTime?.(event);
    const beat = metadata_as_tag && event.get(BEAT);
    if (beat) event.tag = checkTag(toText(beat));
  };
  return {
    bounded: true,
    keepsBlankLines: true,
    parse(text, events, tag, time) {
      const mark = events.mark();
      addJsonRecords(text, events, tag, time);
      if (events.count !== mark.count + 1) throw new BadInput("a frame must hold one JSON object");
      events.edit(mark, edit);
    },
  };
}

/** Goes on to read `message` with `inner`. The Beat's own fields win over those that are found in it. */
function withMessageParsed(outer: Parser, inner: Parser): Parser {
  const message = new Text();
  return {
    bounded: inner.bounded,
    timeout: inner.timeout,
    keepsBlankLines: true,
    parse(text, events, tag, time) {
      const mark = events.mark();
      let replace: (() => void) | undefined;
      outer.parse(text, events, tag, time);
      events.edit(mark, (event) => {
        const found = event.getBytes("message");
        if (!found) return;
        const { source, start, end } = copyOf(found);
        const { tag: ownTag, time: ownTime } = event;
        event.delete("message");
        const others = copyOf(event.packed);
        replace = () => {
          events.rewind(mark);
          inner.parse(message.load(source, start, end), events, ownTag, ownTime);
          events.edit(mark, (parsed) => parsed.merge(others));
        };
      });
      replace?.();
    },
  };
}

function copyOf({ source, start, end }: Span): Packed {
  return new Packed(new Bytes(Buffer.from(source.buffer.subarray(start, end))), 0, end - start);
}

function transportOf(settings: BeatsSettings): BeatsSettings["transport"] {
  const { transport, use_ssl, ssl_certificate } = settings;
  if (ssl_certificate && !use_ssl)
    throw new SettingError("ssl_certificate", "ssl_certificate would be ignored", "add: use_ssl true");
  if (!use_ssl) return transport;
  return {
    ...transport,
    protocol: "tls",
    cert_path: ssl_certificate ?? transport.cert_path,
    private_key_path: settings.ssl_key ?? transport.private_key_path,
    private_key_passphrase: settings.ssl_key_passphrase ?? transport.private_key_passphrase,
    min_version: settings.ssl_version ?? transport.min_version,
    ciphers: settings.ssl_ciphers ?? transport.ciphers,
  };
}

export default defineInput({
  type: "beats",
  summary:
    "Takes events from the Logstash output of Filebeat and other Beats, and acknowledges them once they are safe.",
  params,
  open(settings, context) {
    if (!settings.tag && !settings.metadata_as_tag)
      throw new SettingError("tag", "<source> needs tag, or metadata_as_tag true");
    const plain = eventParser(settings);
    const parser = new MessageParser(context, {
      parser: settings.parse ? withMessageParsed(plain, settings.parse) : plain,
      acknowledged: true,
    });
    const server = new TcpServer(
      { ...settings, transport: transportOf(settings) },
      context.log,
      (socket) => new Connection(socket, settings, parser, context).serve(),
      { usesReadStream: true },
    );
    return { start: () => server.start(), close: () => server.close() };
  },
});
