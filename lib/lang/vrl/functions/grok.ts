// `parse_grok` is Logstash's grok. `parse_groks` is Datadog's, with its own matchers, and filters after the field.
import { readFileSync } from "node:fs";
import { BadInput } from "../../../event/bad-input.ts";
import { parseJson } from "../../../event/json-reader.ts";
import { Grok } from "../../grok/grok.ts";
import type { Regex } from "../../regex/regex.ts";
import { valueAt, withValueAt } from "../paths.ts";
import { arg, define, type Functions } from "../signature.ts";
import { asObject, asText, OBJECT, type Value, type ValueMap } from "../value.ts";
import { type Filter, filterOf, matcherOf } from "./grok-matchers.ts";
import { compact } from "./objects.ts";

const CALL = String.raw`\w+(?:\((?:"(?:[^"\\]|\\.)*"|[^")])*\))?`;
const REFERENCE = new RegExp(String.raw`%\{(${CALL})(?::([^:}]*)(?::(${CALL}))?)?\}`, "g");

const noMatch = () => new BadInput("unable to parse input with grok pattern");

function parseGrok(text: string, regex: Regex): ValueMap {
  const match = regex.exec(text);
  if (!match) throw noMatch();
  const fields: ValueMap = new Map();
  for (const { name, index } of regex.groups) if (name && match[index] !== undefined) fields.set(name, match[index]);
  return fields;
}

class Rule {
  /** By the name of their group. No steps means the root, into which an object is merged. */
  private readonly captures = new Map<string, { steps: string[]; filters: Filter[] }>();
  private readonly regex: Regex;

  constructor(
    pattern: string,
    private readonly aliases: ValueMap,
  ) {
    const source = this.expand(pattern, []).replace(/\(\?(-?)s\)/g, "(?$1m)");
    this.regex = new Grok().compile(`\\A(?:${source})\\z`, "m").regex;
  }

  /** Leaves only references to the standard patterns. */
  private expand(pattern: string, within: readonly string[]): string {
    return pattern.replace(REFERENCE, (_, matcher: string, field?: string, filter?: string) => {
      if (within.includes(matcher)) throw new BadInput(`the alias ${matcher} uses itself`);
      const alias = this.aliases.get(matcher);
      const { source, convert } =
        alias === undefined ? matcherOf(matcher) : { source: this.expand(asText(alias), [...within, matcher]) };
      if (field === undefined) return `(?:${source})`;
      const group = `_capture${this.captures.size}`;
      const steps = field.match(/[^.[\]"]+/g) ?? [];
      this.captures.set(group, { steps, filters: [convert ?? [], filter ? filterOf(filter) : []].flat() });
      return `(?<${group}>${source})`;
    });
  }

  apply(text: string): Value | undefined {
    const match = this.regex.exec(text);
    if (!match) return undefined;
    let fields: Value = new Map();
    for (const { name, index } of this.regex.groups) {
      if (!name || !match[index]) continue;
      const { steps, filters } = this.captures.get(name) ?? { steps: [name], filters: [] };
      const value = filtered(match[index], filters);
      const earlier = valueAt(fields, steps);
      if (value === null) continue;
      if (steps.length > 0)
        fields = withValueAt(fields, steps, earlier === undefined ? value : [...[earlier].flat(), value]);
      else if (value instanceof Map) fields = new Map([...asObject(fields), ...value]);
    }
    return compact(fields, true, (item) => item === null || (item instanceof Map && item.size === 0));
  }
}

/** A field that a filter cannot read is left out. */
function filtered(text: string, filters: readonly Filter[]): Value {
  try {
    return filters.reduce<Value>((value, filter) => filter(value), text);
  } catch {
    return null;
  }
}

const compiled = new WeakMap<Value[], { aliases: ValueMap; files: Value[]; rules: Rule[] }>();

function rulesOf(patterns: Value[], aliases: ValueMap, files: Value[]): Rule[] {
  const known = compiled.get(patterns);
  if (known?.aliases === aliases && known.files === files) return known.rules;
  const stored = files.flatMap((path) => [...asObject(parseJson(readFileSync(asText(path), "utf8").trim()))]);
  const rules = patterns.map((pattern) => new Rule(asText(pattern), new Map([...aliases, ...stored])));
  compiled.set(patterns, { aliases, files, rules });
  return rules;
}

function parseGroks(text: string, patterns: Value[], aliases: ValueMap, files: Value[]): Value {
  for (const rule of rulesOf(patterns, aliases, files)) {
    const fields = rule.apply(text);
    if (fields) return fields;
  }
  throw noMatch();
}

export default {
  parse_grok: define(
    [arg.text(), arg.text("pattern").map((pattern) => new Grok().compile(pattern).regex)],
    OBJECT,
    parseGrok,
  ),

  parse_groks: define(
    [
      arg.text(),
      arg.array("patterns"),
      arg.object("aliases").default(new Map()),
      arg.array("alias_sources").default([]),
    ],
    OBJECT,
    parseGroks,
    rulesOf,
  ),
} satisfies Functions;
