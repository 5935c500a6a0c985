// `router plugins [NAME]`: the reference, made from the plugins' own declarations.
import type { Command } from "commander";
import type { ParamInfo, Params } from "../config/param.ts";
import { didYouMean } from "../config/problems.ts";
import type { Definition } from "../plugin/definitions.ts";
import { injectSection } from "../plugin/inject.ts";
import { Catalog } from "../runtime/catalog.ts";
import { bufferingParams } from "../runtime/output-loader.ts";
import { systemParams } from "../runtime/system.ts";

const KINDS = ["input", "parser", "filter", "formatter", "output"] as const;

export function declarePlugins(program: Command): void {
  program
    .command("plugins")
    .description("list the plugins, or the parameters of those called NAME, or of system")
    .argument("[name]")
    .option("-p, --plugin <folder...>", "folders of your own plugins")
    .action(async (name: string | undefined, { plugin }: { plugin?: string[] }) => {
      const catalog = new Catalog(plugin);
      process.stdout.write(`${(await (name ? describe(name, catalog) : list(catalog))).join("\n")}\n`);
    });
}

async function list(catalog: Catalog): Promise<string[]> {
  const lines: string[] = [];
  for (const kind of KINDS) {
    lines.push(`${kind}s:`);
    for (const type of catalog.types(kind))
      lines.push(`  ${type.padEnd(27)}${(await catalog.find(kind, type))?.summary}`);
  }
  return lines;
}

async function describe(name: string, catalog: Catalog): Promise<string[]> {
  if (name === "system") return ["<system>", ...paramLines(systemParams, "  ")];
  const found = (await Promise.all(KINDS.map((kind) => catalog.find(kind, name)))).flatMap(
    (definition) => definition ?? [],
  );
  if (found.length > 0)
    return found.flatMap((definition) => [
      `${name} (${definition.kind}): ${definition.summary}`,
      ...paramLines(paramsOf(definition), "  "),
      "",
    ]);
  const hint = didYouMean(
    name,
    KINDS.flatMap((kind) => catalog.types(kind)),
  );
  throw new Error(`there is no plugin called ${name}; ${hint ?? "router plugins lists them"}`);
}

/** With those that the router adds to an output. */
function paramsOf({ kind, params, buffer }: Definition): Params {
  if (kind !== "output") return params;
  const all = { ...params, inject: params.inject ?? injectSection };
  if (!buffer) return all;
  const buffering = bufferingParams(buffer);
  const { info } = buffering.buffer;
  const own = Object.entries(buffer).map(([name, text]) => `${name} ${text}`);
  const description =
    own.length === 0 ? info.description : `${info.description} This output's defaults: ${own.join(", ")}.`;
  return { ...all, ...buffering, buffer: { info: { ...info, description }, read: () => undefined } };
}

function traitsOf({ type, required, default: usual, aliases, argument, section }: ParamInfo): string[] {
  const traits = [
    !section && type,
    required && "required",
    section?.many && "repeatable",
    argument && "the section's argument",
  ];
  return [
    ...traits,
    usual && `default ${usual.replace(/\n/g, "\\n")}`,
    aliases && `also ${aliases.join(", ")}`,
  ].flatMap((trait) => trait || []);
}

function paramLines(params: Params, indent: string): string[] {
  return Object.entries(params).flatMap(([name, { info }]) => {
    const traits = traitsOf(info).join("; ");
    const line = `${indent}${info.section ? `<${name}>` : name}${traits && ` (${traits})`}: ${info.description}`;
    return [line, ...paramLines(info.section?.params ?? {}, `${indent}  `)];
  });
}
