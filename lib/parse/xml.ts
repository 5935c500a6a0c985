// XML as a plain tree. Entities are never expanded.
import { XMLParser } from "fast-xml-parser";
import { BadInput, messageOf } from "../event/bad-input.ts";

export interface XmlElement {
  readonly name: string;
  readonly attributes: readonly (readonly [name: string, value: string])[];
  /** Text and CDATA that touch are one string. */
  readonly children: readonly (XmlElement | string)[];
}

/** An element or a text, as fast-xml-parser gives them when it keeps their order. */
type XmlNode = Record<string, unknown>;

const [TEXT, CDATA, ATTRIBUTES, ATTRIBUTE_MARK] = ["#text", "#cdata", ":@", "@_"];
const DEEPEST = 100;
const PREDEFINED = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

/** Reads XML's own escapes. A reference to any other entity stays as it is written. */
function unescapeXml(text: string): string {
  return text.replace(/&(?:#(x[0-9a-fA-F]{1,6}|\d{1,7})|(\w+));/g, (reference, number?: string, name = "") => {
    const point = Number(`0${number}`);
    return (point <= 0x10ffff ? String.fromCodePoint(point) : PREDEFINED.get(name)) ?? reference;
  });
}

function childOf(node: XmlNode): XmlElement | string {
  if (TEXT in node) return unescapeXml(String(node[TEXT]));
  if (CDATA in node) return String((node[CDATA] as XmlNode[])[0]?.[TEXT] ?? "");
  const name = Object.keys(node).find((key) => key !== ATTRIBUTES) ?? "";
  const attributes = Object.entries((node[ATTRIBUTES] ?? {}) as Record<string, string>).map(
    ([key, value]) => [key.slice(ATTRIBUTE_MARK.length), unescapeXml(value)] as const,
  );
  const children: (XmlElement | string)[] = [];
  for (const child of (node[name] as XmlNode[]).map(childOf)) {
    const joins = typeof child === "string" && typeof children.at(-1) === "string";
    children.push(joins ? children.pop() + child : child);
  }
  return { name, attributes, children };
}

/** The reader gives a text's outermost elements, of which there is at least one, or throws `BadInput`. */
export function xmlReader(removeNamespaces: boolean): (text: string) => XmlElement[] {
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: ATTRIBUTE_MARK,
    cdataPropName: CDATA,
    processEntities: false,
    parseTagValue: false,
    trimValues: false,
    ignoreDeclaration: true,
    ignorePiTags: true,
    removeNSPrefix: removeNamespaces,
    maxNestedTags: DEEPEST,
  });
  return (text) => {
    try {
      const nodes: XmlNode[] = parser.parse(text.trim(), true);
      const elements = nodes.map(childOf).filter((child) => typeof child !== "string");
      if (elements.length === 0) throw new BadInput("there is no element");
      return elements;
    } catch (error) {
      throw new BadInput(`invalid XML: ${messageOf(error).slice(0, 200)}`);
    }
  };
}
