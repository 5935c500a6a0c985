import { BadInput, defineParser, loadXml, parseJson, timeReader, type Value } from "../../../lib/index.ts";
import { log4jFraming, NO_SERIALIZATION } from "./framing.ts";
import { recordOf, timeOf } from "./record.ts";
import { fieldsOf } from "./xml.ts";

/** With `complete="true"`, XmlLayout writes a declaration and an outer element around its events. */
const WRAPPING = /^(?:\s|<\?xml[^>]*>|<\/?Events\b[^>]*>){1,100}/;

export default defineParser({
  type: "log4j",
  summary: "Reads Log4j's XmlLayout, XMLLayout and JsonLayout, stack traces included. Other JSON passes as it is.",
  params: {},
  async open() {
    const elementsOf = (await loadXml()).xmlReader(false);
    const anyTime = timeReader({});
    return {
      framing: log4jFraming,
      parse(text, events, tag, now) {
        if (text.end - text.start >= 2 && text.source.view.getUint16(text.start) === 0xaced)
          throw new BadInput(NO_SERIALIZATION);
        const content = text.toString().trim().replace(WRAPPING, "").trim();
        if (content === "") return;
        const found: Value[] = content.startsWith("<") ? elementsOf(content).map(fieldsOf) : [parseJson(content)];
        for (const event of found) {
          if (!(event instanceof Map)) throw new BadInput("a Log4j event must be a JSON object or an XML element");
          // JsonTemplateLayout writes the Elastic Common Schema, unless it is told otherwise.
          const stamp = event.get("@timestamp");
          const time = timeOf(event) ?? (stamp ? anyTime.readValue(stamp) : now);
          events.add(tag, time, event.has("loggerName") ? recordOf(event) : event);
        }
      },
    };
  },
});
