import { readDirectives } from "../config/directives.ts";
import { readConfigFile } from "../config/files.ts";
import { SectionReader } from "../config/param.ts";
import { param } from "../config/params.ts";
import { ConfigError, Problems } from "../config/problems.ts";
import { messageOf } from "../event/bad-input.ts";
import { type SystemSettings, systemParams } from "./system.ts";

/** A configuration read as far as its `<system>` section. The reader holds the rest, and the problems so far. */
export interface Configuration {
  readonly location: string;
  readonly reader: SectionReader;
  readonly system: SystemSettings;
}

export async function readConfiguration(path: string): Promise<Configuration> {
  const file = await readConfigFile(path).catch((error: unknown) => {
    throw new ConfigError([
      { message: `cannot read the configuration: ${messageOf(error)}`, hint: "name the file with -c FILE" },
    ]);
  });
  const problems = new Problems();
  const reader = new SectionReader(await readDirectives(file, problems), problems);
  const { system } = await reader.read({ system: param.section("Settings of the whole router.", systemParams) });
  return { location: file.location, reader, system };
}
