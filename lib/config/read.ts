// Reads a whole configuration: its file in either form, what that includes, and what the command line adds.
import { dirname, resolve } from "node:path";
import { messageOf } from "../event/bad-input.ts";
import { readDirectives } from "./directives.ts";
import { type ConfigFile, filesUnder, Reading, readConfigFile } from "./files.ts";
import { ConfigError, type Problems } from "./problems.ts";
import { Section } from "./tree.ts";

export interface ConfigChoice {
  /** Directives that follow the file's own. */
  readonly inlineConfig?: string | undefined;
  /** Reads the file as YAML whatever its name is. */
  readonly yaml?: boolean | undefined;
}

const FLUENTD_FOLDER = "/etc/fluent";

async function readInto(root: Section, file: ConfigFile, reading: Reading, yaml = false): Promise<void> {
  if (yaml || /\.ya?ml$/i.test(file.location)) await (await import("./yaml.ts")).readYaml(file, root, reading);
  else await readDirectives(file, root, reading);
}

/** Fluentd always looks in its own conf.d. A file kept elsewhere is not that Fluentd's, and must not run its parts. */
function includeFolder(root: Section, { location }: ConfigFile): string | undefined {
  const usual = dirname(location) === FLUENTD_FOLDER ? `${FLUENTD_FOLDER}/conf.d` : undefined;
  return root.named("system")[0]?.text("config_include_dir") ?? process.env.FLUENT_CONF_INCLUDE_DIR ?? usual;
}

/** Mistakes go to `problems`. Only a file that cannot be read at all is thrown, as a `ConfigError`. */
export async function readTree(path: string, { inlineConfig, yaml }: ConfigChoice, problems: Problems) {
  const file = await readConfigFile(path).catch((error: unknown) => {
    throw new ConfigError([
      { message: `cannot read the configuration: ${messageOf(error)}`, hint: "name the file with -c FILE" },
    ]);
  });
  const root = new Section("ROOT", "", { file: file.name, line: 1, column: 1, lineText: "" });
  const reading = new Reading(file, problems);
  await readInto(root, file, reading, yaml);
  if (inlineConfig) await readDirectives({ ...file, name: "--inline-config", text: inlineConfig }, root, reading);
  const folder = includeFolder(root, file);
  for (const location of folder ? await filesUnder(resolve(folder)) : []) {
    if (reading.locations.has(location)) continue;
    for (const extra of await reading.include(location, file, root.position)) await readInto(root, extra, reading);
  }
  return { location: file.location, root };
}
