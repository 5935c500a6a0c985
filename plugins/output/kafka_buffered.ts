import {
  defineOutput,
  type Event,
  type Formatter,
  hostOf,
  type Param,
  param,
  strftime,
  toText,
  type Writer,
  Zone,
} from "../../lib/index.ts";
import { openProducer } from "./kafka2/output.ts";
import { lineEndingFor, producerParams } from "./kafka2/params.ts";

const inner = param.innerFormatter("A formatter, or `attr:a,b` for those fields with tabs between them.", "json");
const ATTRIBUTES = "attr:";

/** A formatter, or the fields of `attr:`. */
const dataType: Param<Formatter | string[]> = {
  info: inner.info,
  read(reader, name) {
    const { position } = reader.section;
    const text = reader.take(name)?.text || "json";
    if (text.startsWith(ATTRIBUTES)) return text.slice(ATTRIBUTES.length).match(/[^,\s]+/g) ?? [];
    reader.section = reader.section.withDefaults(lineEndingFor(text));
    return hostOf(reader).openHelper("formatter", reader, { text, position, namePosition: position });
  },
};

function attributes(names: readonly string[]): Formatter {
  return {
    contentType: "text/plain",
    format: (event, out) =>
      out.text(names.map((name) => toText(event.get(name) ?? "").replaceAll("\t", " ")).join("\t")),
  };
}

export default defineOutput({
  type: "kafka_buffered",
  summary: "`kafka2` with the parameters of its older version. Each record may name its topic.",
  params: {
    ...producerParams,
    output_include_tag: param.boolean("Adds the tag as `tag`.").default(false),
    output_include_time: param.boolean("Adds the time as `time`, in seconds since 1970.").default(false),
    time_format: param.stated("A strftime pattern for that time."),
    zookeeper: param
      .stated("ZooKeeper is not supported, so this must be empty.")
      .map((stated) => {
        if (stated) throw new Error("name the brokers in brokers");
      })
      .optional(),
    zookeeper_path: param.ignored("Brokers are named in `brokers`."),
    kafka_agg_max_bytes: param.ignored("Batches are sized to suit the broker."),
    kafka_agg_max_messages: param.ignored("Batches are sized to suit the broker."),
    max_buffer_size: param.ignored("The buffer has its own limits."),
    max_buffer_bytesize: param.ignored("The buffer has its own limits."),
    monitoring_list: param.ignored("It is for a Ruby library."),
    output_data_type: dataType,
  },
  buffer: { chunk_keys: "topic" },
  open(settings, context) {
    const { output_data_type: type, output_include_tag, output_include_time, time_format, topic_key } = settings;
    const added = [...(output_include_tag ? ["tag"] : []), ...(output_include_time ? ["time"] : [])];
    const formatter = Array.isArray(type) ? attributes([...added, ...type]) : type;
    const timeOf = time_format ? strftime(time_format, Zone.local) : ({ seconds }: Event) => seconds;
    const format = (event: Event, out: Writer) => {
      if (output_include_time) event.set("time", timeOf(event));
      if (output_include_tag) event.set("tag", event.tag);
      formatter.format(event, out);
    };
    const topicOf = (event: Event) => toText(event.get(topic_key) ?? "");
    return openProducer(settings, { format, contentType: formatter.contentType }, () => topicOf, context);
  },
});
