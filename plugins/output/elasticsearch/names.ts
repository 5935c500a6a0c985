// The settings that can differ from one chunk to the next or, in `elasticsearch_dynamic`, from one event to the next.
import { type Chunk, type Context, type Event, messageOf, SettingError, Template, watch } from "../../../lib/index.ts";
import { statedHosts } from "./nodes.ts";
import type { SearchSettings } from "./params.ts";

const NAMES = [
  ...["index_name", "logstash_prefix", "logstash_dateformat", "type_name", "pipeline", "write_operation"],
  ...["id_key", "parent_key", "routing_key", "time_key", "tag_key"],
  ...["template_name", "deflector_alias", "application_name", "ilm_policy_id"],
  ...["data_stream_name", "data_stream_template_name", "data_stream_ilm_name"],
] as const;

/** Each is empty where it is not set. */
type Texts = Readonly<Record<(typeof NAMES)[number], string>>;

export type Names = Texts & {
  readonly hosts: string;
  /** The replacements of `customize_template`. */
  readonly replacements: readonly string[];
};

export type Naming = (chunk: Chunk, event: Event) => string;
/** Compiles a setting that holds placeholders. */
export type Namer = (text: string, setting: string) => Naming;

/** The usual placeholders, which stand for parts of the chunk's key. */
export function chunkNamer({ chunkKeys }: Context): Namer {
  return (text, setting) => {
    const template = new Template(text, chunkKeys);
    const escapeText =
      setting === "hosts"
        ? encodeURIComponent
        : (value: string) => (setting === "logstash_dateformat" ? value.replaceAll("%", "%%") : value);
    return (chunk) => template.expand(chunk, escapeText);
  };
}

export class NameSource {
  /** As they are written, placeholders and all. */
  readonly stated: Names;
  private readonly varying: { readonly setting: string; readonly index: number; readonly naming: Naming }[] = [];

  /** With `byTime`, strftime's directives count as placeholders. */
  constructor(settings: SearchSettings, namer: Namer, byTime: boolean) {
    const texts = Object.fromEntries(NAMES.map((name) => [name, settings[name] ?? ""])) as Texts;
    const replacements = settings.customize_template.map(([, text]) => text);
    this.stated = { ...texts, hosts: statedHosts(settings), replacements };
    for (const [setting, stated] of Object.entries(this.stated)) {
      [stated].flat().forEach((text, index) => {
        // In a host, a percent sign belongs to the password.
        if (!text.includes("${") && !(byTime && setting !== "hosts" && text.includes("%"))) return;
        try {
          this.varying.push({ setting, index, naming: namer(text, setting) });
        } catch (error) {
          const [first] = error instanceof AggregateError ? error.errors : [error];
          throw new SettingError(setting, `${setting}: ${messageOf(first)}`, first.hint);
        }
      });
    }
  }

  varies(setting?: keyof Names): boolean {
    return this.varying.some((entry) => setting === undefined || entry.setting === setting);
  }

  /** What the settings with placeholders come to. */
  valuesFor(chunk: Chunk, event: Event): string[] {
    return this.varying.map(({ naming }) => naming(chunk, event));
  }

  /**
   * The values for each event, by its number. An event whose expressions fail or run for too long gets the error. One
   * watch covers a whole batch, as arming it for each event would cost more than all the rest of the work.
   */
  valuesForEach(chunk: Chunk): Map<number, string[] | Error> {
    const all = new Map<number, string[] | Error>();
    for (const batch of chunk.batches()) {
      let next = 0;
      const settle = (outcome: string[] | Error) => {
        all.set(batch.first + next, outcome);
        next++;
      };
      const visit = (event: Event, index: number) => {
        try {
          if (index === next) settle(this.valuesFor(chunk, event));
        } catch (error) {
          settle(error as Error);
        }
      };
      watch({ resume: () => batch.forEach(visit), position: () => next, abandon: (why) => settle(new Error(why)) });
    }
    return all;
  }

  namesWith(values: readonly string[]): Names {
    const names = { ...this.stated, replacements: [...this.stated.replacements] };
    this.varying.forEach(({ setting, index }, at) => {
      if (setting === "replacements") names.replacements[index] = values[at] as string;
      else Object.assign(names, { [setting]: values[at] });
    });
    return names;
  }
}
