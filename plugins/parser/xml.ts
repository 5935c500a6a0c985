import {
  BadInput,
  defineParser,
  messageOf,
  pack,
  param,
  parserParams,
  RecordWriter,
  type Settings,
  type Value,
  type ValueMap,
} from "../../lib/index.ts";

/** An element or a text, as fast-xml-parser gives them when it keeps their order. */
type XmlNode = Record<string, unknown>;

const [TEXT, CDATA, ATTRIBUTES, ATTRIBUTE_MARK] = ["#text", "#cdata", ":@", "@_"];
const DEEPEST = 100;
const PREDEFINED = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

const params = {
  attribute_prefix: param.string("Goes before the key of each attribute.").default(""),
  text_key: param.name("The key for the text of an element that also has attributes or elements.").default("text"),
  remove_namespaces: param.boolean("Takes the prefix off names such as `log4j:message`.").default(false),
  ...parserParams({ time_key: "time" }),
};

/** Reads XML's own escapes. A reference to any other entity stays as it is written. */
function unescapeXml(text: string): string {
  return text.replace(/&(?:#(x[0-9a-fA-F]{1,6}|\d{1,7})|(\w+));/g, (reference, number?: string, name = "") => {
    const point = Number(`0${number}`);
    return (point <= 0x10ffff ? String.fromCodePoint(point) : PREDEFINED.get(name)) ?? reference;
  });
}

const nameOf = (node: XmlNode) => Object.keys(node).find((key) => key !== ATTRIBUTES) ?? "";

/** An element's key, and its text or its map. Members that share a name make an array. */
function readElement(node: XmlNode, settings: Settings<typeof params>): [string, string | ValueMap] {
  const name = nameOf(node);
  const members: ValueMap = new Map();
  const add = (key: string, value: Value) => {
    const earlier = members.get(key);
    if (Array.isArray(earlier)) earlier.push(value);
    else members.set(key, earlier === undefined ? value : [earlier, value]);
  };
  const attributes = Object.entries((node[ATTRIBUTES] ?? {}) as Record<string, string>);
  // This is how the xml formatter writes a key that is no XML name.
  const named = name === "field" && attributes.length === 1 && attributes[0]?.[0] === `${ATTRIBUTE_MARK}name`;
  for (const [key, value] of named ? [] : attributes)
    add(settings.attribute_prefix + key.slice(ATTRIBUTE_MARK.length), unescapeXml(value));
  let text = "";
  for (const child of node[name] as XmlNode[]) {
    if (TEXT in child) text += unescapeXml(String(child[TEXT]));
    else if (CDATA in child) text += (child[CDATA] as XmlNode[])[0]?.[TEXT] ?? "";
    else add(...readElement(child, settings));
  }
  if (members.size > 0 && text.trim()) add(settings.text_key, text);
  return [named ? unescapeXml(attributes[0]?.[1] ?? "") : name, members.size > 0 ? members : text];
}

export default defineParser({
  type: "xml",
  summary: "Reads an XML element, with a field for each attribute and inner element. Entities are never expanded.",
  params,
  async open(settings) {
    const { XMLParser } = await import("fast-xml-parser");
    const reader = new XMLParser({
      preserveOrder: true,
      ignoreAttributes: false,
      attributeNamePrefix: ATTRIBUTE_MARK,
      cdataPropName: CDATA,
      processEntities: false,
      parseTagValue: false,
      trimValues: false,
      ignoreDeclaration: true,
      ignorePiTags: true,
      removeNSPrefix: settings.remove_namespaces,
      maxNestedTags: DEEPEST,
    });
    const nodesOf = (text: string): XmlNode[] => {
      try {
        return reader.parse(text, true);
      } catch (error) {
        throw new BadInput(`invalid XML: ${messageOf(error).slice(0, 200)}`);
      }
    };
    const records = new RecordWriter(settings);
    return {
      ...records.traits,
      bounded: false,
      parse(text, events, tag, time) {
        const elements = nodesOf(text.toString().trim()).filter((node) => !(TEXT in node || CDATA in node));
        if (elements.length === 0) throw new BadInput("invalid XML: there is no element");
        for (const element of elements) {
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
