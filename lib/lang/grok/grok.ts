// Grok: regular expressions put together from named patterns, as in `%{IP:client} %{INT:status:integer}`.
import { BadInput } from "../../event/bad-input.ts";
import { Regex } from "../regex/regex.ts";
import { ECS_PATTERNS } from "./ecs.ts";
import { STANDARD_PATTERNS } from "./patterns.ts";

const REFERENCE = /%\{([A-Za-z_]\w*)(?::([^:{}>]+)(?::([^{}]+))?)?\}/g;
const LONGEST_EXPANSION = 1 << 20;

export interface GrokPattern {
  /** Its groups are named as the fields are, with `[a][b]` written `a.b`. */
  readonly regex: Regex;
  /** The type of each field that states one, as it is written: `integer`, `time:%F`. */
  readonly types: ReadonlyMap<string, string>;
}

/** A set of patterns: the standard ones, and whatever is defined on top. Its methods throw `BadInput`. */
export class Grok {
  private readonly patterns: Map<string, string>;

  /** `series` chooses the field names inside the standard patterns. */
  constructor(series: "legacy" | "ecs-v1" = "legacy") {
    this.patterns = new Map(series === "legacy" ? STANDARD_PATTERNS : ECS_PATTERNS);
  }

  define(name: string, pattern: string): this {
    this.patterns.set(name, pattern);
    return this;
  }

  /** Reads a pattern file, whose lines are `NAME pattern`, comments or blank. */
  defineAll(text: string): this {
    for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
      if (/^\s*(?:#|$)/.test(line)) continue;
      const [, name, pattern] = /^\s*(\w+)\s+(\S.*)$/s.exec(line) ?? [];
      if (!name || !pattern) throw new BadInput(`line ${index + 1} must be a name, a space and a pattern`);
      this.define(name, pattern);
    }
    return this;
  }

  /** `flags` are those of `Regex`. */
  compile(pattern: string, flags = ""): GrokPattern {
    const types = new Map<string, string>();
    return { regex: new Regex(this.expand(pattern, types, []), flags), types };
  }

  private expand(pattern: string, types: Map<string, string>, within: readonly string[]): string {
    let size = 0;
    return pattern.replace(REFERENCE, (_, name: string, stated?: string, type?: string) => {
      const definition = this.patterns.get(name);
      if (definition === undefined) throw new BadInput(`there is no grok pattern called ${name}`);
      if (within.includes(name)) throw new BadInput(`a grok pattern uses itself: ${[...within, name].join(" > ")}`);
      const field = stated?.replace(/^\[(.*)\]$/, (_whole, path: string) => path.replaceAll("][", "."));
      if (field && type) types.set(field, type);
      const source = this.expand(definition, types, [...within, name]);
      size += source.length;
      if (size > LONGEST_EXPANSION) throw new BadInput(`the grok pattern grows past ${LONGEST_EXPANSION} characters`);
      return field ? `(?<${field}>${source})` : `(?:${source})`;
    });
  }
}
