import { BadInput, defineFormatter, lineEnding, lineParams, param, toText, type Value } from "../../lib/index.ts";

/** An element or a text, as fast-xml-parser's builder takes them when it keeps their order. */
type XmlNode = Record<string, unknown>;

/** Names without a colon that every XML reader accepts. */
const NAME =
  /^[A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0131\u4e00-\u9fa5\uac00-\ud7a3][-.\w\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0131\u4e00-\u9fa5\uac00-\ud7a3]*$/;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

/** The builder leaves line breaks, which would split the event's line, and characters that XML forbids. */
function escapeXml(text: string): string {
  return text.replace(/[&<>"'\p{Cc}\ufffe\uffff]/gu, (character) => {
    const allowed = /[\t\n\r\x7f-\x9f]/.test(character);
    return ENTITIES[character] ?? (allowed ? `&#${character.charCodeAt(0)};` : "\ufffd");
  });
}

function element(name: string, value: Value): XmlNode {
  if (NAME.test(name) && name !== "__proto__") return { [name]: childrenOf(value) };
  return { field: childrenOf(value), ":@": { "@_name": escapeXml(name) } };
}

function childrenOf(value: Value): XmlNode[] {
  if (Array.isArray(value)) return value.map((item) => element("item", item));
  if (!(value instanceof Map)) return [{ "#text": escapeXml(toText(value)) }];
  return [...value].flatMap(([key, item]) => (Array.isArray(item) ? item : [item]).map((each) => element(key, each)));
}

function readName(name: string): string {
  if (!NAME.test(name)) throw new BadInput("it must be an XML name");
  return name;
}

export default defineFormatter({
  type: "xml",
  summary: "Writes the record as one XML element on one line, with an element for each field.",
  params: { root: param.name("The outer element's name.").map(readName).default("record"), ...lineParams },
  async open(settings) {
    const { XMLBuilder } = await import("fast-xml-parser");
    const builder = new XMLBuilder({
      preserveOrder: true,
      ignoreAttributes: false,
      processEntities: false,
      // A record's depth is limited where it enters.
      maxNestedTags: Number.POSITIVE_INFINITY,
    });
    const ending = lineEnding(settings);
    return {
      contentType: "application/xml",
      format(event, out) {
        out.text(builder.build([element(settings.root, event.toMap())]));
        out.text(ending);
      },
    };
  },
});
