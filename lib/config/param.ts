// One declaration of a parameter gives its parsing, its type, its error messages and its reference entry.
import { messageOf } from "../event/bad-input.ts";
import { didYouMean, type Problems, SettingError } from "./problems.ts";
import { SyntaxMistake } from "./scanner.ts";
import { type Position, Section, type Setting } from "./tree.ts";

export type Params = Readonly<Record<string, Param<unknown>>>;
export type Settings<Declared extends Params> = {
  readonly [Name in keyof Declared]: Declared[Name] extends Param<infer Type> ? Type : never;
};

/** What the reference says of a parameter. */
export interface ParamInfo {
  readonly description: string;
  /** Such as `size`, `tcp | tls` or `section`. */
  readonly type: string;
  readonly required: boolean;
  readonly default?: string;
  readonly aliases?: readonly string[];
  readonly secret?: boolean;
  /** Read from the section's own `<name argument>`. */
  readonly argument?: boolean;
  /** Set for a section, with whether it may be repeated. */
  readonly section?: { readonly params: Params; readonly many: boolean };
}

export interface Param<Type> {
  readonly info: ParamInfo;
  /** Reports mistakes to the reader. What it returns after one is never used. */
  read(reader: SectionReader, name: string): Type | Promise<Type>;
}

/** A `name value` line. */
export class ValueParam<Type> implements Param<Type> {
  constructor(
    readonly info: ParamInfo,
    readonly parse: (text: string, reader: SectionReader) => Type,
  ) {}

  private with(change: Partial<ParamInfo>): ValueParam<Type> {
    return new ValueParam({ ...this.info, ...change }, this.parse);
  }

  /** Written as it would be in a configuration. */
  default(value: string | number | boolean): ValueParam<Type> {
    return this.with({ required: false, default: String(value) });
  }

  optional(): ValueParam<Type | undefined> {
    return this.with({ required: false });
  }

  /** `optional`, where empty text, as from an environment variable that is not set, also means none. */
  unlessEmpty(): ValueParam<Type | undefined> {
    return new ValueParam(this.optional().info, (text, reader) => (text === "" ? undefined : this.parse(text, reader)));
  }

  secret(): ValueParam<Type> {
    return this.with({ secret: true });
  }

  alias(...aliases: string[]): ValueParam<Type> {
    return this.with({ aliases });
  }

  /** Takes the value from the section's argument, as in `<transport tls>`. */
  argument(): ValueParam<Type> {
    return this.with({ argument: true });
  }

  /** Converts or checks the value further. What `convert` throws is reported at the setting. */
  map<Next>(convert: (value: Type) => Next): ValueParam<Next> {
    return new ValueParam(this.info, (text, reader) => convert(this.parse(text, reader)));
  }

  read(reader: SectionReader, name: string): Type {
    const { section, problems } = reader;
    const { info } = this;
    const stated = info.argument
      ? { text: section.argument || undefined, position: section.position }
      : [name, ...(info.aliases ?? [])].map((spelling) => reader.take(spelling)).find(Boolean);
    // `use_nil` unsets an optional setting. One with a default has no unset state.
    const text = stated?.text ?? info.default;
    if (text === undefined) {
      if (info.required)
        problems.error(section.position, `<${section.name}> needs ${name}`, `${name}: ${info.description}`);
      return undefined as Type;
    }
    try {
      return this.parse(text, reader);
    } catch (error) {
      const position = stated?.position ?? section.position;
      if (info.secret) problems.error(concealed(position), `${name} is not valid`, info.description);
      else
        problems.error(
          position,
          `${name} cannot be ${JSON.stringify(text)}: ${messageOf(error)}`,
          `${name}: ${info.description}`,
        );
      return undefined as Type;
    }
  }
}

function concealed(position: Position): Position {
  return { ...position, lineText: `${position.lineText.slice(0, position.column - 1)}xxxxxx` };
}

/** A nested `<name>` section, read by `readOne`. Left out, it reads like an empty one. */
export class SectionParam<Type> implements Param<Type> {
  constructor(
    readonly info: ParamInfo,
    private readonly readOne: (section: Section, parent: SectionReader) => Promise<Type>,
  ) {}

  async read(reader: SectionReader, name: string): Promise<Type> {
    const [first, second] = reader.takeSections(name);
    if (second) reader.problems.error(second.position, `only one <${name}> is allowed here`, "merge the two");
    return this.readOne(first ?? new Section(name, "", reader.section.position), reader);
  }

  optional(): Param<Type | undefined> {
    return {
      info: { ...this.info, required: false },
      read: (reader, name) => (reader.section.named(name).length > 0 ? this.read(reader, name) : undefined),
    };
  }

  many(least = 0): Param<Type[]> {
    return {
      info: { ...this.info, required: least > 0, section: { params: this.info.section?.params ?? {}, many: true } },
      read: async (reader, name) => {
        const sections = reader.takeSections(name);
        const { position, name: outer } = reader.section;
        if (sections.length < least)
          reader.problems.error(position, `<${outer}> needs a <${name}> section`, this.info.description);
        const all: Type[] = [];
        for (const section of sections) all.push(await this.readOne(section, reader));
        return all;
      },
    };
  }
}

/** Ignoring one of these would leave a door open that its author believes to be shut. */
const SECURITY_NAME =
  /^(?:use_)?(?:tls|ssl|sasl)(?:[_.]|$)|^(?:security|auth|transport|shared_key|password|client_cert_auth|cert_verifier)(?:\.|$)/;

/** Reads the settings of one section, and remembers which names were asked for. */
export class SectionReader {
  private readonly knownSettings = new Set<string>();
  private readonly knownSections = new Set<string>();
  private readonly reported = new Set<string>();

  constructor(
    /** The loader replaces it by its v1 spelling, once it knows the plugin. */
    public section: Section,
    readonly problems: Problems,
    /** Whatever the loader wants parameters to reach, such as the means to open nested plugins. */
    public host?: unknown,
  ) {}

  take(name: string) {
    this.knownSettings.add(name);
    return this.section.settings.get(name);
  }

  /** The settings that nothing has asked for yet. */
  takeOthers(): Map<string, Setting> {
    const others = new Map([...this.section.settings].filter(([name]) => !this.knownSettings.has(name)));
    for (const name of others.keys()) this.take(name);
    return others;
  }

  takeSections(name: string): Section[] {
    this.knownSections.add(name);
    return this.section.named(name);
  }

  /** `excused` names settings that are not the user's, and so are never reported as unknown. */
  nested(section: Section, excused: readonly string[] = []): SectionReader {
    const reader = new SectionReader(section, this.problems, this.host);
    for (const name of excused) reader.take(name);
    return reader;
  }

  async read<Declared extends Params>(params: Declared): Promise<Settings<Declared>> {
    const settings: Record<string, unknown> = {};
    for (const [name, param] of Object.entries(params)) settings[name] = await param.read(this, name);
    return settings as Settings<Declared>;
  }

  /** Reads `params`, and reports whatever else the section holds. */
  async readAll<Declared extends Params>(params: Declared): Promise<Settings<Declared>> {
    const settings = await this.read(params);
    this.reportUnknown();
    return settings;
  }

  reportUnknown(): void {
    const { section } = this;
    for (const [name, { namePosition, mayBeUnused }] of section.settings) {
      if (!mayBeUnused && !this.knownSettings.has(name))
        this.unknown(name, `parameter ${name}`, namePosition, this.knownSettings);
    }
    for (const { name, position } of section.sections) {
      if (!this.knownSections.has(name)) this.unknown(name, `section <${name}>`, position, this.knownSections);
    }
  }

  private unknown(name: string, what: string, position: Position, known: Set<string>): void {
    const hint = didYouMean(name, [...known]);
    // Two plugins may read one section, and it is enough to hear it from the first.
    if (this.reported.has(name)) return;
    this.reported.add(name);
    const where = this.section.name === "ROOT" ? "at the top level" : `in <${this.section.name}>`;
    if (!SECURITY_NAME.test(name)) this.problems.warn(position, `${what} is not used ${where}`, hint);
    else
      this.problems.error(
        position,
        `${what} is about security, and would be ignored ${where}`,
        hint ?? "remove it, or move it to where it applies",
      );
  }

  /** Reports what a plugin threw while it was being set up. */
  report(error: unknown): void {
    if (error instanceof AggregateError && !error.message) {
      for (const each of error.errors) this.report(each);
      return;
    }
    if (error instanceof SyntaxMistake) {
      this.problems.error(error.position, error.message, error.hint);
      return;
    }
    const position = error instanceof SettingError ? locate(this.section, error.setting) : undefined;
    this.problems.error(
      position ?? this.section.position,
      messageOf(error),
      error instanceof SettingError ? error.hint : undefined,
    );
  }
}

function locate(section: Section, name: string): Position | undefined {
  const own = section.settings.get(name)?.position ?? section.named(name)[0]?.position;
  return own ?? section.sections.map((nested) => locate(nested, name)).find(Boolean);
}
