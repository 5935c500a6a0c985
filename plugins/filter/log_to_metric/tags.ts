import {
  BadInput,
  type Event,
  parseJson,
  readTemplate,
  type Section,
  toText,
  type Value,
  type ValueMap,
} from "../../../lib/index.ts";

/** A JSON array gives a tag several values, and null or nothing gives it none. */
const valuesIn = (text: string | null) =>
  text && /^\[\s*(?:"|null)/.test(text) ? (parseJson(text) as Value[]) : [text || null];

/** A tag that is set twice has both values. */
function addTag(tags: ValueMap, name: string, value: string | null): void {
  const earlier = tags.get(name);
  tags.set(name, earlier === undefined || earlier === value ? value : [...new Set([earlier, value].flat())]);
}

function expand(tags: ValueMap, name: string, text: string): void {
  if (!text.startsWith("{")) throw new BadInput(`the tag ${name} needs a map to expand`);
  for (const [key, value] of parseJson(text) as ValueMap) addTag(tags, name.slice(0, -1) + key, toText(value));
}

/**
 * Names and values are templates, and a name that ends in `*` makes a tag of each key of a map. A tag whose template
 * names a missing field is left out.
 */
export function tagMaker({ settings }: Section): (event: Event) => ValueMap {
  const templates = [...settings].flatMap(([name, { text }]) =>
    valuesIn(text).map((value) => ({
      nameOf: readTemplate(name),
      textOf: value === null ? () => null : readTemplate(toText(value)),
      expands: name.endsWith("*"),
    })),
  );
  return (event) => {
    const tags: ValueMap = new Map();
    for (const { nameOf, textOf, expands } of templates) {
      const name = nameOf(event);
      const text = textOf(event);
      if (name === undefined || text === undefined) continue;
      if (expands && text !== null) expand(tags, name, text);
      else addTag(tags, name, text);
    }
    return tags;
  };
}
