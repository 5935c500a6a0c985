// Log4j's two XML layouts, brought into the shape that JsonLayout writes.
import type { Value, ValueMap, XmlElement } from "../../../lib/index.ts";

const LISTS = ["extendedStackTrace", "suppressed", "contextStack", "contextMap"];
/** Log4j 1's names. */
const RENAMED = new Map(
  Object.entries({ logger: "loggerName", timestamp: "timeMillis", locationInfo: "source", properties: "contextMap" }),
);

/** `log4j:message` and `Message` are both `message`. */
function keyOf(name: string): string {
  const key = name.replace(/^.*:/, "").replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
  return RENAMED.get(key) ?? key;
}

function valueOfElement(element: XmlElement): Value {
  const inner = element.children.filter((child) => typeof child !== "string");
  if (inner.length > 0 && LISTS.includes(keyOf(element.name))) return inner.map(valueOfElement);
  const fields = fieldsOf(element);
  return fields.size > 0 ? fields : element.children.join("");
}

export function fieldsOf({ attributes, children }: XmlElement): ValueMap {
  const fields: ValueMap = new Map();
  for (const [name, value] of attributes) if (!name.startsWith("xmlns")) fields.set(keyOf(name), value);
  for (const child of children) if (typeof child !== "string") fields.set(keyOf(child.name), valueOfElement(child));
  return fields;
}
