import { BadInput } from "../../../event/bad-input.ts";
import { type XmlElement, xmlReader } from "../../../parse/xml.ts";
import { arg, define, type Functions } from "../signature.ts";
import { addMember, OBJECT, type Value, type ValueMap } from "../value.ts";
import { readNumber } from "./types.ts";

const readXml = xmlReader(true);

export function parseXml(
  xml: string,
  trim = true,
  withAttributes = true,
  attributePrefix = "@",
  textKey = "text",
  alwaysUseTextKey = false,
  booleans = true,
  nulls = true,
  numbers = true,
): ValueMap {
  function scalar(text: string): Value {
    if (nulls && (text === "" || text === "null")) return null;
    if (booleans && (text === "true" || text === "false")) return text === "true";
    return (numbers ? readNumber(text) : text) ?? text;
  }

  function convert(element: XmlElement): Value {
    const children = element.children.filter((child) => !trim || typeof child !== "string" || child.trim());
    const [only] = children;
    const isObject = element.attributes.length > 0 ? withAttributes : alwaysUseTextKey;
    if (!isObject && children.length === 1 && typeof only === "string") return scalar(only);
    const members: ValueMap = new Map();
    if (withAttributes) for (const [name, value] of element.attributes) members.set(attributePrefix + name, value);
    for (const child of children) {
      if (typeof child === "string") addMember(members, textKey, scalar(child));
      else addMember(members, child.name, convert(child));
    }
    return members;
  }

  const [root, another] = readXml(xml);
  if (!root || another) throw new BadInput("invalid XML: a document has one root element");
  return new Map([[root.name, convert(root)]]);
}

export default {
  parse_xml: define(
    [
      arg.text(),
      arg.boolean("trim").optional(),
      arg.boolean("include_attr").optional(),
      arg.text("attr_prefix").optional(),
      arg.text("text_key").optional(),
      arg.boolean("always_use_text_key").optional(),
      arg.boolean("parse_bool").optional(),
      arg.boolean("parse_null").optional(),
      arg.boolean("parse_number").optional(),
    ],
    OBJECT,
    parseXml,
  ),
} satisfies Functions;
