import { Event, Writer } from "../../lib/index.ts";
import { loadRouter, T0 } from "./router.js";

export const formatConfig = (body) => `<source>\n@type formats\n<format>\n${body}\n</format>\n</source>`;

/** Given the body of a `<format>` section, a function from a record to its bytes. */
export async function openFormatter(body) {
  const { probe } = await loadRouter(formatConfig(body));
  return (record, tag = "app", time = T0) => {
    const out = new Writer();
    probe.format(Event.of(tag, time, record), out);
    return out.finish();
  };
}

export async function formatted(body, ...event) {
  return (await openFormatter(body))(...event).toString();
}
