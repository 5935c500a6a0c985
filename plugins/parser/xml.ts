import {
  defineParser,
  loadXml,
  pack,
  param,
  parserParams,
  RecordWriter,
  type Settings,
  type Value,
  type ValueMap,
  type XmlElement,
} from "../../lib/index.ts";

const params = {
  attribute_prefix: param.string("Goes before the key of each attribute.").default(""),
  text_key: param.name("The key for the text of an element that also has attributes or elements.").default("text"),
  remove_namespaces: param.boolean("Takes the prefix off names such as `log4j:message`.").default(false),
  ...parserParams({ time_key: "time" }),
};

/** An element's key, and its text or its map. Members that share a name make an array. */
function readElement(
  { name, attributes, children }: XmlElement,
  settings: Settings<typeof params>,
): [string, string | ValueMap] {
  const members: ValueMap = new Map();
  const add = (key: string, value: Value) => {
    const earlier = members.get(key);
    if (Array.isArray(earlier)) earlier.push(value);
    else members.set(key, earlier === undefined ? value : [earlier, value]);
  };
  // This is how the xml formatter writes a key that is no XML name.
  const named = name === "field" && attributes.length === 1 && attributes[0]?.[0] === "name";
  for (const [key, value] of named ? [] : attributes) add(settings.attribute_prefix + key, value);
  let text = "";
  for (const child of children) {
    if (typeof child === "string") text += child;
    else add(...readElement(child, settings));
  }
  if (members.size > 0 && text.trim()) add(settings.text_key, text);
  return [named ? (attributes[0]?.[1] ?? "") : name, members.size > 0 ? members : text];
}

export default defineParser({
  type: "xml",
  summary: "Reads an XML element, with a field for each attribute and inner element. Entities are never expanded.",
  params,
  async open(settings) {
    const elementsOf = (await loadXml()).xmlReader(settings.remove_namespaces);
    const records = new RecordWriter(settings);
    return {
      ...records.traits,
      bounded: false,
      parse(text, events, tag, time) {
        for (const element of elementsOf(text.toString())) {
          const [, content] = readElement(element, settings);
          const sink = records.into(events);
          const fields =
            content instanceof Map ? content : new Map(content.trim() ? [[settings.text_key, content]] : []);
          pack.packValue(sink.begin(), fields);
          sink.commit(tag, time);
        }
      },
    };
  },
});
