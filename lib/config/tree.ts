/** A place in a configuration file. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly lineText: string;
  /** How many characters to underline, if more than one. */
  readonly width?: number;
}

export interface Setting {
  /** Null where embedded code said `use_nil`. */
  readonly text: string | null;
  readonly namePosition: Position;
  readonly position: Position;
  /** Set for a v0.12 parameter, which is offered to several sections and need not be read by any one of them. */
  readonly mayBeUnused?: boolean;
}

/** `<name argument>`, with all that is inside it. Includes are already resolved. */
export class Section {
  readonly settings = new Map<string, Setting>();
  readonly sections: Section[] = [];
  /** Set on what stands inside a `<worker>` section. */
  workers: readonly number[] | undefined;

  constructor(
    readonly name: string,
    readonly argument: string,
    readonly position: Position,
  ) {}

  text(name: string): string | undefined {
    return this.settings.get(name)?.text ?? undefined;
  }

  named(name: string): Section[] {
    return this.sections.filter((section) => section.name === name);
  }

  /** A copy that has these settings where it lacks its own, and `argument` if it has none. */
  withDefaults(defaults: Readonly<Record<string, string>>, argument = ""): Section {
    const { position } = this;
    const copy = new Section(this.name, this.argument || argument, position);
    for (const [name, text] of Object.entries(defaults)) {
      // `type` is the older spelling of `@type`.
      if (!this.settings.has(name.replace(/^@/, "")))
        copy.settings.set(name, { text, position, namePosition: position });
    }
    for (const [name, setting] of this.settings) copy.settings.set(name, setting);
    copy.sections.push(...this.sections);
    return copy;
  }

  /** Equal for two sections that say the same, wherever they stand. It holds secrets, so it is never shown. */
  get fingerprint(): string {
    const settings = Array.from(this.settings, ([name, { text }]) => [name, text]);
    return JSON.stringify([this.name, this.argument, settings, this.sections.map((section) => section.fingerprint)]);
  }
}
