// One configuration, loaded: its plugins, and the labels that join them.
import { SectionReader } from "../config/param.ts";
import { didYouMean, type Problems, placeOf } from "../config/problems.ts";
import type { Section } from "../config/tree.ts";
import { messageOf } from "../event/bad-input.ts";
import { Entrance, ERROR, FLUENT_LOG, Label, ROOT, type RoutingServices, type Rule } from "../routing/label.ts";
import { type TagMatcher, tagMatcher } from "../routing/pattern.ts";
import { loadOutput, stepOf } from "./output-loader.ts";
import type { Plugin } from "./plugin.ts";
import { PluginLoader } from "./plugin-loader.ts";
import type { Services } from "./services.ts";

/** A `<source>`, `<filter>` or `<match>`. */
export interface Directive {
  readonly plugin: Plugin;
  readonly rule?: Rule | undefined;
}

const identityOf = (label: string, section: Section) => `${label} ${section.workers} ${section.fingerprint}`;

export class Pipeline {
  /** In the order of the configuration. */
  readonly directives: Directive[] = [];
  readonly labels = new Map<string, Label>();
  /** Directives of the configuration before, which go on running if this one has them too. */
  private readonly reusable = new Map<string, Directive[]>();

  private constructor(
    private readonly services: Services,
    private readonly routing: RoutingServices,
    private readonly problems: Problems,
  ) {}

  /** Touches nothing outside the process, and nothing of `previous`. `reader` is the root's, with `<system>` taken. */
  static async load(
    reader: SectionReader,
    services: Services,
    routing: RoutingServices,
    previous?: Pipeline,
  ): Promise<Pipeline> {
    const pipeline = new Pipeline(services, routing, reader.problems);
    for (const directive of previous?.directives ?? []) {
      if (directive.plugin.family.some((plugin) => plugin.outdated)) continue;
      const key = identityOf(directive.plugin.place.label, directive.plugin.place.section);
      pipeline.reusable.set(key, [...(pipeline.reusable.get(key) ?? []), directive]);
    }
    await pipeline.readLabel(ROOT, reader);
    pipeline.reusable.clear();
    pipeline.checkAcrossPlugins();
    return pipeline;
  }

  /** Every plugin, those inside outputs included. */
  get plugins(): Plugin[] {
    return this.directives.flatMap(({ plugin }) => plugin.family);
  }

  get logLabel(): Label {
    return this.labels.get(FLUENT_LOG) ?? (this.labels.get(ROOT) as Label);
  }

  private async readLabel(name: string, reader: SectionReader): Promise<void> {
    const label = new Label(name, this.routing);
    this.labels.set(name, label);
    const { without_source } = this.services.system;
    const names = name === ROOT ? ["source", "filter", "match", "label"] : ["filter", "match"];
    for (const known of names) reader.takeSections(known);
    for (const section of reader.section.sections.filter((section) => names.includes(section.name))) {
      if (section.name === "label") {
        if (this.isNewLabel(section)) await this.readLabel(section.argument, reader.nested(section));
        continue;
      }
      const directive =
        this.reusable.get(identityOf(name, section))?.shift() ?? (await this.readDirective(section, name));
      if (directive && !(without_source && section.name === "source")) this.directives.push(directive);
      if (directive?.rule) label.rules.push(directive.rule);
    }
    reader.reportUnknown();
  }

  private isNewLabel({ argument, position }: Section): boolean {
    if (!argument) this.problems.error(position, "<label> needs a name", "write it as in <label @NAME>");
    else if (argument === ROOT)
      this.problems.error(position, `${ROOT} is the name of the top level`, "choose another name");
    else if (this.labels.has(argument))
      this.problems.error(position, `the label ${argument} is defined twice`, "merge the two, or rename one");
    else return true;
    return false;
  }

  private async readDirective(section: Section, label: string): Promise<Directive | undefined> {
    const reader = new SectionReader(section, this.problems);
    const place = {
      label,
      pattern: section.name === "source" ? "" : section.argument || "**",
      workers: section.workers,
    };
    if (section.name === "source") {
      const loader = await PluginLoader.begin("input", reader, place, this.services);
      await loader?.open();
      return loader && { plugin: loader.plugin };
    }
    const matches = this.readPattern(section);
    if (section.name === "filter") {
      const loader = await PluginLoader.begin("filter", reader, place, this.services);
      const filter = await loader?.open();
      return loader && { plugin: loader.plugin, rule: filter && { matches, step: stepOf(loader.plugin, filter) } };
    }
    const loader = await PluginLoader.begin("output", reader, place, this.services);
    const output = loader && (await loadOutput(loader));
    return loader && { plugin: loader.plugin, rule: output && { matches, output } };
  }

  private readPattern({ argument, position }: Section): TagMatcher {
    try {
      return tagMatcher(argument);
    } catch (error) {
      this.problems.error(position, messageOf(error), "a pattern is a tag with *, ** and {a,b}, or a /regex/");
      return () => false;
    }
  }

  private checkAcrossPlugins(): void {
    const owners = new Map<string, Plugin>();
    for (const plugin of this.plugins) {
      const { section } = plugin.place;
      const positionOf = (setting: string) => section.settings.get(setting)?.position ?? section.position;
      const claims = plugin.claims.map(({ setting, path }) => [setting, `the path ${path}`]);
      for (const [setting = "", what = ""] of plugin.id ? [["@id", `the @id ${plugin.id}`], ...claims] : claims) {
        const owner = owners.get(what);
        if (owner)
          this.problems.error(
            positionOf(setting),
            `${what} is also used at ${placeOf(owner.place.section.position)}`,
            `give each plugin its own ${setting}`,
          );
        owners.set(what, plugin);
      }
      for (const label of new Set(plugin.destinations.values())) {
        if (this.labels.has(label)) continue;
        this.problems.error(
          positionOf("@label"),
          `there is no <label ${label}>`,
          didYouMean(label, [...this.labels.keys()]) ?? "define it, or correct the name",
        );
      }
    }
  }

  /** Points every plugin's ways out at this pipeline's labels. */
  connect(): void {
    for (const { plugin, rule } of this.directives) {
      const label = this.labels.get(plugin.place.label) as Label;
      if (rule && "step" in rule) plugin.router.connect(new Entrance(label, label.rules.indexOf(rule) + 1));
    }
    for (const plugin of this.plugins) {
      plugin.outlet.connectErrors(this.labels.get(ERROR)?.top);
      for (const [emitter, name] of plugin.destinations) emitter.connect((this.labels.get(name) as Label).top);
    }
  }
}
