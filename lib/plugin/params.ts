// Every kind of parameter: the plain ones, and those that reach into the router.
import type { Log } from "../base/log.ts";
import type { ChunkKeys } from "../buffer/chunk-key.ts";
import { Template } from "../buffer/template.ts";
import type { Param, Params, SectionReader, Settings } from "../config/param.ts";
import { param as plain } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import type { Setting } from "../config/tree.ts";
import type { Target } from "../routing/label.ts";
import type { Formatter, Instances } from "./definitions.ts";

/** The plugin whose section is being read. */
export abstract class ParamHost {
  abstract readonly chunkKeys: ChunkKeys;
  abstract readonly log: Log;
  abstract openHelper<OfKind extends "parser" | "formatter">(
    kind: OfKind,
    reader: SectionReader,
    type?: Setting,
  ): Promise<Instances[OfKind]>;
  /** As the context's. */
  abstract readText(path: string): string;
  abstract openStore(reader: SectionReader): Promise<Target>;
}

export function hostOf({ host }: SectionReader): ParamHost {
  if (host instanceof ParamHost) return host;
  throw new Error("this kind of parameter belongs to a plugin");
}

type Defaults = Readonly<Record<string, string>>;

function helper<OfKind extends "parser" | "formatter">(kind: OfKind) {
  return (description: string, defaults: Defaults = {}) => {
    const type = plain.name(`The ${kind}.`);
    const params = { "@type": defaults["@type"] ? type.default(defaults["@type"]) : type };
    return plain.customSection(description, params, (reader) => {
      return hostOf(reader).openHelper(
        kind,
        reader.nested(reader.section.withDefaults(defaults), Object.keys(defaults)),
      );
    });
  };
}

export const param = {
  ...plain,

  /** Text with placeholders, each of which must have its chunk key. */
  template: (description: string) =>
    plain.custom("template", description, (text, reader) => new Template(text, hostOf(reader).chunkKeys)),

  /** A section such as `<parse>`, as a ready parser. `defaults` are written as in a configuration, `@type` among them. */
  parser: helper("parser"),
  /** A section such as `<format>`, as a ready formatter. */
  formatter: helper("formatter"),

  /** Names a formatter that reads its settings from the same section. Declare it last. */
  innerFormatter: (description: string, usual: string): Param<Formatter> => ({
    info: { description, type: "formatter", required: false, default: usual },
    read(reader, name) {
      const { position } = reader.section;
      const type = reader.take(name) ?? { text: usual, position, namePosition: position };
      if (type.text === reader.section.text("@type"))
        throw new SettingError(name, `${name} must name another formatter`);
      return hostOf(reader).openHelper("formatter", reader, type);
    },
  }),

  /** A section such as `<store>`: a whole output, beside `params` of the outer plugin's own. */
  store: <Declared extends Params>(description: string, params: Declared) =>
    plain.customSection(description, params, async (reader): Promise<Settings<Declared> & { output: Target }> => {
      return { ...(await reader.read(params)), output: await hostOf(reader).openStore(reader) };
    }),
};
