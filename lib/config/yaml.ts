// Fluentd's YAML form of a configuration, read into the same tree as its directives.
import { type Document, isAlias, isMap, isScalar, isSeq, type Node, parseDocument } from "yaml";
import { messageOf } from "../event/bad-input.ts";
import { type Literal, prepareForEmbedded, readEmbedded, USE_DEFAULT } from "./embedded.ts";
import type { ConfigFile, Reading } from "./files.ts";
import { Scanner, SyntaxMistake } from "./scanner.ts";
import { type Position, Section } from "./tree.ts";

const ARGUMENTS = ["$tag", "$arg", "$name"];
const MAX_NESTING = 64;
/** Aliases can make a short file stand for a huge one. */
const MOST_NODES = 1_000_000;

/** A node, with the file that it is in. */
interface Item {
  readonly node: Node | null;
  readonly source: { readonly file: ConfigFile; readonly scanner: Scanner; readonly document: Document };
}

type Pair = readonly [name: string, key: Item, value: Item];

const positionOf = ({ node, source }: Item): Position => source.scanner.position(node?.range?.[0] ?? 0);
const isSection = ({ node }: Item) => isMap(node) && node.tag !== "!fluent/json";

/** Adds what `file` says to `root`. */
export async function readYaml(file: ConfigFile, root: Section, reading: Reading): Promise<void> {
  const reader = new YamlReader(reading);
  try {
    await reader.fill(root, await reader.parse(file), 0);
  } catch (error) {
    if (!(error instanceof SyntaxMistake)) throw error;
    reading.problems.error(error.position, error.message, error.hint);
  }
}

class YamlReader {
  private nodesLeft = MOST_NODES;

  constructor(private readonly reading: Reading) {}

  async parse(file: ConfigFile): Promise<Item> {
    await prepareForEmbedded(file.text);
    const scanner = new Scanner(file.name, file.text);
    const garbled = file.misspelt ? scanner.text.search(/^[^#\n]*\ufffd/m) : -1;
    if (garbled >= 0) throw scanner.mistake(garbled, "this line is not UTF-8", "save the file as UTF-8");
    const document = parseDocument(scanner.text, { prettyErrors: false, uniqueKeys: false });
    const [error] = document.errors;
    if (error) throw scanner.mistake(error.pos[0], `this is not YAML: ${error.message}`);
    return { node: document.contents, source: { file, scanner, document } };
  }

  /** What an alias or an `!include` stands for, or else the item itself. */
  private async resolve(item: Item, depth: number): Promise<Item[]> {
    const { node, source } = item;
    if (depth > MAX_NESTING || --this.nodesLeft < 0)
      throw new SyntaxMistake(positionOf(item), "this is nested too deeply, or repeated too often");
    if (isAlias(node)) {
      const target = node.resolve(source.document);
      if (!target) throw new SyntaxMistake(positionOf(item), `there is no anchor &${node.source}`);
      return this.resolve({ node: target, source }, depth + 1);
    }
    if (!isScalar(node) || node.tag !== "!include") return [item];
    const files = await this.reading.include(String(node.value), source.file, positionOf(item));
    const included: Item[] = [];
    for (const file of files) included.push(await this.parse(file));
    return included;
  }

  /** The items of a list, those of lists within it in their place. Anything else is a list of one. */
  private async items(list: Item, depth: number): Promise<Item[]> {
    const items: Item[] = [];
    for (const item of await this.resolve(list, depth)) {
      const { node, source } = item;
      if (!isSeq<Node>(node)) items.push(item);
      else for (const inner of node.items) items.push(...(await this.items({ node: inner, source }, depth + 1)));
    }
    return items;
  }

  /** The pairs of a map, or of each map in a list, with those that `<<` merges in. */
  private async pairs(maps: Item, depth: number): Promise<Pair[]> {
    const merged: Pair[] = [];
    const own: Pair[] = [];
    for (const map of await this.items(maps, depth)) {
      const { node, source } = map;
      if (node === null || (isScalar(node) && node.value === null)) continue;
      if (!isMap<Node, Node | null>(node))
        throw new SyntaxMistake(positionOf(map), "names with values should come here", "write them as name: value");
      for (const pair of node.items) {
        const [key, value] = [
          { node: pair.key, source },
          { node: pair.value, source },
        ];
        const name = String(this.literal(key));
        if (name === "<<") merged.push(...(await this.pairs(value, depth + 1)));
        else own.push([name, key, value]);
      }
    }
    return [...merged.filter(([name]) => !own.some(([stated]) => stated === name)), ...own];
  }

  async fill(section: Section, body: Item, depth: number): Promise<void> {
    const holdsDirectives = ["ROOT", "label", "worker"].includes(section.name);
    for (const [name, key, value] of await this.pairs(body, depth)) {
      if (ARGUMENTS.includes(name)) continue;
      if (name === "config" && holdsDirectives) {
        await this.fill(section, value, depth + 1);
        continue;
      }
      const items = await this.items(value, depth);
      if (holdsDirectives || items.some(isSection)) {
        for (const item of items) section.sections.push(await this.section(name, positionOf(key), item, depth + 1));
        continue;
      }
      const [resolved = value] = await this.resolve(value, depth);
      const text = this.literal(resolved);
      const setting = name.replace(/^\$(?=(?:type|id|label|log_level)$)/, "@");
      if (text !== USE_DEFAULT)
        section.settings.set(setting, { text, position: positionOf(value), namePosition: positionOf(key) });
    }
  }

  private async section(name: string, position: Position, body: Item, depth: number): Promise<Section> {
    const [kind, , stated] = (await this.pairs(body, depth)).find(([key]) => ARGUMENTS.includes(key)) ?? [];
    const words = stated ? (await this.items(stated, depth)).map((item) => this.literal(item)) : [];
    const argument = words.filter((word) => typeof word === "string").join(kind === "$tag" ? " " : ",");
    const section = new Section(name, stated && words.length === 0 ? "[]" : argument, position);
    await this.fill(section, body, depth);
    return section;
  }

  /** A scalar as it is written, so that 0640 stays 0640, and anything else as JSON. */
  private literal(item: Item): Literal {
    const { node, source } = item;
    try {
      if (!node || (isScalar(node) && node.value === null)) return null;
      if (!isScalar(node)) return JSON.stringify(node.toJS(source.document));
      if (node.tag !== "!fluent/s") return node.source ?? String(node.value);
      const text = String(node.value);
      return text.includes("#{") ? readEmbedded(new Scanner("", `#{"${text}"}`)) : text;
    } catch (error) {
      const hint = error instanceof SyntaxMistake ? error.hint : undefined;
      this.reading.problems.error(positionOf(item), messageOf(error), hint);
      return USE_DEFAULT;
    }
  }
}
