// `<service_discovery>`: servers that come from a list, a file or the DNS.
import { Resolver } from "node:dns/promises";
import { readFileSync } from "node:fs";
import {
  BadInput,
  messageOf,
  type Param,
  param,
  SettingError,
  type Settings,
  toText,
  type Value,
} from "../../../lib/index.ts";
import { type ServerSettings, serverParams } from "./server-params.ts";

export interface Discovery {
  /** The servers as last found. */
  servers: readonly ServerSettings[];
  /** Seconds between calls of `find`. */
  readonly interval?: number;
  find?(): Promise<ServerSettings[]> | ServerSettings[];
}

const { shared_key, username, password } = serverParams;

const discoveryParams = {
  "@type": param.choice("Where the servers come from.", ["static", "file", "srv"]).alias("type"),
  path: param
    .name("`file`: a YAML or JSON list of servers, each with the parameters of `<server>`. It is read when it changes.")
    .default("/etc/fluent/sd.yaml"),
  conf_encoding: param.name("`file`: its encoding.").default("utf-8"),
  hostname: param.name("`srv`: the domain, in `_service._proto.hostname`.").optional(),
  proto: param.name("`srv`: the protocol.").default("tcp"),
  dns_server_host: param.name("`srv`: the address of the DNS server to ask, with or without a port.").optional(),
  interval: param.duration("`srv`: the time between look-ups.").default(60),
  dns_lookup: param.boolean("`srv`: asks that server for each target's address as well.").default(true),
  shared_key,
  username,
  password,
  service: param.name("`srv`: the service. With `static`, each `<service>` section is like a `<server>`.").optional(),
};

type DiscoverySettings = Settings<typeof discoveryParams>;

function readServer(entry: unknown): ServerSettings {
  if (!(entry instanceof Map)) throw new BadInput("each item must be a map with a host and a port");
  const settings = Object.entries(serverParams).map(([name, { info, parse }]) => {
    const text = toText(entry.get(name) as Value) || info.default;
    if (text === undefined && info.required) throw new BadInput(`a server has no ${name}`);
    return [name, text === undefined ? undefined : (parse as (text: string) => unknown)(text)];
  });
  return Object.fromEntries(settings);
}

async function fromFile({ path, conf_encoding }: DiscoverySettings): Promise<Discovery> {
  const { parseDocument } = await import("yaml");
  const find = () => {
    try {
      const text = new TextDecoder(conf_encoding).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
      // JSON is YAML too. Values stay text, for the parameters to read. Pretty errors would quote a secret.
      const document = parseDocument(text, { schema: "failsafe", customTags: ["null"], prettyErrors: false });
      const [mistake] = document.errors;
      if (mistake) throw new BadInput(`line ${text.slice(0, mistake.pos[0]).split("\n").length}: ${mistake.message}`);
      const entries: unknown = document.toJS({ mapAsMap: true });
      if (!Array.isArray(entries)) throw new BadInput("it must be a list of servers");
      return entries.map(readServer);
    } catch (error) {
      throw new SettingError("path", `the servers in ${path} cannot be read: ${messageOf(error)}`);
    }
  };
  return { servers: find(), interval: 1, find };
}

function fromDns(settings: DiscoverySettings): Discovery {
  const { service, proto, hostname, dns_server_host, interval, shared_key, username, password } = settings;
  if (!service || !hostname) throw new SettingError("@type", "srv needs service and hostname");
  const resolver = new Resolver({ timeout: 2000, tries: 2 });
  if (dns_server_host) resolver.setServers([dns_server_host]);
  const addressOf = async (name: string) =>
    (await resolver.resolve4(name).catch(() => resolver.resolve6(name))).sort()[0] ?? name;
  const find = async () => {
    const records = await resolver.resolveSrv(`_${service}._${proto}.${hostname}`);
    const servers = records.map(async ({ name, port, weight }) => ({
      host: settings.dns_lookup ? await addressOf(name) : name,
      // In the DNS, a weight of 0 is a small share and not none.
      weight: Math.max(weight, 1),
      standby: false,
      name,
      port,
      shared_key,
      username,
      password,
    }));
    return Promise.all(servers);
  };
  return { servers: [], interval, find };
}

const serviceSections = param.section("One server.", serverParams).many();

export const discoverySections: Param<Discovery[]> = param
  .customSection("More servers, which may change while the router runs.", discoveryParams, async (reader) => {
    const listed = await serviceSections.read(reader, "service");
    const settings = await reader.readAll(discoveryParams);
    try {
      if (settings["@type"] === "file") return await fromFile(settings);
      if (settings["@type"] === "srv") return fromDns(settings);
    } catch (error) {
      reader.report(error);
    }
    return { servers: listed };
  })
  .many();
