import {
  BadInput,
  type Context,
  DatagramServer,
  defineInput,
  messageOf,
  param,
  SettingError,
  spanOf,
} from "../../../lib/index.ts";
import { datagramParams } from "../socket/datagrams.ts";
import { Decoder } from "./decoder.ts";
import { Dictionary } from "./dictionary.ts";
import { TemplateStore } from "./templates.ts";

function readVersions(written: string[]): number[] {
  if (written.length > 0 && written.every((version) => /^(5|9|10)$/.test(version))) return written.map(Number);
  throw new BadInput("it must list some of 5, 9 and 10, which is IPFIX");
}

async function readDefinitions(setting: string, path: string, context: Context, add: (written: unknown) => void) {
  const { parse } = await import("yaml");
  try {
    // Logstash's own files, which people copy and edit, repeat some keys.
    const options = { schema: "failsafe", mapAsMap: true, uniqueKeys: false, logLevel: "error" } as const;
    add(parse(context.readText(path).replace(/\r\n?/g, "\n"), options));
  } catch (error) {
    throw new SettingError(setting, `the fields in ${path} cannot be read: ${messageOf(error)}`);
  }
}

export default defineInput({
  type: "netflow",
  summary: "Receives NetFlow v5, v9 and IPFIX over UDP, as an event for each flow, with Logstash's field names.",
  params: {
    tag: param.name("The tag of the events.").default("netflow"),
    ...datagramParams(2055),
    versions: param.list("The versions to accept, of 5, 9 and 10 (IPFIX).").default("5,9,10").map(readVersions),
    target: param.name("The key for the flow's fields.").default("netflow"),
    source_address_key: param.name("The key for the exporter's address.").default("host"),
    include_flowset_id: param.boolean("Adds the template's id to IPFIX flows, as v9 flows have it.").default(false),
    definitions: param
      .name("A YAML file of more v9 fields, each as `id: [type, name]`.")
      .optional()
      .alias("netflow_definitions"),
    ipfix_definitions: param.name("The same for IPFIX, under each enterprise number. IANA's is 0.").optional(),
    cache_ttl: param.duration("How long a template lasts if its exporter does not repeat it.").default(4000),
    max_templates: param.integer("How many templates are kept, of all exporters together.", 1).default(10_000),
    cache_save_path: param.ignored("Templates are always kept, in the state folder."),
  },
  async open(settings, context) {
    const { tag, bind, port, definitions, ipfix_definitions } = settings;
    if (settings.target === settings.source_address_key)
      throw new SettingError("target", "target and source_address_key must differ");
    const dictionary = new Dictionary();
    if (definitions) await readDefinitions("definitions", definitions, context, (fields) => dictionary.addV9(fields));
    if (ipfix_definitions)
      await readDefinitions("ipfix_definitions", ipfix_definitions, context, (fields) => dictionary.addIpfix(fields));
    // Workers would each get some of the datagrams, and so miss the templates that the others got.
    if (context.workerIndex > 0) return {};
    const decoder = new Decoder(settings, dictionary, new TemplateStore(settings, context), context);

    const receiveBufferSize = settings.transport.receive_buffer_size ?? settings.receive_buffer_size;
    return new DatagramServer({ bind, port, receiveBufferSize }, context, (datagram, address, sourcePort) => {
      const { events } = context.router;
      const bytes = spanOf(datagram);
      const before = events.mark();
      try {
        decoder.decode(bytes.source, address, sourcePort);
      } catch (error) {
        events.rewind(before);
        context.rejectUnparsed(tag, bytes, `bad NetFlow from ${address}: ${messageOf(error)}`);
      }
      context.router.submit();
    });
  },
});
