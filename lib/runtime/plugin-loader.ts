// Turns one section into one plugin: finds its type, reads its settings and opens it.
import { LOG_LEVELS } from "../base/log.ts";
import type { ChunkKeys } from "../buffer/chunk-key.ts";
import type { SectionReader } from "../config/param.ts";
import { param } from "../config/params.ts";
import { didYouMean } from "../config/problems.ts";
import type { Setting } from "../config/tree.ts";
import { withRegexpType, withV1Spellings } from "../config/v012.ts";
import type { Definition, Instances, Kind } from "../plugin/definitions.ts";
import { ParamHost } from "../plugin/params.ts";
import type { Target } from "../routing/label.ts";
import { loadOutput } from "./output-loader.ts";
import { type Place, Plugin } from "./plugin.ts";
import type { Services } from "./services.ts";

export const commonParams = {
  "@id": param.name("A name for the plugin in logs and metrics, and for its state folder.").optional().alias("id"),
  "@label": param.name("The label that its events go to.").optional(),
  "@log_level": param.choice("The plugin's own log level.", LOG_LEVELS).optional().alias("log_level"),
};

async function findDefinition<OfKind extends Kind>(
  kind: OfKind,
  reader: SectionReader,
  { catalog }: Services,
  type = reader.take("@type") ?? reader.take("type"),
) {
  const { section, problems } = reader;
  if (!type?.text) {
    problems.error(
      section.position,
      `<${section.name}> needs an @type`,
      `the ${kind}s are: ${catalog.types(kind).join(", ")}`,
    );
    return undefined;
  }
  const definition = await catalog.find(kind, type.text);
  if (definition) return definition;
  const known = catalog.types(kind);
  problems.error(
    type.position,
    `there is no ${kind} plugin called ${type.text}`,
    didYouMean(type.text, known) ?? `the ${kind}s are: ${known.join(", ")}`,
  );
  return undefined;
}

/** Reads the section of one plugin. Whatever goes wrong is reported to the reader, and gives undefined. */
export class PluginLoader<OfKind extends "input" | "filter" | "output"> extends ParamHost {
  private readonly errorsBefore: number;

  private constructor(
    readonly definition: Definition<OfKind>,
    readonly plugin: Plugin,
    readonly reader: SectionReader,
    readonly services: Services,
  ) {
    super();
    this.errorsBefore = reader.problems.errors.length;
    reader.host = this;
  }

  get log() {
    return this.plugin.log;
  }

  static async begin<OfKind extends "input" | "filter" | "output">(
    kind: OfKind,
    reader: SectionReader,
    place: Omit<Place, "section">,
    services: Services,
  ) {
    try {
      const definition = await findDefinition(kind, reader, services);
      if (!definition) return undefined;
      const { section } = reader;
      reader.section = withV1Spellings(section, definition);
      const common = await reader.read(commonParams);
      const log = services.log.for(common["@id"] ?? definition.type, common["@log_level"]);
      const plugin = new Plugin(definition, { ...place, section }, common["@id"], log, services);
      if (kind !== "filter") plugin.destinations.set(plugin.router, common["@label"] ?? place.label);
      return new PluginLoader(definition, plugin, reader, services);
    } catch (error) {
      reader.report(error);
      return undefined;
    }
  }

  readText(path: string): string {
    return this.plugin.readText(path);
  }

  get chunkKeys(): ChunkKeys {
    return this.plugin.chunkKeys;
  }

  get failed(): boolean {
    return this.reader.problems.errors.length > this.errorsBefore;
  }

  open(): Promise<Instances[OfKind] | undefined> {
    return this.instantiate(this.definition, this.reader, this.errorsBefore);
  }

  private async instantiate<Of extends Kind>(definition: Definition<Of>, reader: SectionReader, errorsBefore: number) {
    try {
      const settings = await reader.readAll(definition.params);
      if (reader.problems.errors.length > errorsBefore) return undefined;
      const instance = await definition.open(settings, this.plugin);
      this.plugin.instances.push(instance);
      return instance;
    } catch (error) {
      reader.report(error);
      return undefined;
    }
  }

  async openHelper<Of extends "parser" | "formatter">(
    kind: Of,
    reader: SectionReader,
    type?: Setting,
  ): Promise<Instances[Of]> {
    const errorsBefore = reader.problems.errors.length;
    if (kind === "parser") reader.section = withRegexpType(reader.section);
    const definition = await findDefinition(kind, reader, this.services, type);
    // After a mistake the outer plugin is never opened, so it never meets the gap.
    return (definition && (await this.instantiate(definition, reader, errorsBefore))) as Instances[Of];
  }

  /** Begins an output inside this one. */
  async beginChild(reader: SectionReader): Promise<PluginLoader<"output"> | undefined> {
    const child = await PluginLoader.begin("output", reader, this.plugin.place, this.services);
    if (child) this.plugin.children.push(child.plugin);
    return child;
  }

  async openStore(reader: SectionReader): Promise<Target> {
    const child = await this.beginChild(reader);
    return (child && (await loadOutput(child))) as Target;
  }
}
